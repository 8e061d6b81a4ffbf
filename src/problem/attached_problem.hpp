#pragma once

#include "problem/calibration.hpp"
#include "problem/evaluation_batch.hpp"

namespace cardumen::problem {

using ElementVisitor = std::function<void(trace::Value position, trace::Value element)>;

/// Visits the elements of some arrays, numbered through them all.
void for_each_element(const std::vector<trace::Array>& arrays, const ElementVisitor& visit);
/// The variables, given all their elements.
std::vector<trace::Array> split(const std::vector<Variable>& variables, const trace::Array& elements);
/// The left side less the right, for each constraint.
std::vector<trace::Array> residuals_of(const Outcome& outcome);
/// For each residual of a problem, whether it must be 0.
std::vector<bool> equality_flags(const Problem& problem, ir::Type real);

/// What the formulas make of the outputs of external code. If any of those is NaN, so is the objective.
Model with_outputs(Model model, trace::Array outputs);

/// Gives the constraints their scales, from how much they change over small steps of the variables.
Outcome with_scales(const Problem& problem, const Model& model, const std::vector<trace::Array>& variables,
                    bool of_inequalities_too);

/// A problem in a module that is being traced. Its outcomes have their scales and weights.
class AttachedProblem {
 public:
  /// Both must outlive this. `capacity` is the most points of a launch.
  AttachedProblem(ir::Module& module, const Problem& problem, const Calibration& calibration, ir::Type real,
                  int capacity);

  /// Of a compiled problem.
  [[nodiscard]] Outcome evaluate(const std::vector<trace::Array>& variables) const;
  [[nodiscard]] const Model& model() const { return model_; }

  /// Of any other, in two stages.
  void send(trace::Value item, const std::vector<trace::Array>& variables) const;
  [[nodiscard]] Outcome receive(trace::Value item) const;

  std::optional<EvaluationBuffers> buffers;

 private:
  [[nodiscard]] Outcome weighted(Outcome outcome) const;

  const Problem& problem_;
  const Calibration& calibration_;
  ir::Type real_;
  Model model_;
};

}  // namespace cardumen::problem
