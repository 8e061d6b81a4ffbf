#include "algorithms/strategies/strategy.hpp"

#include "algorithms/strategies/cma_constants.hpp"
#include "problem/host_evaluation.hpp"
#include "trace/elementary/elementary.hpp"

namespace cardumen::algorithms {
namespace {

constexpr double kWidestDeviation = 2.0 / 3;

/// A block of four normals goes to genes that lie a quarter of the row apart.
constexpr int kQuarters = 4;

}  // namespace

Option step_size_option(const std::string& share) {
  return {"sigma", "the first step size, in the variables' own units; " + share + " of each one's range unless set",
          std::nullopt, 1e-300, 1e300};
}

int default_samples(int dimension) { return 4 + static_cast<int>(3 * logarithm_of(dimension)); }

std::vector<double> utilities_of(int samples) {
  std::vector<double> utilities = CmaConstants(1, samples).weights;
  for (double& utility : utilities) utility = std::max(utility, 0.0) - 1.0 / samples;
  return utilities;
}

double logarithm_of(double number) {
  return problem::compute([&](ir::Module& /*module*/) { return log(trace::constant(Type::f64, number)); })[0];
}

Strategy::Strategy(Search& search, const Settings& settings, Type real, Noise noise)
    : search(search),
      real(real),
      dimension(search.dimension),
      samples(search.population.capacity()),
      settings_(settings),
      noise_(noise),
      stream_(search.new_stream()),
      scores_(search.scores("sample", samples)),
      ranking_(search.module, samples) {}

Array Strategy::noise_of(Value sample) const {
  const bool is_mirrored = noise_ == Noise::mirrored;
  const Random random = search.random_in(stream_, is_mirrored ? sample >> 1 : sample);
  const int blocks = (dimension - 1) / kQuarters + 1;
  Array z(dimension, [=](Value j) {
    const Value quarter =
        (j >= blocks).to(Type::i32) + (j >= 2 * blocks).to(Type::i32) + (j >= 3 * blocks).to(Type::i32);
    return random.one_of_four_normals(j - quarter * blocks, quarter);
  });
  if (dimension <= population::kLongestStoredSample) {
    const Vector kept = Vector::local("noise", Type::f32, kQuarters * blocks);
    trace::for_each(blocks, [&](Value block) {
      for (int quarter = 0; const Value normal : random.four_normals(block)) {
        kept.put(block + blocks * quarter++, normal);
      }
    });
    z = Array(dimension, [kept](Value j) { return kept[j]; });
  }
  return (is_mirrored ? z * (1 - 2 * (sample & 1)).to(Type::f32) : z).to(real);
}

void Strategy::define(double first_deviation, const std::function<void(Value, Value, Value)>& begin,
                      const std::function<Array(Value, const Array&)>& sample) {
  search.stages.add("begin", When::before, dimension, [&](Value j) {
    Value deviation = trace::constant(Type::f64, first_deviation);
    if (const auto sigma = settings_.find("sigma")) {
      deviation =
          *Parameter(search.module, "first_sigma", Type::f64, *sigma) / search.box.half_width()[j].to(Type::f64);
    }
    begin(j, search.starting_gene(j), bounded(lesser(deviation, 1).to(real)));
  });
  search.sample([&](Value index) { return sample(index, noise_of(index)); },
                [&](const Candidate& self, const Candidate& trial) { scores_.put(self.index, trial.score); });
  ranking_.add_stages(search.stages, When::always, search.size(), [&](Value index) { return scores_[index]; });
}

void Strategy::add_moments(const population::Count& terms, const std::function<Term(Value)>& term,
                           const std::function<void(Value, Value, Value)>& update) {
  const int blocks = (dimension - 1) / kQuarters + 1;
  const Vector firsts = vector("first_moments", kQuarters * blocks);
  const Vector seconds = vector("second_moments", kQuarters * blocks);
  search.stages.add("moments", When::always, blocks, [&](Value block) {
    const Values sums =
        trace::loop(terms(), Values(std::size_t{2} * kQuarters, trace::constant(real, 0)), [&](Value k, Values now) {
          const Term own = term(k);
          for (auto sum = now.begin(); const Value normal : search.random_in(stream_, own.draw).four_normals(block)) {
            const Value z = normal.to(real);
            sum[0] = fma(own.weight, z, sum[0]);
            sum[1] = fma(own.weight_of_square.value_or(own.weight) * z, z, sum[1]);
            sum += 2;
          }
          return now;
        });
    for (std::size_t quarter = 0; quarter < kQuarters; ++quarter) {
      firsts.put(block + quarter * static_cast<std::size_t>(blocks), sums[2 * quarter]);
      seconds.put(block + quarter * static_cast<std::size_t>(blocks), sums[2 * quarter + 1]);
    }
  });
  search.stages.add("update", When::always, dimension, [&](Value j) { update(j, firsts[j], seconds[j]); });
}

Value Strategy::bounded(Value deviation) const {
  const double narrowest = real == Type::f32 ? 1e-30 : 1e-150;
  return clamp(deviation, greater(0.01 * search.population.slack().to(real), narrowest), kWidestDeviation);
}

}  // namespace cardumen::algorithms
