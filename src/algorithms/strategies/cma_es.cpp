#include <cmath>

#include "algorithms/folded_box.hpp"
#include "algorithms/strategies/cma_constants.hpp"
#include "algorithms/strategies/strategy.hpp"
#include "population/cholesky.hpp"
#include "trace/elementary/elementary.hpp"

namespace cardumen::algorithms {
namespace {

using trace::generation;

/// In the folded box's coordinates. A much wider distribution would see its repeats, which look like noise.
constexpr double kFirstDeviation = 0.5;
constexpr double kLargestDeviation = 2.0 / 3;

/// These keep the state finite however long a run goes on after it has converged.
constexpr double kLeastSigma = 1e-300;
constexpr double kLeastVariance = 1e-200;
constexpr double kLargestVariance = 1e100;

/// The search distribution is mean + sigma * Uᵀz, for the Cholesky factor U of the covariance (Krause, Arbonès
/// and Igel, 2016), all in double. The population's members are only the record of the best samples.
class CmaEs {
 public:
  CmaEs(Search& search, const Settings& settings)
      : search_(search),
        n_(search.dimension),
        samples_(search.population.capacity()),
        constants_(n_, samples_),
        settings_(settings) {}

  void define() {
    population::Stages& stages = search_.stages;
    search_.shake_only_at_the_end();
    search_.step([&](const Candidate& self, Random& random) { return sample(self.index, random); },
                 [&](const Candidate& self, const Candidate& trial) { scores_.put(self.index, trial.score); });
    stages.add("begin", When::first, n_, [&](Value j) { begin(j); });
    ranking_.add_stages(stages, When::later, search_.size(), [&](Value index) { return scores_[index]; });
    stages.add("recombine", When::later, n_, [&](Value j) { recombine(j); });
    stages.add("follow_paths", When::later, [&] { follow_paths(); });
    stages.add("adapt_covariance", When::later, (n_ - 1) / rows_per_band_ + 1,
               [&](Value band) { adapt_covariance(band); });
    stages.add("factorize", When::later, [&] { factorize(); });
  }

 private:
  void begin(Value j) {
    Value deviation = real(kFirstDeviation);
    if (const auto sigma = settings_.find("sigma")) {
      deviation = lesser(*parameter("first_sigma", *sigma) / box_.unit()[j], kLargestDeviation);
    }
    const Value variance = greater(deviation * deviation, kLeastVariance);
    covariance_.put(j, j, variance);
    factor_.put(j, j, sqrt(variance));
    const Array start =
        search_.plan.start ? search_.population.survivor(0).x : search_.population.genes.row(search_.survey.best_row());
    mean_.put(j, box_.coordinates_of(start)[j]);
    trace::when(j == 0, [&] { sigma_.put(0, real(1)); });
  }

  Array sample(Value index, Random& random) {
    normals_.put_row(index, random.normal(n_).to(Type::f64));
    const Array z = normals_.row(index);
    squared_lengths_.put(index, sum(z * z));
    steps_.put_row(index, population::transposed_product(factor_, z));
    return box_.genes_at(fma(sigma_[0], steps_.row(index), mean_.all()));
  }

  void recombine(Value j) {
    const Values means = trace::loop(*parents_, {real(0), real(0)}, [&](Value rank, const Values& sums) {
      const Value chosen = ranking_[rank];
      return Values{fma(weights_[rank], steps_.at(chosen, j), sums[0]),
                    fma(weights_[rank], normals_.at(chosen, j), sums[1])};
    });
    mean_.put(j, fma(sigma_[0], means[0], mean_[j]));
    mean_step_.put(j, means[0]);
    sigma_path_.put(
        j, constants_.faded(search_.module, sigma_path_[j], means[1], "sigma_path", constants_.sigma_path_rate));
  }

  void follow_paths() {
    const Value length = sqrt(sum(sigma_path_.all() * sigma_path_.all())) / constants_.expected_length;
    // The path starts at 0, so it is short of its usual length by a share that fades.
    const double fading = (1 - constants_.sigma_path_rate) * (1 - constants_.sigma_path_rate);
    const Value grown = fma(grown_[0] - 1, *parameter("fading", fading), 1);
    grown_.put(0, grown);
    const Value is_steady = length < sqrt(grown) * (1.4 + 2 / (n_ + 1.0));
    trace::for_each(n_, [&](Value j) {
      path_.put(j, constants_.faded(search_.module, path_[j], select(is_steady, mean_step_[j], 0), "path",
                                    constants_.path_rate));
    });
    const double lost = constants_.rank_one_rate * constants_.path_rate * (2 - constants_.path_rate);
    kept_.put(0, *parameter("kept", 1 - constants_.decay) + select(is_steady, 0, *parameter("lost", lost)));

    // A bad sample is pushed away from by its direction alone, however long it is.
    trace::for_each(search_.population.size(), [&](Value rank) {
      const Value chosen = ranking_[rank];
      const Value weight = weights_[rank] * *parameter("rank_mu_rate", constants_.rank_mu_rate);
      sample_weights_.put(chosen, select(weight < 0, weight * n_ / squared_lengths_[chosen], weight));
    });
    const Value change = (length - 1) * *parameter("sigma_rate", constants_.sigma_path_rate / constants_.sigma_damping);
    const Value widest = sqrt(trace::max_over(n_, [&](Value j) { return covariance_.at(j, j); }));
    // While equalities are relaxed the optimum still moves, and the distribution must stay wide enough to follow it.
    const Value least = greater(0.01 * search_.population.slack().to(Type::f64) / widest, kLeastSigma);
    sigma_.put(0, clamp(sigma_[0] * exp(lesser(change, 1)), least, kLargestDeviation / widest));
    search_.stages.halt_if(sigma_[0] * widest < *parameter("resolution", search_.plan.goals.resolution),
                           population::Halt::converged);
  }

  /// Several rows at once, since each reads every sample.
  void adapt_covariance(Value band) {
    const Value top = band * rows_per_band_;
    Values rows;
    for (int k = 0; k < rows_per_band_; ++k) rows.push_back(k == 0 ? top : lesser(top + k, n_ - 1));
    const Value rank_one_rate = *parameter("rank_one_rate", constants_.rank_one_rate);
    trace::for_each(n_ - top, [&](Value offset) {
      const Value j = top + offset;
      Values entries;
      for (const Value i : rows) {
        entries.push_back(fma(path_[i] * rank_one_rate, path_[j], kept_[0] * covariance_.at(i, j)));
      }
      entries = trace::loop(search_.population.size(), entries, [&](Value sample, Values sums) {
        const Value weighted = sample_weights_[sample] * steps_.at(sample, j);
        for (std::size_t k = 0; k < rows.size(); ++k) sums[k] = fma(steps_.at(sample, rows[k]), weighted, sums[k]);
        return sums;
      });
      for (std::size_t k = 0; k < rows.size(); ++k) {
        const Value least = select(offset == k, kLeastVariance, real(-kLargestVariance));
        trace::when(offset >= k, [&] { covariance_.put(rows[k], j, clamp(entries[k], least, kLargestVariance)); });
      }
    });
  }

  void factorize() {
    const Value waited = waited_[0] + 1;
    const Value is_due =
        waited >= *Parameter(search_.module, "generations_per_factor", Type::i32, constants_.generations_per_factor);
    waited_.put(0, select(is_due, 0, waited));
    trace::when(is_due, [&] { population::factorize(covariance_, factor_); });
  }

  static Value real(double number) { return trace::constant(Type::f64, number); }
  Parameter parameter(const std::string& name, double number) { return {search_.module, name, Type::f64, number}; }
  Vector vector(const char* name, int size) { return {search_.module, name, Type::f64, size}; }
  Matrix matrix(const char* name, int rows) { return {search_.module, name, Type::f64, rows, n_}; }

  Search& search_;
  int n_;
  int rows_per_band_ = n_ >= population::kLargeMatrix ? 4 : 1;
  int samples_;
  CmaConstants constants_;
  const Settings& settings_;
  FoldedBox box_{search_.module, search_.encoding};
  Vector weights_ = Vector::constant(search_.module, "weights", Type::f64, constants_.weights);
  Parameter parents_{search_.module, "parents", Type::i32, static_cast<double>(constants_.parents)};

  Vector mean_ = vector("mean", n_);
  Vector sigma_ = vector("sigma", 1);
  Matrix covariance_ = matrix("covariance", n_);  // its upper triangle
  Matrix factor_ = matrix("factor", n_);
  Vector path_ = vector("path", n_);
  Vector sigma_path_ = vector("sigma_path", n_);
  Vector grown_ = vector("grown", 1);
  Vector waited_{search_.module, "waited", Type::i32, 1};

  // Of one generation.
  Matrix normals_ = matrix("normals", samples_);
  Matrix steps_ = matrix("steps", samples_);
  Vector squared_lengths_ = vector("squared_lengths", samples_);
  population::Scores scores_ = search_.scores("sample", samples_);
  population::Ranking ranking_{search_.module, samples_};
  Vector sample_weights_ = vector("sample_weights", samples_);
  Vector mean_step_ = vector("mean_step", n_);
  Vector kept_ = vector("kept", 1);
};

}  // namespace

Algorithm cma_es() {
  return {
      .name = "cma-es",
      .summary = "covariance matrix adaptation, with active updates",
      .paper = "Hansen (2016); Krause, Arbonès and Igel (2016)",
      .options = {step_size_option("a quarter")},
      .default_population = default_samples,
      .least_population = 4,
      .define = [](Search& search, const Settings& settings) { CmaEs(search, settings).define(); },
  };
}

}  // namespace cardumen::algorithms
