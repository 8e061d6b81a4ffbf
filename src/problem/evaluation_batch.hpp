#pragma once

#include "compiler/trace/buffer.hpp"
#include "problem/problem.hpp"
#include "runtime/device.hpp"
#include "support/communicator.hpp"

namespace cardumen::problem {

/// The buffers through which a black-box problem's points leave a device, and their outcomes come back.
/// Each has a row for each candidate. An outcome is the objective and then the gaps, or the outputs of outside code.
class EvaluationBuffers {
 public:
  EvaluationBuffers(ir::Module& module, const Problem& problem, ir::Type real, int capacity);

  void send(trace::Value item, const std::vector<trace::Array>& variables) const;
  [[nodiscard]] Outcome receive(trace::Value item) const;

  trace::Matrix points;
  trace::Matrix outcomes;

 private:
  const Problem* problem_;
  Model model_;
};

/// What the formulas make of the outputs of outside code. If any of those is NaN, so is the objective.
Outcome outcome_of_outputs(const Model& model, std::vector<trace::Array> variables, const trace::Array& outputs);

/// Points on a device that wait for their outcomes.
struct EvaluationBatch {
  runtime::Executable* executable;
  EvaluationBuffers port;
  int count;
  ExternalCode::Test must_stop = [] { return false; };
  const Communicator* ranks = nullptr;

  /// Returns how many points it got through. Each rank takes its share of them.
  [[nodiscard]] int answer_with(ExternalCode& outside) const;

  [[nodiscard]] std::vector<double> read_points() const;

  /// Whole rows. Those left out count as NaN.
  void write_outcomes(std::span<const double> numbers) const;
};

}  // namespace cardumen::problem
