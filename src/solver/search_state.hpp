#pragma once

#include "problem/encoding.hpp"
#include "solver/run/run.hpp"
#include "support/hash.hpp"

namespace cardumen::solver {

/// The best point of one start.
struct Individual {
  Fitness fitness{std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
  std::vector<double> genes{};

  void serialize(const Serializer& serializer) {
    serializer.serialize("violation", fitness.violation);
    serializer.serialize("cost", fitness.cost);
    serializer.serialize("genes", genes);
  }
};

/// What the members of a portfolio have spent and found between them.
class SearchState {
 public:
  SearchState(const problem::Problem& problem, const problem::Encoding& encoding, const Options& options,
              const Monitor& monitor)
      : problem_(problem), encoding_(encoding), options_(options), monitor_(monitor) {}

  [[nodiscard]] std::int64_t evaluations() const { return evaluations_; }
  [[nodiscard]] std::int64_t generations() const { return generations_; }
  [[nodiscard]] std::int64_t evaluations_left() const;
  [[nodiscard]] std::int64_t generations_left() const;

  void spend(std::int64_t evaluations, std::int64_t generations, std::int64_t undefined);

  /// Keeps the find if it is the best so far.
  void offer(const Individual& find);

  /// Whether the search must end, after showing its progress. `pending` is what a member has not yet entered.
  bool must_stop(std::int64_t pending_evaluations = 0, std::int64_t pending_generations = 0);

  /// Whether two finds are one answer, as far as values or places can tell.
  [[nodiscard]] bool agree(const Individual& a, const Individual& b) const;

  /// The cost of a middling point, which gives differences a scale that no offset changes.
  void note_ordinary_cost(double cost);

  [[nodiscard]] bool best_stands_out() const {
    return best_.fitness.violation == 0 && best_.fitness.cost != ordinary_cost_;
  }

  void add_to_fingerprint(std::string_view bytes) { trail_ = Hash().add(trail_).add(bytes).digest(); }

  [[nodiscard]] std::optional<Stop> stop() const { return stop_; }
  [[nodiscard]] const Individual& best() const { return best_; }
  [[nodiscard]] RunResult result(Stop otherwise) const;

  /// Throws InputError for a state that is past the budget.
  void serialize(const Serializer& serializer);
  void keep_finds(const Serializer& serializer, std::vector<Individual>& finds) const;
  void keep_trail(const Serializer& serializer) { serializer.serialize("trail", trail_); }

  bool is_replaying = false;  // a search that is finding its place again must not stop on the way

 private:
  [[nodiscard]] bool is_whole(const Individual& find) const;

  const problem::Problem& problem_;
  const problem::Encoding& encoding_;
  const Options& options_;
  const Monitor& monitor_;
  Individual best_;
  std::int64_t evaluations_ = 0;
  std::int64_t generations_ = 0;
  std::int64_t undefined_ = 0;
  double ordinary_cost_ = std::numeric_limits<double>::quiet_NaN();
  std::optional<Stop> stop_;
  std::int64_t observed_ = 0;  // the evaluations at the last observation
  std::string trail_;
};

}  // namespace cardumen::solver
