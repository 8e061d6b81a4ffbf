#pragma once

#include "algorithms/population/box.hpp"
#include "problem/attached_problem.hpp"
#include "problem/encoding.hpp"

namespace cardumen::population {

/// Which residuals a search repairs, and how.
struct RepairPlan {
  enum class Method : std::uint8_t {
    projection,  // all are linear, so their slopes are known
    newton,      // slopes by finite differences of the compiled constraints
    secant,      // for a black box: one step in each generation, with Broyden's update
  };

  /// What an algorithm can make use of.
  struct Wishes {
    bool inequalities = false;
    bool secant = false;
  };

  RepairPlan() = default;
  RepairPlan(const problem::Problem& problem, const problem::Encoding& encoding,
             const problem::Calibration& calibration, Wishes wishes);

  Method method = Method::projection;
  std::vector<double> residuals;    // their numbers
  std::vector<double> is_equality;  // of each of those
  bool leaves_equalities = false;   // so that the search must tolerate some violation for a while
};

/// Moves a trial onto its constraints by Newton steps of least length, measured in shares of the box. A random point
/// never meets an equality, and a distribution whose axes are fixed cannot follow a slanted boundary.
class Repair {
 public:
  /// All that is passed must outlive this. The plan has at least one residual.
  Repair(ir::Module& module, const RepairPlan& plan, const problem::Calibration& calibration,
         const problem::Encoding& encoding, const Box& box, int capacity);

  /// `residuals_at` traces all the residuals at some genes; a black box has none.
  using Residuals = std::function<std::vector<Array>(const Array& genes)>;
  [[nodiscard]] Array repaired(Value member, const Array& genes, Value is_wanted, const Residuals& residuals_at) const;
  /// What a member's trial gave.
  void note(Value member, const Array& genes, const std::vector<Array>& residuals, Value is_feasible) const;

 private:
  using Slope = std::function<Value(Value residual, Value gene)>;

  /// The last trial of each member, and its estimate of the slopes.
  struct Secant {
    trace::Matrix genes;
    trace::Matrix residuals;
    trace::Matrix slopes;
    trace::Vector steps;
  };

  [[nodiscard]] trace::Vector filled(const char* name, int size, double number) const;
  [[nodiscard]] Array chosen(const std::vector<Array>& residuals) const;
  [[nodiscard]] Value known_slope(Value residual, Value gene) const { return slopes_[residual * n_ + gene]; }
  void iterate(const trace::Vector& x, Value is_wanted, const Residuals& residuals_at) const;
  void step(const trace::Vector& x, const trace::Vector& freedom, const Slope& slope, const Array& residuals,
            const Array& is_active) const;

  const RepairPlan& plan_;
  const Box& box_;
  Type real_;
  int n_;
  int rows_;
  int all_rows_;
  trace::Vector numbers_;
  trace::Vector is_equality_;
  trace::Vector units_;   // half the width of each gene that may move, and otherwise 0
  trace::Vector slopes_;  // from the calibration, for a move of one unit
  std::optional<Secant> secant_;
};

}  // namespace cardumen::population
