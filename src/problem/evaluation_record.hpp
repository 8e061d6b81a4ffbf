#pragma once

#include "compiler/trace/buffer.hpp"
#include "problem/attached_problem.hpp"
#include "runtime/device.hpp"

namespace cardumen::problem {

/// Gets evaluations as rows: the objectives, the violation, and then the variables. `before` counts the earlier ones of
/// their run, or is negative if they cannot have been logged already. Several threads may call it.
using EvaluationLogger = std::function<void(const pareto::Points& rows, int run, std::int64_t before)>;

/// A copy of each evaluation of one launch, for a logger.
class EvaluationRecord {
 public:
  EvaluationRecord(ir::Module& module, const Problem& problem, ir::Type real, int capacity)
      : objectives_(problem.objectives()),
        rows_(trace::Matrix::transient(module, "logged", real, capacity, objectives_ + 1 + problem.dimension())) {}

  void note_point(trace::Value item, const std::vector<trace::Array>& variables) const {
    for_each_element(variables, [&](trace::Value j, trace::Value x) { rows_.put(item, j + (objectives_ + 1), x); });
  }

  void note_outcome(trace::Value item, const Outcome& outcome, trace::Value violation) const {
    rows_.put(item, 0, outcome.objective);
    for (int column = 1; const trace::Value value : outcome.other_objectives) rows_.put(item, column++, value);
    rows_.put(item, objectives_, violation);
  }

  [[nodiscard]] pareto::Points read(runtime::Executable& executable, int run, int count) const {
    const ir::Module& module = executable.module();
    return {rows_.columns(), executable.read_numbers(rows_.id(), module.start_of(rows_.id(), run),
                                                     static_cast<std::uint64_t>(count) * rows_.columns())};
  }

 private:
  int objectives_;
  trace::Matrix rows_;
};

}  // namespace cardumen::problem
