#pragma once

#include <string>
#include <vector>

#include "compiler/trace/array.hpp"

namespace cardumen::problem {

constexpr int kMostVariables = 10'000'000;
constexpr int kLongestPermutation = 100'000;

/// The value after k steps is (first + k * step) / unit. Where a power of ten for `unit` makes the other
/// two whole, three steps of 0.1 give 0.3 and not 0.30000000000000004.
struct Grid {
  double first;
  double step;
  double unit;
};

/// A number, or a vector of numbers, that the search chooses.
struct Variable {
  std::string name;
  trace::Shape shape{};
  std::vector<double> lower{};  // for each element
  std::vector<double> upper{};
  bool logarithmic = false;
  double step = 0;  // 0 if continuous; steps count from the lower bound
  std::vector<double> choices{};
  bool is_permutation = false;
  int first_label = 0;  // where several variables are parts of one named vector

  static Variable one_of(std::string name, trace::Shape shape, std::vector<double> choices);
  static Variable permutation(std::string name, int length);

  /// Moves the bounds inward to whole numbers, and steps by 1 unless there is a step already.
  void make_integer();

  /// Throws InputError, naming the variable, if it has no value to take.
  void check() const;

  /// Throws InputError, naming the variable, unless it can take these values.
  void check_values(const std::vector<double>& values) const;

  [[nodiscard]] int size() const { return static_cast<int>(lower.size()); }
  /// Finite even where the width is not.
  [[nodiscard]] double half_width(std::size_t element) const { return upper[element] / 2 - lower[element] / 2; }
  [[nodiscard]] bool is_discrete() const { return step > 0 || !choices.empty() || is_permutation; }

  /// Whether every value that it can take is a whole number.
  [[nodiscard]] bool is_whole() const;

  /// How many values an element of a discrete variable can take.
  [[nodiscard]] double count(std::size_t element) const;

  [[nodiscard]] Grid grid(std::size_t element) const;

  /// The value that an element can take nearest to `value`.
  [[nodiscard]] double nearest(std::size_t element, double value) const;

  /// "x[3]", or the name alone for a single number.
  [[nodiscard]] std::string label(std::size_t element) const;
};

/// The elements of each variable, in the problem's order.
using Point = std::vector<std::vector<double>>;

}  // namespace cardumen::problem
