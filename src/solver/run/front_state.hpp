#pragma once

#include "solver/run/run_record.hpp"
#include "solver/run/search_program.hpp"

namespace cardumen::solver {

/// The host's view of one run with several objectives: the members' costs, and which rows of genes they have.
class FrontState {
 public:
  FrontState(const SearchProgram& program, runtime::Executable& executable, int run);

  /// The generations between two looks at whether a front has stopped improving, if a search stops for that.
  static std::optional<int> generations_per_look(const SearchProgram& program);

  /// After generation 0.
  void choose_reference();

  /// Reads the members from the device, unless they are those of this generation already. The rest is about those.
  FrontState& at(int generation);

  /// Takes a look, and returns whether the front has stopped improving.
  bool has_settled();

  /// The least violation and, as a cost, the hypervolume below a reference that is the same for the whole run.
  [[nodiscard]] Fitness fitness() const;

  /// Without their points.
  [[nodiscard]] const EvaluatedPoints& members() const { return members_; }
  [[nodiscard]] const pareto::Indices& rows() const { return rows_; }

  void serialize(const Serializer& serializer);

 private:
  std::vector<double> read(ir::BufferId buffer, std::int64_t first, std::int64_t count);
  void read_outcomes(const trace::Matrix& outcomes, int count);
  void write_members();

  const SearchProgram& program_;
  const population::Selection& selection_;
  runtime::Executable& executable_;
  int run_;
  int generation_ = -1;
  EvaluatedPoints members_;
  pareto::Indices rows_;
  pareto::Reals memory_;
  double first_violation_ = 0;
  pareto::Reals reference_;
  pareto::Points best_front_;
  int quiet_looks_ = 0;
};

}  // namespace cardumen::solver
