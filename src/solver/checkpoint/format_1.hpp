#pragma once

#include "solver/run/history.hpp"
#include "solver/run/options.hpp"

namespace cardumen::solver {

/// Reads checkpoints and pickles of format 1, which hold the engine's state as named arrays of bytes, and gives the
/// stable part of today's. Whatever is missing or has the wrong size throws InputError.
class Format1 {
 public:
  using Fields = std::map<std::string, std::string>;

  /// Of a checkpoint, after its first line.
  explicit Format1(std::string_view body);
  /// Of a pickled optimizer.
  explicit Format1(Fields fields) : fields_(std::move(fields)) {}

  /// A checkpoint, in two steps, between which it must be found to be of this problem.
  void migrate_search(const Serializer& contents) const;
  void migrate_runs(const Serializer& contents, const problem::Problem& problem, Options options) const;

  /// An optimizer.
  [[nodiscard]] problem::OutputLayout layout() const;
  [[nodiscard]] Serializer migrate_optimizer(const problem::Problem& problem, const Options& options) const;

 private:
  /// One run's part of an array; nothing if there is no such field.
  template <class T>
  [[nodiscard]] std::vector<T> array(const std::string& name, int run = 0, int runs = 1) const;
  template <class T>
  [[nodiscard]] T number(const std::string& name) const;
  [[nodiscard]] pareto::Reals reals(const std::string& name, ir::Type real, int run = 0, int runs = 1) const;

  [[nodiscard]] RunRecord of_run(const std::string& prefix, const problem::Problem& problem, const Options& options,
                                 int run) const;
  [[nodiscard]] RunRecord of_ledger(const std::string& prefix, const problem::Problem& problem,
                                    const Options& options) const;
  [[nodiscard]] RunRecord of_black_box(const std::string& prefix, const problem::Problem& problem,
                                       const Options& options) const;
  [[nodiscard]] RunRecord of_compiled_auto(const std::string& prefix, const problem::Problem& problem,
                                           const Options& options) const;
  [[nodiscard]] pareto::Reals pending_trials(const problem::Problem& problem, Options options) const;
  [[nodiscard]] pareto::Reals pending_probes(const problem::Problem& problem, ir::Type real) const;

  Fields fields_;
};

}  // namespace cardumen::solver
