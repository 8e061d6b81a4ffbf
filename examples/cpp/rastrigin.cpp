#include <cardumen/cardumen.hpp>
#include <cstdio>
#include <numbers>

int main() {
  using std::numbers::pi;
  auto result = cardumen::minimize([](auto x) { return sum(x * x - 10 * cos(2 * pi * x) + 10); },
                                   cardumen::box(-5.12, 5.12, 10), {.seed = 1, .device = "auto"});
  std::printf("%g after %lld evaluations: %s\n", result.fun, static_cast<long long>(result.nfev),
              result.message.c_str());
  return result.success ? 0 : 1;
}
