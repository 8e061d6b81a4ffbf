#pragma once

#include "problem/encoding.hpp"
#include "run/run.hpp"
#include "support/hash.hpp"

namespace cardumen::solve {

/// The best point of one start.
struct Find {
  run::Merit merit{std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
  std::vector<double> genes{};

  void keep(const Snapshot& snapshot) {
    snapshot.keep("violation", merit.violation);
    snapshot.keep("cost", merit.cost);
    snapshot.keep("genes", genes);
  }
};

/// What the members of a portfolio have spent and found between them.
class Ledger {
 public:
  Ledger(const problem::Problem& problem, const problem::Encoding& encoding, const run::Options& options,
         const run::Watch& watch)
      : problem_(problem), encoding_(encoding), options_(options), watch_(watch) {}

  [[nodiscard]] std::int64_t evaluations() const { return evaluations_; }
  [[nodiscard]] std::int64_t generations() const { return generations_; }
  [[nodiscard]] std::int64_t evaluations_left() const;
  [[nodiscard]] std::int64_t generations_left() const;

  void spend(std::int64_t evaluations, std::int64_t generations, std::int64_t undefined);

  /// Keeps the find if it is the best so far.
  void offer(const Find& find);

  /// Whether the search must end, after showing its progress. `pending` is what a member has not yet entered.
  bool must_stop(std::int64_t pending_evaluations = 0, std::int64_t pending_generations = 0);

  /// Whether two finds are one answer, as far as values or places can tell.
  [[nodiscard]] bool agree(const Find& a, const Find& b) const;

  /// The cost of a middling point, which gives differences a scale that no offset changes.
  void note_ordinary_cost(double cost);

  [[nodiscard]] bool best_stands_out() const {
    return best_.merit.violation == 0 && best_.merit.cost != ordinary_cost_;
  }

  void add_to_fingerprint(std::string_view bytes) { trail_ = Hash().add(trail_).add(bytes).digest(); }

  [[nodiscard]] std::optional<run::Stop> stop() const { return stop_; }
  [[nodiscard]] const Find& best() const { return best_; }
  [[nodiscard]] run::RunResult result(run::Stop otherwise) const;

  /// Throws InputError for a state that is past the budget.
  void keep(const Snapshot& snapshot);
  void keep_finds(const Snapshot& snapshot, std::vector<Find>& finds) const;
  void keep_trail(const Snapshot& snapshot) { snapshot.keep("trail", trail_); }

  bool is_replaying = false;  // a search that is finding its place again must not stop on the way

 private:
  [[nodiscard]] bool is_whole(const Find& find) const;

  const problem::Problem& problem_;
  const problem::Encoding& encoding_;
  const run::Options& options_;
  const run::Watch& watch_;
  Find best_;
  std::int64_t evaluations_ = 0;
  std::int64_t generations_ = 0;
  std::int64_t undefined_ = 0;
  double ordinary_cost_ = std::numeric_limits<double>::quiet_NaN();
  std::optional<run::Stop> stop_;
  std::int64_t observed_ = 0;  // the evaluations at the last sighting
  std::string trail_;
};

}  // namespace cardumen::solve
