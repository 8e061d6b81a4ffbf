#pragma once

#include "solver/local_search/quasi_newton.hpp"
#include "solver/search_state.hpp"

namespace cardumen::solver {

/// One piece of work for `auto` on a black-box problem: a run of an algorithm, or some descents.
struct Turn {
  enum class Kind : std::uint8_t { sample, descend, polish, cma_es, jso, l_shade, ga };

  Kind kind = Kind::sample;
  std::vector<Individual> starts{};
  QuasiNewton::Limits limits{};
  int population = 0;
  std::int64_t evaluations = 0;
  std::uint64_t seed = 0;
  int patience = 0;

  /// Null for descents.
  [[nodiscard]] const char* algorithm() const;

  void serialize(const Serializer& serializer);
};

/// What `auto` does next where evaluations are all that costs: one small search at a time, from the family that has had
/// least of its share.
class Agenda {
 public:
  Agenda(const problem::Problem& problem, const Options& options, const problem::Encoding& encoding,
         const Evaluator& evaluator, SearchState& state);

  Turn next();
  void conclude(const Turn& turn, const std::vector<Individual>& finds);

  [[nodiscard]] Agreement agreement() const { return agreement_; }

  /// Whether a search with no budget should end here, and why.
  [[nodiscard]] std::optional<Stop> reason_to_end() const;

  void serialize(const Serializer& serializer);

 private:
  enum Family : std::uint8_t { kDescents, kCovariance, kDifferences, kBreeding, kFamilies };

  [[nodiscard]] double share_of(Family family) const;
  Turn sample(std::uint64_t seed);
  [[nodiscard]] Turn adapt_covariance() const;
  [[nodiscard]] Turn evolve_differences() const;
  [[nodiscard]] Turn breed() const;
  [[nodiscard]] int at_least_a_batch(double population) const;

  const problem::Problem& problem_;
  const Options& options_;
  const problem::Encoding& encoding_;
  const Evaluator& evaluator_;
  SearchState& state_;
  int n_;
  int width_;  // the fewest points that are worth a call

  std::uint64_t turns_ = 0;
  Family family_ = kDescents;
  Family finder_ = kFamilies;  // of the answer so far
  std::array<std::int64_t, kFamilies> spent_{};
  std::array<std::int64_t, kFamilies> attempts_{};
  std::vector<Individual> follow_up_;  // starts for the descents that end an attempt
  Individual answer_;                  // as of the last attempt
  std::int64_t answered_at_ = 0;
  Agreement agreement_{0, 0};
};

}  // namespace cardumen::solver
