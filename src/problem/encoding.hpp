#pragma once

#include "problem/pareto/points.hpp"
#include "problem/variable.hpp"

namespace cardumen::problem {

/// How genes stand for a permutation.
enum class PermutationEncoding : std::uint8_t {
  random_keys,  // any reals, whose order is the permutation (Bean, 1994)
  direct,       // the permutation itself, which the algorithm must keep one
};

/// Algorithms see a box of real genes. A real variable is its gene, and a log-scaled one the gene's exponential.
/// A discrete one with n values has a gene in [0, n] whose whole part picks the value, so all are equally likely.
class Encoding {
 public:
  /// The genes of one variable.
  struct Segment {
    const Variable* variable;
    int first;

    [[nodiscard]] trace::Array of(const trace::Array& genes) const;
  };

  using Decoder = std::function<std::vector<trace::Array>(const trace::Array& genes)>;

  /// Throws InputError if `real` cannot tell a variable's values apart. The variables must outlive this.
  Encoding(const std::vector<Variable>& variables, ir::Type real,
           PermutationEncoding permutations = PermutationEncoding::random_keys);

  [[nodiscard]] Decoder attach(ir::Module& module) const;

  /// Genes drawn from the box, with each direct permutation made one.
  [[nodiscard]] trace::Array made_valid(const trace::Array& genes) const;

  [[nodiscard]] Point decode(const std::vector<double>& genes) const;
  /// A row has the elements of all the variables.
  [[nodiscard]] pareto::Points decode_rows(std::vector<double> genes) const;
  [[nodiscard]] std::vector<double> encode_rows(const pareto::Points& points) const;
  [[nodiscard]] std::vector<double> encode(const Point& point) const;

  /// For each gene, the distance between its values; 0 where it is continuous.
  [[nodiscard]] std::vector<double> spacing() const;

  /// Those that are free to take any value in their range.
  [[nodiscard]] std::vector<int> continuous_genes(bool with_logarithmic = true) const;
  /// Finite even where the width is not.
  [[nodiscard]] double half_width(std::size_t gene) const { return upper_[gene] / 2 - lower_[gene] / 2; }

  [[nodiscard]] int dimension() const { return static_cast<int>(lower_.size()); }
  [[nodiscard]] const std::vector<Variable>& variables() const { return *variables_; }
  [[nodiscard]] ir::Type real() const { return real_; }
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  [[nodiscard]] const std::vector<double>& lower() const { return lower_; }
  [[nodiscard]] const std::vector<double>& upper() const { return upper_; }

 private:
  void add_bounds(const Variable& variable);

  const std::vector<Variable>* variables_;
  ir::Type real_;
  PermutationEncoding permutations_;
  std::vector<Segment> segments_;
  std::vector<double> lower_;
  std::vector<double> upper_;
};

}  // namespace cardumen::problem
