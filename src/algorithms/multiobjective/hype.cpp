#include <cmath>

#include "algorithms/multiobjective/variation.hpp"

namespace cardumen::algorithms {
namespace {

constexpr double kReference = 1.2;

/// A sample that more points dominate adds next to nothing to any of them.
constexpr std::size_t kMostDominators = 12;

/// A large front loses several points between two estimates.
constexpr int kMostEstimates = 64;

/// A sample's share is a whole number of these, so that the shares add up exactly in any order.
constexpr double kUnitsPerShare = 0x1p28;

/// For random places below the reference, the points that dominate each.
std::vector<Indices> dominators_of_samples(const Points& unit, int samples, SplitMix64& generator) {
  std::vector<Indices> all;
  Reals sample(static_cast<std::size_t>(unit.objectives));
  Indices found;
  for (int k = 0; k < samples; ++k) {
    for (double& cost : sample) cost = kReference * generator.uniform();
    found.clear();
    for (int point = 0; point < unit.size() && unit.at(point, 0) <= sample[0] && found.size() <= kMostDominators;
         ++point) {
      bool dominates = true;
      for (std::size_t j = 1; j < sample.size(); ++j) dominates &= unit[point][j] <= sample[j];
      if (dominates) found.push_back(point);
    }
    if (!found.empty() && found.size() <= kMostDominators) all.push_back(found);
  }
  return all;
}

/// The volume that is expected to be lost with each point, if `leaving` of the `left` go.
Reals expected_losses(const std::vector<Indices>& dominators, std::size_t points, int left, int leaving) {
  Reals shares{0, 1};
  for (int i = 1; i < std::min<int>(leaving, kMostDominators); ++i) {
    shares.push_back(shares.back() * (leaving - i) / (left - i) * i / (i + 1));
  }
  shares.resize(kMostDominators + 1);
  for (double& share : shares) share = std::floor(share * kUnitsPerShare);
  Reals losses(points);
  for (const Indices& each : dominators) {
    for (const int point : each) losses[static_cast<std::size_t>(point)] += shares[each.size()];
  }
  return losses;
}

/// Whole fronts while they fit. The next one loses the points with the least expected loss, a few at a time; where the
/// samples cannot tell, the most crowded.
Indices most_voluminous(const Points& costs, int count, Pool& pool, int samples) {
  const pareto::NonDominatedSort ranks(costs);
  const Indices front = ranks.front(ranks.rank_at(count));
  const Points last = costs.subset(front);
  std::vector<Indices> dominators =
      dominators_of_samples(last.scaled(last.least(), last.greatest()), samples, pool.generator);
  const Reals distances = ranks.crowding_distances(costs);
  Reals roominess;
  for (const int point : front) roominess.push_back(distances[static_cast<std::size_t>(point)]);

  const int rank = ranks.of[static_cast<std::size_t>(front[0])];
  int leaving =
      static_cast<int>(std::count_if(ranks.of.begin(), ranks.of.end(), [&](int each) { return each <= rank; })) - count;
  const int at_once = leaving / kMostEstimates + 1;
  Reals lateness(ranks.of.size());
  for (Indices left = pareto::sorted_by(roominess); leaving > 0; leaving -= at_once) {
    const Indices order =
        pareto::sorted_by(expected_losses(dominators, front.size(), static_cast<int>(left.size()), leaving), left);
    for (const int point : std::span(order).first(static_cast<std::size_t>(std::min(at_once, leaving)))) {
      lateness[static_cast<std::size_t>(front[static_cast<std::size_t>(point)])] = 1;
    }
    auto has_left = [&](int point) {
      return lateness[static_cast<std::size_t>(front[static_cast<std::size_t>(point)])] > 0;
    };
    std::erase_if(left, has_left);
    for (Indices& each : dominators) std::erase_if(each, has_left);
  }
  for (std::size_t k = 0; k < lateness.size(); ++k) lateness[k] = lateness[k] > 0 ? 1 : -distances[k];
  return best_by_rank(ranks, lateness, count);
}

/// `most_voluminous`, for a GPU. A point of the last front is named by its position there. A launch's argument counts
/// the estimates.
class ParallelRemoval {
 public:
  ParallelRemoval(ParallelPool& pool, int samples) : pool_(pool), samples_(samples) {
    const ParallelPool::Range range = pool.add_range([&](Value place) { return ranks_[place] == last_rank(); });
    pool.for_each_feasible("scale", [&](Value place) {
      has_left_.put(place, Index(0));
      trace::when(place < front_size(), [&] {
        const Values unit = scaled_point(
            pool, place_of(place), [&](Value k) { return range.least[k]; }, [&](Value k) { return range.greatest[k]; });
        for (int k = 0; k < m_; ++k) units_.put(place * m_ + k, unit[static_cast<std::size_t>(k)]);
      });
    });
    runtime::Launches estimate{add("weigh_samples", samples, [&](Value sample) { weigh(sample); }),
                               add("losses", pool.capacity, [&](Value point) { add_up_loss(point); })};
    const runtime::Launches sort = order_.add_sort(
        pool.stages, When::on_request, [&] { return sorted_[0]; },
        [&](Value point) {
          return Values{has_left_[place_of(point)], losses_[point], crowding_.distances[place_of(point)]};
        });
    runtime::Launch remove = add("remove", pool.capacity / kMostEstimates + 1, [&](Value position) {
      trace::when(position < lesser(at_once(), leaving()),
                  [&] { has_left_.put(place_of(order_[position]), Index(1)); });
    });
    for (int number = 0; number < std::min(kMostEstimates, pool.capacity / 2); ++number) {
      estimate[0].argument = estimate[1].argument = remove.argument = number;
      for (const runtime::Launches& launches : {estimate, sort, {remove}}) {
        for (const runtime::Launch& launch : launches) pool.stages.append(launch, When::always);
      }
    }
  }

  Chosen best() {
    return best_by_rank(pool_, ranks_,
                        [&](Value place) { return select(has_left_[place] > 0, 1, -crowding_.distances[place]); });
  }

 private:
  [[nodiscard]] Value count() const { return lesser(pool_.feasible(), pool_.slots()); }
  [[nodiscard]] Value last_rank() const { return ranks_[crowding_.by_rank(greater(count() - 1, 0))]; }
  [[nodiscard]] Value place_of(Value point) const { return crowding_.by_rank(crowding_.starts[last_rank()] + point); }
  [[nodiscard]] Value front_size() const {
    return lesser(crowding_.ends[last_rank()] - crowding_.starts[last_rank()], pool_.feasible());
  }
  [[nodiscard]] Value excess() const { return select(pool_.feasible() > 0, crowding_.ends[last_rank()] - count(), 0); }
  [[nodiscard]] Value at_once() const { return excess() / kMostEstimates + 1; }
  [[nodiscard]] Value gone() const { return trace::launch_argument() * at_once(); }
  [[nodiscard]] Value leaving() const { return excess() - gone(); }

  runtime::Launch add(const std::string& name, int items, const population::Stages::Body& body) {
    return pool_.stages.add(name, When::on_request, items, body);
  }

  [[nodiscard]] Value dominates(Value point, const trace::Term& sample) const {
    Value all = trace::constant(Type::boolean, 1);
    for (int k = 0; k < m_; ++k) all = all & (units_[point * m_ + k] <= sample(Index(k)));
    return all;
  }

  void weigh(Value sample) const {
    trace::when(sample == 0, [&] { sorted_.put(0, select(leaving() > 0, front_size(), 0)); });
    trace::when(leaving() > 0, [&] {
      auto cost = [&](Value k) { return kReference * pool_.uniform(sample * m_ + k); };
      for (int k = 0; k < m_; ++k) drawn_.put(k * *sample_count_ + sample, cost(Index(k)));
      const Values counts = trace::loop(front_size(), {Index(0), Index(0)}, [&](Value point, const Values& now) {
        const Value one = dominates(point, cost).to(Type::i32);
        return Values{now[0] + one, now[1] + one * (1 - has_left_[place_of(point)])};
      });
      const Value is_weighed = (counts[0] <= kMostDominators) & (counts[1] > 0) & (counts[1] <= leaving());
      const Value steps = select(is_weighed, counts[1] - 1, 0);
      const Value share = trace::loop(steps, is_weighed.to(Type::f64), [&](Value step, Value so_far) {
        auto real = [](Value index) { return index.to(Type::f64); };
        const Value i = step + 1;
        return so_far * real(leaving() - i) / real(front_size() - gone() - i) * real(i) / real(i + 1);
      });
      shares_.put(sample, floor(share * kUnitsPerShare));
    });
  }

  void add_up_loss(Value point) const {
    trace::when((leaving() > 0) & (point < front_size()), [&] {
      losses_.put(point, trace::sum_over(*sample_count_, [&](Value sample) {
                    return select(dominates(point, [&](Value k) { return drawn_[k * *sample_count_ + sample]; }),
                                  shares_[sample], 0);
                  }));
    });
  }

  ParallelPool& pool_;
  int samples_;
  int m_ = pool_.objectives;
  Parameter sample_count_{pool_.module, "samples", Type::i32, static_cast<double>(samples_)};
  Vector ranks_ = add_ranks(pool_);
  Crowding crowding_{pool_, ranks_};
  Vector has_left_ = pool_.vector("has_left", Type::i32);  // by place
  Vector units_ = pool_.vector("units", Type::f64, m_);
  Vector losses_ = pool_.vector("losses", Type::f64);
  Vector drawn_{pool_.module, "drawn", Type::f64, std::int64_t{samples_} * m_};
  Vector shares_{pool_.module, "shares", Type::f64, samples_};
  Vector sorted_{pool_.module, "to_sort", Type::i32, 1};
  population::Ranking order_{pool_.module, pool_.capacity};
};

void define_hype(Search& search, const Settings& settings) {
  breed(search, settings, tournament(search));
  const auto samples = static_cast<int>(settings.number("samples"));
  search.selector = {feasible_first([=](const Points& costs, int count, Pool& pool) {
                       return most_voluminous(costs, count, pool, samples);
                     }),
                     [=](ParallelPool& pool) { return ParallelRemoval(pool, samples).best(); }};
}

}  // namespace

Algorithm hype() {
  return for_several_objectives({.name = "hype",
                                 .summary = "selection by hypervolume, which random samples estimate",
                                 .paper = "Bader and Zitzler (2011)",
                                 .options = {{"samples", "M, the samples of one generation", 10'000, 100, 1e7}},
                                 .define = define_hype},
                                20);
}

}  // namespace cardumen::algorithms
