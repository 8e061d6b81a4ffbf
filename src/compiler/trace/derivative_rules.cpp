#include "compiler/trace/derivative_rules.hpp"

#include <numbers>

#include "compiler/trace/elementary/elementary.hpp"

namespace cardumen::trace {

std::optional<Value> partial_derivative(std::string_view name, const Values& arguments, Value result, std::size_t by) {
  using std::numbers::ln10;
  using std::numbers::ln2;
  name = name.substr(0, name.rfind('_'));
  const Value x = arguments.front();
  const Value y = arguments.back();
  const bool is_by_x = by == 0;
  if (name == "exp") return result;
  if (name == "exp2") return result * ln2;
  if (name == "expm1") return exp(x);
  if (name == "log") return 1 / x;
  if (name == "log2") return 1 / (x * ln2);
  if (name == "log10") return 1 / (x * ln10);
  if (name == "log1p") return 1 / (1 + x);
  if (name == "sin") return cos(x);
  if (name == "cos") return -sin(x);
  if (name == "tan") return fma(result, result, 1);
  if (name == "asin") return 1 / sqrt((1 - x) * (1 + x));
  if (name == "acos") return -1 / sqrt((1 - x) * (1 + x));
  if (name == "sinh") return cosh(x);
  if (name == "cosh") return sinh(x);
  if (name == "tanh") return (1 - result) * (1 + result);
  if (name == "asinh") return 1 / hypot(x, x.like(1));
  if (name == "acosh") return 1 / sqrt((x - 1) * (x + 1));
  if (name == "atanh") return 1 / ((1 - x) * (1 + x));
  if (name == "cbrt") return 1 / (3 * result * result);
  if (name == "hypot") return select(result == 0, 0, arguments[by] / result);
  if (name == "atan2") return (is_by_x ? y : -x) / hypot(x, y) / hypot(x, y);
  if (name == "fmod") return is_by_x ? x.like(1) : -rint((x - result) / y);
  if (name == "copysign") return is_by_x ? copysign(x.like(1), x) * copysign(x.like(1), y) : x.like(0);
  if (name == "pow") return is_by_x ? select(y == 0, 0, y * pow(x, y - 1)) : select(x == 0, 0, result * log(x));
  return std::nullopt;
}

}  // namespace cardumen::trace
