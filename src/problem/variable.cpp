#include "problem/variable.hpp"

#include <algorithm>
#include <cmath>

#include "support/error.hpp"
#include "support/messages.hpp"

namespace cardumen::problem {
namespace {

/// Beyond this, doubles skip whole numbers or cannot hold the halves between them.
constexpr double kMostSteps = 0x1p52;

/// What decimal rounding may leave of a whole number of steps.
constexpr double kSlack = 1e-9;

bool is_whole_number(double x) { return x == std::floor(x); }

}  // namespace

Variable Variable::one_of(std::string name, trace::Shape shape, std::vector<double> choices) {
  if (choices.empty()) throw InputError("'{}' needs at least one choice", printable(name));
  if (!std::all_of(choices.begin(), choices.end(), [](double x) { return std::isfinite(x); })) {
    throw InputError("the choices of '{}' must be finite numbers", printable(name));
  }
  // In order, so that a small move of the search is a small change of the value.
  std::sort(choices.begin(), choices.end());
  choices.erase(std::unique(choices.begin(), choices.end()), choices.end());
  const auto size = static_cast<std::size_t>(trace::size_of(shape));
  Variable variable{std::move(name), std::move(shape), std::vector(size, choices.front()),
                    std::vector(size, choices.back())};
  variable.choices = std::move(choices);
  return variable;
}

Variable Variable::permutation(std::string name, int length) {
  const auto size = static_cast<std::size_t>(length);
  return {.name = std::move(name),
          .shape = {length},
          .lower = std::vector(size, 0.0),
          .upper = std::vector(size, length - 1.0),
          .is_permutation = true};
}

void Variable::make_integer() {
  check();
  for (std::size_t k = 0; k < lower.size(); ++k) {
    if (std::ceil(lower[k]) > upper[k]) {
      throw InputError("no integer lies in [{}, {}], the bounds of '{}'", lower[k], upper[k], label(k));
    }
    lower[k] = std::ceil(lower[k]) + 0.0;
    upper[k] = std::floor(upper[k]);
  }
  step = std::max(step, 1.0);
}

void Variable::check() const {
  for (std::size_t k = 0; k < lower.size(); ++k) {
    auto fault = [&](const char* cause) {
      return InputError("the bounds of '{}' are [{}, {}]; {}", label(k), lower[k], upper[k], cause);
    };
    if (!std::isfinite(lower[k]) || !std::isfinite(upper[k])) throw fault("both must be finite numbers");
    if (lower[k] > upper[k]) throw fault("the lower one comes first");
    if (logarithmic && lower[k] <= 0 && upper[k] >= 0) throw fault("a log scale cannot include 0");
    if (step > 0 && std::max(-lower[k], upper[k]) / step > kMostSteps) {
      throw fault("they hold too many steps to count exactly");
    }
  }
}

void Variable::check_values(const std::vector<double>& values) const {
  if (values.size() != lower.size()) {
    throw InputError("'{}' has {} element{}, not {}", printable(name), size(), size() == 1 ? "" : "s", values.size());
  }
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (!(values[k] >= lower[k] && values[k] <= upper[k])) {
      throw InputError("{} = {} is outside its bounds [{}, {}]", label(k), values[k], lower[k], upper[k]);
    }
    if (std::abs(nearest(k, values[k]) - values[k]) > kSlack * step) {
      throw InputError("{} cannot be {}; the nearest value that it takes is {}", label(k), values[k],
                       nearest(k, values[k]));
    }
  }
  if (!is_permutation) return;
  std::vector<double> sorted = values;
  std::sort(sorted.begin(), sorted.end());
  if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end()); twice != sorted.end()) {
    throw InputError("'{}' holds {} twice; it must order the numbers from 0 to {}", printable(name), *twice,
                     size() - 1);
  }
}

bool Variable::is_whole() const {
  return is_discrete() && is_whole_number(step) && std::all_of(lower.begin(), lower.end(), is_whole_number) &&
         std::all_of(choices.begin(), choices.end(), is_whole_number);
}

double Variable::count(std::size_t element) const {
  if (step > 0) return std::floor((upper[element] - lower[element]) / step + kSlack) + 1;
  return static_cast<double>(is_permutation ? lower.size() : choices.size());
}

Grid Variable::grid(std::size_t element) const {
  double unit = 1;
  for (int digits = 0; digits <= 15; ++digits, unit *= 10) {
    const Grid grid{std::round(lower[element] * unit), std::round(step * unit), unit};
    if (grid.first / unit == lower[element] && grid.step / unit == step) return grid;
  }
  return {lower[element], step, 1};
}

double Variable::nearest(std::size_t element, double value) const {
  if (!choices.empty()) {
    return *std::min_element(choices.begin(), choices.end(),
                             [&](double a, double b) { return std::abs(a - value) < std::abs(b - value); });
  }
  if (is_permutation) value = std::round(value);
  if (step > 0) {
    const double steps = std::clamp(std::round((value - lower[element]) / step), 0.0, count(element) - 1);
    const Grid units = grid(element);
    value = (units.first + steps * units.step) / units.unit;
  }
  return std::clamp(value, lower[element], upper[element]);
}

std::string Variable::label(std::size_t element) const {
  return shape.empty() ? printable(name)
                       : fmt::format("{}[{}]", printable(name), first_label + static_cast<int>(element));
}

}  // namespace cardumen::problem
