#include "compiler/trace/elementary/elementary.hpp"

#include <mpfr.h>

#include <cmath>
#include <numbers>
#include <random>

#include "compiler/trace/buffer.hpp"
#include "fixtures.hpp"
#include "problem/host_evaluation.hpp"

namespace cardumen::test {
namespace {

using ir::Type;
using trace::Value;
using Numbers = std::vector<double>;

constexpr double kMostUlp = 2;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Tested {
  std::string name;
  std::function<Value(Value, Value)> traced;
  std::function<int(mpfr_ptr, mpfr_srcptr, mpfr_srcptr)> exact;
};

std::ostream& operator<<(std::ostream& out, const Tested& function) { return out << function.name; }

Tested unary(const char* name, Value (*traced)(Value), int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) {
  return {name, [=](Value x, Value /*y*/) { return traced(x); },
          [=](mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr /*y*/) { return exact(out, x, MPFR_RNDN); }};
}

Tested binary(const char* name, Value (*traced)(Value, Value),
              int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t)) {
  return {name, traced, [=](mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y) { return exact(out, x, y, MPFR_RNDN); }};
}

std::vector<Tested> all_functions() {
  using namespace trace;
  return {unary("exp", exp, mpfr_exp),        unary("exp2", exp2, mpfr_exp2),    unary("expm1", expm1, mpfr_expm1),
          unary("sinh", sinh, mpfr_sinh),     unary("cosh", cosh, mpfr_cosh),    unary("tanh", tanh, mpfr_tanh),
          unary("log", log, mpfr_log),        unary("log2", log2, mpfr_log2),    unary("log10", log10, mpfr_log10),
          unary("log1p", log1p, mpfr_log1p),  unary("asinh", asinh, mpfr_asinh), unary("acosh", acosh, mpfr_acosh),
          unary("atanh", atanh, mpfr_atanh),  unary("cbrt", cbrt, mpfr_cbrt),    unary("sin", sin, mpfr_sin),
          unary("cos", cos, mpfr_cos),        unary("tan", tan, mpfr_tan),       unary("asin", asin, mpfr_asin),
          unary("acos", acos, mpfr_acos),     unary("atan", atan, mpfr_atan),    binary("pow", pow, mpfr_pow),
          binary("hypot", hypot, mpfr_hypot), binary("atan2", atan2, mpfr_atan2)};
}

double rounded(double x, Type real) { return ir::decode(real, ir::encode(real, x)); }

/// Each special value with each other, then random ones of every size, and those near 1 and near multiples of pi / 2.
std::pair<Numbers, Numbers> arguments(Type real, int random_count) {
  const bool is_single = real == Type::f32;
  Numbers special{0,
                  1,
                  0.5,
                  2,
                  3,
                  kInfinity,
                  std::nan(""),
                  1e22,
                  88.72,
                  103.9,
                  709.78,
                  710.4,
                  745.1,
                  0x1.6ac5b262ca1ffp+849,
                  0x1.f37c8ap+95,
                  is_single ? 0x1p-149 : 0x1p-1074,
                  is_single ? 0x1p-126 : 0x1p-1022,
                  population::largest_finite(real)};
  for (std::size_t k = special.size(); k-- > 0;) special.push_back(-special[k]);
  Numbers xs;
  Numbers ys;
  for (const double x : special) {
    xs.insert(xs.end(), special.size(), x);
    ys.insert(ys.end(), special.begin(), special.end());
  }
  std::mt19937_64 generator(1);
  auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(generator); };
  auto draw = [&] {
    const double sign = between(0, 1) < 0.3 ? -1 : 1;
    switch (generator() % 7) {
      case 0:
        return sign * std::exp2(is_single ? between(-149, 127.9) : between(-1074, 1023.9));
      case 1:
        return sign * std::exp2(between(-12, 32));
      case 2:
        return sign * (1 + between(-1, 1) * std::exp2(between(-40, 0)));
      case 3:
        return sign * std::round(std::exp2(between(0, 31))) * (std::numbers::pi / 2);
      case 4:
        return sign * between(0, is_single ? 110 : 750);
      case 5:
        return sign * std::round(between(0, 40));
      default:
        return sign * between(0, 4);
    }
  };
  for (int k = 0; k < random_count; ++k) {
    xs.push_back(draw());
    ys.push_back(draw());
  }
  for (Numbers* numbers : {&xs, &ys}) {
    for (double& x : *numbers) x = rounded(x, real);
  }
  return {xs, ys};
}

/// Infinite where the result is of the wrong kind, or a zero of the wrong sign.
double ulp_error(const Tested& function, double x, double y, double result, Type real) {
  MPFR_DECL_INIT(first, 64);
  MPFR_DECL_INIT(second, 64);
  MPFR_DECL_INIT(exact, 100);
  mpfr_set_d(first, x, MPFR_RNDN);
  mpfr_set_d(second, y, MPFR_RNDN);
  function.exact(exact, first, second);
  const double nearest = real == Type::f32 ? mpfr_get_flt(exact, MPFR_RNDN) : mpfr_get_d(exact, MPFR_RNDN);
  if (std::isnan(nearest) || std::isnan(result)) return std::isnan(nearest) == std::isnan(result) ? 0 : kInfinity;
  if (std::signbit(nearest) != std::signbit(result)) return kInfinity;
  if (std::isinf(nearest) || std::isinf(result) || mpfr_zero_p(exact)) return nearest == result ? 0 : kInfinity;
  const long last_place =
      real == Type::f32 ? std::max(mpfr_get_exp(exact) - 24, -149L) : std::max(mpfr_get_exp(exact) - 53, -1074L);
  mpfr_sub_d(exact, exact, result, MPFR_RNDN);
  mpfr_div_2si(exact, exact, last_place, MPFR_RNDN);
  return std::abs(mpfr_get_d(exact, MPFR_RNDN));
}

Numbers interpreted(const Tested& function, const Numbers& xs, const Numbers& ys, Type real) {
  return problem::compute([&](ir::Module& /*module*/) {
    return trace::elementwise({problem::constant_array("x", real, xs), problem::constant_array("y", real, ys)},
                              [&](const trace::Values& both) { return function.traced(both[0], both[1]); });
  });
}

class Elementary : public testing::TestWithParam<Tested> {};

TEST_P(Elementary, IsWithinTwoUlpOfMpfr) {
  for (const Type real : {Type::f32, Type::f64}) {
    const auto [xs, ys] = arguments(real, 60'000);
    const Numbers results = interpreted(GetParam(), xs, ys, real);
    double worst = 0;
    for (std::size_t k = 0; k < xs.size(); ++k) {
      const double error = ulp_error(GetParam(), xs[k], ys[k], results[k], real);
      ASSERT_LE(error, kMostUlp) << ir::name_of(real) << std::hexfloat << " at " << xs[k] << ", " << ys[k] << " gives "
                                 << results[k];
      worst = std::max(worst, error);
    }
    RecordProperty(std::string(ir::name_of(real)), std::to_string(worst));
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Elementary, testing::ValuesIn(all_functions()),
                         [](const auto& info) { return info.param.name; });

TEST(ConstantPower, IsWithinAsManyUlpAsItsExponent) {
  for (const int n : {-16, -6, -1, 0, 2, 3, 7, 16}) {
    const Tested power{
        "power", [n](Value x, Value /*y*/) { return pow(x, x.like(n)); },
        [n](mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr /*y*/) { return mpfr_pow_si(out, x, n, MPFR_RNDN); }};
    Numbers xs;
    for (int k = -999; k < 1000; ++k) xs.push_back(k / 37.0);
    const Numbers results = interpreted(power, xs, xs, Type::f64);
    for (std::size_t k = 0; k < xs.size(); ++k) {
      ASSERT_LE(ulp_error(power, xs[k], 0, results[k], Type::f64), std::abs(n)) << xs[k] << "^" << n;
    }
  }
}

class ElementaryOnDevice : public OnDevice {};

TEST_P(ElementaryOnDevice, GivesTheInterpretersBits) {
  const std::vector<Tested> functions = all_functions();
  for (const Type real : {Type::f32, Type::f64}) {
    const std::pair<Numbers, Numbers> given = arguments(real, 3001);
    const std::size_t count = given.first.size();
    ir::Module module;
    const trace::Vector xs = trace::Vector::constant(module, "xs", real, given.first);
    const trace::Vector ys = trace::Vector::constant(module, "ys", real, given.second);
    const trace::Vector results(module, "results", real, static_cast<std::int64_t>(count * functions.size()));
    trace::add_stage(module, "all", [&](Value item) {
      for (std::size_t f = 0; f < functions.size(); ++f) {
        results.put(item + f * count, functions[f].traced(xs[item], ys[item]));
      }
    });
    const auto executable = execute(module, static_cast<int>(count));
    for (std::size_t f = 0; f < functions.size(); ++f) {
      const Numbers expected = interpreted(functions[f], given.first, given.second, real);
      const Numbers found = executable->read_numbers(results.id(), f * count, count);
      for (std::size_t k = 0; k < count; ++k) {
        const bool same = std::isnan(expected[k]) ? std::isnan(found[k])
                                                  : ir::encode(real, found[k]) == ir::encode(real, expected[k]);
        ASSERT_TRUE(same) << functions[f].name << std::hexfloat << " at " << given.first[k] << ", " << given.second[k]
                          << ": " << found[k] << " for " << expected[k];
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, ElementaryOnDevice, testing::ValuesIn(all_setups().begin() + 1, all_setups().end()),
                         setup_name);

}  // namespace
}  // namespace cardumen::test
