#include "solver/portfolio.hpp"

#include "solver/batch.hpp"
#include "solver/local_search/polish.hpp"
#include "solver/starts.hpp"
#include "solver/stopping_rule.hpp"

namespace cardumen::solver {
namespace {

// In operations. The other kinds of DE take turns with `jso` once a search is long enough to repay compiling them.
constexpr double kFirstQuota = 8e6;
constexpr double kLongSearch = 3e10;

/// The family that has found the answer most often for its work gets a whole quota, and the others less, down to this.
constexpr double kLeastShare = 0.25;

constexpr int kLastDoubling = 16;
constexpr int kMostRunsInABatch = 16;
constexpr int kMostStarts = 2048;
constexpr int kCandidatesPerStart = 4;

/// A kind of member.
struct Family {
  std::function<std::vector<Individual>(double quota)> run;
  std::vector<Individual> finds{};  // of its starts that owe nothing to another
  double work = 0;
};

class Portfolio {
 public:
  Portfolio(const problem::Problem& problem, const Options& options, runtime::Device& device, const Monitor& monitor)
      : problem_(problem),
        options_(options),
        device_(device),
        encoding_(problem.variables, options.precision, problem::Ordering::direct),
        state_(problem, encoding_, options_, monitor),
        logbook_(state_, monitor),
        evaluator_(problem, encoding_, device, options.logger),
        starts_(encoding_, *options.seed),
        n_(encoding_.dimension()) {
    const bool has_order = problem.has_permutation();
    const std::size_t continuous = evaluator_.continuous_genes().size();
    can_polish_ = evaluator_.suits_descents();
    if (can_polish_ && !has_order) families_.push_back({[this](double quota) { return descend(quota); }});
    if (!has_order) families_.push_back({[this](double quota) { return evolve_differences(quota); }});
    if (!has_order) families_.push_back({[this](double quota) { return adapt_covariances(quota); }});
    if (has_order || 2.0 * static_cast<double>(continuous) < n_) {
      families_.push_back({[this](double quota) { return breed(quota); }});
    }
  }

  RunResult solve() {
    std::optional<Stop> verdict;
    for (; !verdict && !state_.must_stop(); ++round_) {
      const Individual before = state_.best();
      play_round();
      quiet_rounds_ = state_.agree(before, state_.best()) ? quiet_rounds_ + 1 : 0;
      if (!options_.has_budget()) {
        verdict = reason_to_end({agreement(), quiet_rounds_, work_, state_.best_stands_out()});
      }
    }
    state_.must_stop();
    logbook_.close();
    RunResult result = state_.result(verdict.value_or(Stop::evaluations));
    result.agreement = agreement();
    return result;
  }

 private:
  void play_round() {
    const double first_quota = std::max(kFirstQuota, 600 * n_ * work_of_a_trial());
    const double quota = std::ldexp(first_quota, std::min(round_, kLastDoubling));
    std::vector<double> yields;
    for (const Family& family : families_) {
      yields.push_back(std::max(agreeing(family), &family == finder_ ? 1 : 0) / (family.work + 1));
    }
    const double best_yield = *std::max_element(yields.begin(), yields.end());
    for (auto yield = yields.begin(); Family & family : families_) {
      if (state_.must_stop()) return;
      const double share = round_ > 0 && best_yield > 0 ? std::max(*yield++ / best_yield, kLeastShare) : 1;
      const double work_before = work_;
      const Individual answer_before = state_.best();
      const std::vector<Individual> finds = family.run(share * quota);
      family.finds.insert(family.finds.end(), finds.begin(), finds.end());
      family.work += work_ - work_before;
      if (!state_.agree(answer_before, state_.best())) finder_ = &family;
    }
    refined({state_.best()}, {.iterations = 1000 + 20 * static_cast<int>(n_), .tolerance = 0});
  }

  [[nodiscard]] int agreeing(const Family& family) const {
    const auto agrees = [&](const Individual& find) { return state_.agree(find, state_.best()); };
    return static_cast<int>(std::count_if(family.finds.begin(), family.finds.end(), agrees));
  }

  [[nodiscard]] Agreement agreement() const {
    Agreement total{0, 0};
    for (const Family& family : families_) {
      total.starts += static_cast<int>(family.finds.size());
      total.agreed += agreeing(family);
    }
    return total;
  }

  [[nodiscard]] double work_of_a_trial() const { return evaluator_.operations() + 20 * n_ + 500; }

  [[nodiscard]] double work_of_a_probe() const {
    return work_of_a_trial() + 400 * std::min(static_cast<double>(evaluator_.equalities().size()), 4 + n_);
  }

  /// Counts the work of whatever a member does.
  template <class Action>
  std::vector<Individual> charged(double work_per_evaluation, const Action& action) {
    const std::int64_t before = state_.evaluations_left();
    std::vector<Individual> finds = logbook_.member(action);
    work_ += work_per_evaluation * static_cast<double>(before - state_.evaluations_left());
    return finds;
  }

  std::vector<Individual> refined(std::vector<Individual> finds, const QuasiNewton::Limits& limits) {
    if (!can_polish_) return finds;
    return charged(work_of_a_probe(),
                   [&] { return Polish(evaluator_, state_, std::move(finds), limits).complete(logbook_); });
  }

  [[nodiscard]] QuasiNewton::Limits exploring() const {
    return {.iterations = (100 + 10 * static_cast<int>(n_)) * (1 + round_ / 2), .tolerance = 1e-10};
  }

  /// Quasi-Newton descents from the best of a few random points each, and from points near the answer so far.
  std::vector<Individual> descend(double quota) {
    const auto free = static_cast<double>(evaluator_.continuous_genes().size());
    const double work_per_start = (2 * free + 8) * (30 + 2 * free) * work_of_a_probe();
    // A start keeps its discrete genes, and so is seldom the answer where there are any.
    if (free < n_) quota /= 4;
    const auto count = static_cast<int>(std::clamp(quota / work_per_start, n_ > 100 ? 1.0 : 6.0, double{kMostStarts}));
    std::vector<Individual> candidates;
    if (const auto given = starting_point(problem_, options_); given && round_ == 0) {
      candidates.assign(kCandidatesPerStart, {.genes = encoding_.encode(*given)});
    }
    for (int k = 0; k < count * kCandidatesPerStart; ++k) {
      candidates.push_back({.genes = starts_.anywhere(k / kCandidatesPerStart % 2 == 1)});
    }
    std::vector<Individual> drawn =
        logbook_.member([&] { return Polish(evaluator_, state_, std::move(candidates), {}).complete(logbook_); });
    if (state_.must_stop()) return {};

    std::vector<Individual> chosen;
    std::vector<double> costs;
    for (auto first = drawn.begin(); first != drawn.end(); first += kCandidatesPerStart) {
      chosen.push_back(
          *std::min_element(first, first + kCandidatesPerStart,
                            [](const Individual& a, const Individual& b) { return a.fitness < b.fitness; }));
      costs.push_back(chosen.back().fitness.cost);
    }
    std::sort(costs.begin(), costs.end());
    state_.note_ordinary_cost(costs[costs.size() / 4]);
    const std::size_t independent = chosen.size();
    for (int k = 0; round_ > 0 && k < count; ++k) {
      chosen.push_back({.genes = starts_.near(state_.best().genes)});
    }
    std::vector<Individual> finds = refined(std::move(chosen), exploring());
    finds.resize(independent);
    return finds;
  }

  /// The runs grow longer and more numerous in turn, and their populations with the root of their length.
  std::vector<Individual> evolve_differences(double quota) {
    constexpr std::array kLater{"l-shade", "l-srtde", "jso"};
    const double total = quota / work_of_a_trial();
    const int runs = static_cast<int>(std::clamp(std::sqrt(total / (1500 * n_)), 1.0, double{kMostRunsInABatch}));
    const double evaluations = total / runs;
    const char* algorithm = work_ < kLongSearch ? "jso" : kLater[later_rounds_++ % kLater.size()];
    return evolved({algorithm,
                    in_whole_vectors(0.6 * std::sqrt(evaluations)),
                    runs,
                    static_cast<std::int64_t>(evaluations),
                    {.patience = 60 + 2 * static_cast<int>(n_)},
                    work_of_a_trial()});
  }

  /// Each round doubles the population, and then it starts again from the smallest.
  std::vector<Individual> adapt_covariances(double quota) {
    const int population = 16 << (covariance_rounds_ % 7);
    const double work_per_sample = work_of_a_trial() + 2 * n_ * n_ + 60 * n_ + 500;
    const double expected = population * (60 + 10 * n_) + 20 * n_ * n_;
    const double affordable = quota / (expected * work_per_sample);
    if (affordable < 0.5) return {};
    const population::StopCriteria stop_criteria{.patience = 20 + 30 * static_cast<int>(n_) / population,
                                                 .resolution = covariance_rounds_++ < 2 && can_polish_ ? 1e-7 : 1e-12};
    const auto runs = static_cast<int>(std::clamp(affordable, 1.0, double{kMostRunsInABatch}));
    return evolved({"cma-es", population, runs,
                    static_cast<std::int64_t>(expected * std::max(4.0, 2 * affordable / runs)), stop_criteria,
                    work_per_sample});
  }

  std::vector<Individual> breed(double quota) {
    const double work = work_of_a_trial() + 30 * n_;
    const int population = std::min(64 + 32 * round_, 512);
    const double expected = population * (100 + 20 * n_);
    const auto runs = static_cast<int>(std::clamp(quota / (expected * work), 2.0, double{kMostRunsInABatch}));
    return evolved({"ga",
                    population,
                    runs,
                    static_cast<std::int64_t>(std::max(4 * expected, quota / work / runs)),
                    {.patience = 30 + static_cast<int>(n_)},
                    work});
  }

  [[nodiscard]] int in_whole_vectors(double population) const {
    constexpr double kMostGenes = 1 << 25;
    return 16 * static_cast<int>(std::clamp(std::min(population, kMostGenes / n_) / 16 + 0.5, 2.0, 256.0));
  }

  std::vector<Individual> evolved(Batch batch) {
    Options options = options_;
    options.seed = starts_.seed();
    if (round_ > 0) options.x0.reset();
    batch.population = options_.population.value_or(batch.population);
    std::vector<Individual> finds = charged(
        batch.work_per_evaluation, [&] { return run_batch(problem_, options, batch, device_, state_, logbook_); });
    return refined(std::move(finds), exploring());
  }

  const problem::Problem& problem_;
  const Options& options_;
  runtime::Device& device_;
  problem::Encoding encoding_;
  SearchState state_;
  Logbook logbook_;
  Evaluator evaluator_;
  Starts starts_;
  double n_;
  bool can_polish_;
  std::vector<Family> families_;
  const Family* finder_ = nullptr;  // of the answer so far
  double work_ = 0;
  int round_ = 0;
  int quiet_rounds_ = 0;
  int covariance_rounds_ = 0;
  std::size_t later_rounds_ = 0;
};

}  // namespace

RunResult run_portfolio(const problem::Problem& problem, const Options& options, runtime::Device& device,
                        const Monitor& monitor) {
  return Portfolio(problem, options, device, monitor).solve();
}

}  // namespace cardumen::solver
