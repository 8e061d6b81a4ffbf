#include "solver/opaque/agenda.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "solver/starts.hpp"

namespace cardumen::solver {
namespace {

using Kind = Turn::Kind;

constexpr int kBatchWidth = 128;
constexpr int kMostDoublings = 8;

/// Of each family's evaluations, by their order in Agenda::Family. The one that found the answer so far gets twice its
/// own.
constexpr std::array kShares{0.25, 1.0, 0.5, 1.0};

/// What each counts as having spent at the start, for each variable. It lets a few cheap descents go first.
constexpr std::array kHandicaps{0, 400, 800, 400};

/// Past this, cma-es would need more evaluations to learn a covariance than a black-box function is ever given.
constexpr int kMostForCovariance = 300;

}  // namespace

const char* Turn::algorithm() const {
  constexpr std::array<const char*, 7> kNames{nullptr, nullptr, nullptr, "cma-es", "jso", "l-shade", "ga"};
  return kNames.at(static_cast<std::size_t>(kind));
}

void Turn::serialize(const Serializer& serializer) {
  serializer.serialize("kind", kind);
  serializer.serialize_each("starts", starts, [] { return Individual{}; });
  serializer.serialize("iterations", limits.iterations);
  serializer.serialize("tolerance", limits.tolerance);
  serializer.serialize("population", population);
  serializer.serialize("evaluations", evaluations);
  serializer.serialize("seed", seed);
  serializer.serialize("patience", patience);
}

Agenda::Agenda(const problem::Problem& problem, const Options& options, const problem::Encoding& encoding,
               const Evaluator& evaluator, SearchState& state)
    : problem_(problem),
      options_(options),
      encoding_(encoding),
      evaluator_(evaluator),
      state_(state),
      n_(encoding.dimension()),
      width_(options.population.value_or(problem.black_box->is_batched ? kBatchWidth : 1)) {}

double Agenda::share_of(Family family) const {
  const auto continuous = static_cast<int>(evaluator_.continuous_genes().size());
  if (problem_.has_permutation()) return family == kBreeding ? 1 : 0;
  const std::array<bool, kFamilies> takes_part{evaluator_.suits_descents(), n_ <= kMostForCovariance, true,
                                               2 * continuous < n_};
  // A descent keeps the discrete genes of its start, and so is seldom the answer where there are any.
  const double suitability = family == kDescents && continuous < n_ ? 0.4 : 1;
  return takes_part[family] ? kShares[family] * suitability * (family == finder_ ? 2 : 1) : 0;
}

Turn Agenda::next() {
  // Each turn has a generator of its own, so that a saved search need not hold one.
  const std::uint64_t seed = Starts(encoding_, *options_.seed + 0x9E3779B97F4A7C15U * turns_++).seed();
  if (!follow_up_.empty()) {
    const bool is_best = family_ != kDescents && follow_up_[0].fitness <= state_.best().fitness;
    return {.kind = family_ == kDescents ? Kind::descend : Kind::polish,
            .starts = std::exchange(follow_up_, {}),
            .limits = {.iterations = 60 + 10 * n_, .tolerance = is_best ? 0 : 1e-10}};
  }
  double least = std::numeric_limits<double>::infinity();
  for (const Family family : {kDescents, kCovariance, kDifferences, kBreeding}) {
    const double used = static_cast<double>(spent_[family]) + 1.0 * kHandicaps[family] * n_;
    if (share_of(family) == 0 || used / share_of(family) >= least) continue;
    least = used / share_of(family);
    family_ = family;
  }
  if (family_ == kDescents) return sample(seed);
  Turn turn = family_ == kCovariance ? adapt_covariance() : family_ == kDifferences ? evolve_differences() : breed();
  turn.seed = seed;
  turn.evaluations = std::min(turn.evaluations, state_.evaluations_left());
  if (const auto given = starting_point(problem_, options_); given && attempts_[family_] == 0) {
    turn.starts = {{.genes = encoding_.encode(*given)}};
  }
  return turn;
}

/// A descent starts from the best of a few points: random ones, or every third time ones near the answer so far.
Turn Agenda::sample(std::uint64_t seed) {
  Starts starts(encoding_, seed);
  Turn turn;
  if (const auto given = starting_point(problem_, options_); given && attempts_[kDescents] == 0) {
    turn.starts.push_back({.genes = encoding_.encode(*given)});
    return turn;
  }
  const bool is_near = attempts_[kDescents] % 3 == 2;
  for (int k = 0; k < std::max(width_, 8 + 2 * n_); ++k) {
    turn.starts.push_back(
        {.genes = is_near ? starts.near(state_.best().genes) : starts.anywhere(attempts_[kDescents] % 3 == 1)});
  }
  return turn;
}

int Agenda::at_least_a_batch(double population) const {
  constexpr double kMostGenes = 1 << 25;
  return std::max({static_cast<int>(std::min(population, kMostGenes / n_)), width_, 4});
}

/// The population doubles with each run (Auger and Hansen, 2005), and then starts again.
Turn Agenda::adapt_covariance() const {
  const int usual = algorithms::find_algorithm("cma-es").default_population(n_);
  const int population = at_least_a_batch(usual << (attempts_[kCovariance] % kMostDoublings));
  return {.kind = Kind::cma_es,
          .population = population,
          .evaluations = std::int64_t{population} *
                         (200 + static_cast<std::int64_t>(100.0 * (n_ + 3) * (n_ + 3) / std::sqrt(population))),
          .patience = 20 + 30 * n_ / population};
}

Turn Agenda::evolve_differences() const {
  const auto attempt = static_cast<int>(attempts_[kDifferences]);
  const double evaluations = std::ldexp(600.0 * n_, std::min(attempt, kMostDoublings));
  const int population = at_least_a_batch(std::max(0.6 * std::sqrt(evaluations), 16.0));
  return {.kind = attempt % 2 == 0 ? Kind::l_shade : Kind::jso,
          .population = population,
          .evaluations = static_cast<std::int64_t>(std::max(evaluations, 50.0 * population)),
          .patience = 60 + 2 * n_};
}

Turn Agenda::breed() const {
  const int population = at_least_a_batch(std::min(32.0 + 16.0 * static_cast<double>(attempts_[kBreeding]), 512.0));
  return {.kind = Kind::ga,
          .population = population,
          .evaluations = std::int64_t{population} * (400 + 80 * n_),
          .patience = 30 + n_};
}

void Agenda::conclude(const Turn& turn, const std::vector<Individual>& finds) {
  spent_[family_] += state_.evaluations() - std::accumulate(spent_.begin(), spent_.end(), std::int64_t{0});
  std::vector<Individual> sorted = finds;
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const Individual& a, const Individual& b) { return a.fitness < b.fitness; });
  if (turn.kind == Kind::sample) {
    if (sorted.size() > 1) state_.note_ordinary_cost(sorted[sorted.size() / 4].fitness.cost);
    sorted.resize(std::clamp<std::size_t>(static_cast<std::size_t>(width_ / (2 * n_)), 1, (sorted.size() + 3) / 4));
    follow_up_ = sorted;
    return;
  }
  if (turn.algorithm() != nullptr && evaluator_.suits_descents()) {
    follow_up_ = sorted;
    return;
  }
  if (!state_.agree(answer_, state_.best())) {
    finder_ = family_;
    answered_at_ = state_.evaluations();
    agreement_.agreed = 0;
  }
  answer_ = state_.best();
  const bool is_independent = family_ != kDescents || attempts_[kDescents] % 3 != 2;
  ++attempts_[family_];
  if (!is_independent) return;
  ++agreement_.starts;
  agreement_.agreed += state_.agree(sorted[0], answer_) ? 1 : 0;
}

/// In evaluations for each variable. Wide batches make each evaluation cheaper, and worth less.
std::optional<Stop> Agenda::reason_to_end() const {
  if (!follow_up_.empty()) return std::nullopt;
  const double unit = n_ * std::max(1.0, width_ / 16.0);
  const double spent = static_cast<double>(state_.evaluations()) / unit;
  const double quiet = spent - static_cast<double>(answered_at_) / unit;
  const bool all_agree = agreement_.agreed >= 6 && agreement_.agreed >= 0.9 * agreement_.starts && spent >= 300;
  const bool some_agree = agreement_.agreed >= 3 && quiet >= std::max(3000.0, spent / 2);
  if ((state_.best_stands_out() && (all_agree || some_agree)) || quiet >= std::max(10'000.0, spent / 2)) {
    return Stop::converged;
  }
  return spent >= 30'000 ? std::optional(Stop::evaluations) : std::nullopt;
}

void Agenda::serialize(const Serializer& serializer) {
  serializer.serialize("turns", turns_);
  serializer.serialize("family", family_);
  serializer.serialize("finder", finder_);
  serializer.serialize_exactly("spent", std::span<std::int64_t>(spent_));
  serializer.serialize_exactly("attempts", std::span<std::int64_t>(attempts_));
  serializer.serialize_each("follow_up", follow_up_, [] { return Individual{}; });
  answer_.serialize(serializer.part("answer"));
  serializer.serialize("answered_at", answered_at_);
  serializer.serialize("starts", agreement_.starts);
  serializer.serialize("agreed", agreement_.agreed);
}

}  // namespace cardumen::solver
