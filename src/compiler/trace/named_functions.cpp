#include "compiler/trace/named_functions.hpp"

#include <numbers>

#include "compiler/trace/elementary/elementary.hpp"

namespace cardumen::trace {
namespace {

NamedFunction of_one(Value (*body)(Value)) {
  return {1, [body](const Values& x) { return body(x[0]); }};
}

NamedFunction of_two(Value (*body)(Value, Value)) {
  return {2, [body](const Values& x) { return body(x[0], x[1]); }};
}

}  // namespace

const std::map<std::string, NamedFunction, std::less<>>& named_functions() {
  static const std::map<std::string, NamedFunction, std::less<>> kFunctions{
      {"add", of_two([](Value a, Value b) { return a + b; })},
      {"subtract", of_two([](Value a, Value b) { return a - b; })},
      {"multiply", of_two([](Value a, Value b) { return a * b; })},
      {"divide", of_two([](Value a, Value b) { return a / b; })},
      {"floor_divide", of_two(floor_divide)},
      {"remainder", of_two(mod)},
      {"power", of_two(pow)},
      {"less", of_two([](Value a, Value b) { return a < b; })},
      {"less_equal", of_two([](Value a, Value b) { return a <= b; })},
      {"greater", of_two([](Value a, Value b) { return a > b; })},
      {"greater_equal", of_two([](Value a, Value b) { return a >= b; })},
      {"equal", of_two([](Value a, Value b) { return a == b; })},
      {"not_equal", of_two([](Value a, Value b) { return a != b; })},
      {"negative", of_one([](Value x) { return -x; })},
      {"abs", of_one([](Value x) { return abs(x); })},
      {"sqrt", of_one([](Value x) { return sqrt(x); })},
      {"floor", of_one([](Value x) { return floor(x); })},
      {"rint", of_one([](Value x) { return rint(x); })},
      {"ceil", of_one(ceil)},
      {"trunc", of_one(trunc)},
      {"sign", of_one(sign)},
      {"square", of_one([](Value x) { return x * x; })},
      {"isnan", of_one([](Value x) { return is_nan(x); })},
      {"radians", of_one([](Value x) { return x * (std::numbers::pi / 180); })},
      {"degrees", of_one([](Value x) { return x * (180 / std::numbers::pi); })},
      {"cbrt", of_one(cbrt)},
      {"exp", of_one(exp)},
      {"exp2", of_one(exp2)},
      {"expm1", of_one(expm1)},
      {"log", of_one(log)},
      {"log2", of_one(log2)},
      {"log10", of_one(log10)},
      {"log1p", of_one(log1p)},
      {"sin", of_one(sin)},
      {"cos", of_one(cos)},
      {"tan", of_one(tan)},
      {"arcsin", of_one(asin)},
      {"arccos", of_one(acos)},
      {"arctan", of_one(atan)},
      {"sinh", of_one(sinh)},
      {"cosh", of_one(cosh)},
      {"tanh", of_one(tanh)},
      {"arcsinh", of_one(asinh)},
      {"arccosh", of_one(acosh)},
      {"arctanh", of_one(atanh)},
      {"erf", of_one(erf)},
      {"erfc", of_one(erfc)},
      {"ndtr", of_one([](Value x) { return erfc(x * (-std::numbers::sqrt2 / 2)) / 2; })},
      {"gamma", of_one(tgamma)},
      {"gammaln", of_one(lgamma)},
      {"expit", of_one([](Value x) { return 1 / (1 + exp(-x)); })},
      {"logit", of_one([](Value x) { return log(x / (1 - x)); })},
      {"xlogy", of_two([](Value x, Value y) { return select((x == 0) & !is_nan(y), 0, x * log(y)); })},
      {"arctan2", of_two(atan2)},
      {"hypot", of_two(hypot)},
      // Processors differ in the sign of the NaN that they make, so none counts as negative.
      {"copysign", of_two([](Value size, Value sign) { return copysign(size, select(is_nan(sign), 1, sign)); })},
      {"minimum", of_two(minimum)},
      {"maximum", of_two(maximum)},
  };
  return kFunctions;
}

}  // namespace cardumen::trace
