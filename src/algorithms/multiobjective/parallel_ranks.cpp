#include "algorithms/multiobjective/parallel_ranks.hpp"

namespace cardumen::algorithms {
namespace {

using population::kChunk;

/// One more than the highest rank among the first `count` points of a block that dominate a later one; or 0.
Value rank_after(const ParallelPool& pool, const trace::Term& rank_in_block, Value first, Value count, Value later) {
  return trace::loop(count, Index(0), [&](Value k, Value rank) {
    return greater(rank, select(covers(pool, first + k, later), rank_in_block(k) + 1, 0));
  });
}

/// The ranks rise until nothing changes, which takes as many passes as the block has fronts.
void settle_block(const ParallelPool& pool, const Vector& ranks, Value first) {
  const Value count = lesser(pool.feasible() - first, kChunk);
  const Vector now = Vector::local("ranks_now", Type::i32, kChunk);
  trace::for_each(count, [&](Value k) { ranks.put(first + k, select(first == 0, 0, ranks[first + k])); });
  trace::loop(count, Values{}, [&](Value /*pass*/, const Values& /*none*/) {
    trace::for_each(count, [&](Value k) { now.put(k, ranks[first + k]); });
    const Value rise = trace::max_over(count, [&](Value k) {
      const Value rank = greater(now[k], rank_after(
                                             pool, [&](Value j) { return now[j]; }, first, k, first + k));
      ranks.put(first + k, rank);
      return rank - now[k];
    });
    return Values{rise == 0};
  });
}

}  // namespace

Value covers(const ParallelPool& pool, Value place, Value later) {
  Value all = pool.cost(place, 1) <= pool.cost(later, 1);
  for (int k = 2; k < pool.objectives; ++k) all = all & (pool.cost(place, k) <= pool.cost(later, k));
  return all;
}

Vector add_ranks(ParallelPool& pool) {
  const Vector ranks = pool.vector("ranks", Type::i32);
  // A launch's argument is the first place of its block.
  runtime::Launch settle =
      pool.stages.add("settle_ranks", When::on_request, [&] { settle_block(pool, ranks, trace::launch_argument()); });
  runtime::Launch raise = pool.stages.add("raise_ranks", When::on_request, pool.capacity, [&](Value place) {
    const Value first = trace::launch_argument();
    trace::when(place < pool.feasible(), [&] {
      const Value rank = trace::max_over(
          kChunk, [&](Value k) { return select(covers(pool, first + k, place), ranks[first + k] + 1, 0); });
      ranks.put(place, select(first == 0, rank, greater(rank, ranks[place])));
    });
  });
  for (int first = 0; first < pool.capacity; first += kChunk) {
    settle.argument = raise.argument = first;
    raise.first = first + kChunk;
    raise.count = pool.capacity - raise.first;
    pool.stages.append(settle, When::always);
    if (raise.count > 0) pool.stages.append(raise, When::always);
  }
  return ranks;
}

Crowding::Crowding(ParallelPool& pool, const Vector& ranks)
    : objectives(pool.objectives),
      order(pool.module, pool.capacity * objectives),
      starts(pool.vector("front_starts", Type::i32)),
      ends(pool.vector("front_ends", Type::i32)),
      distances(pool.vector("distances", Type::f64)) {
  const ParallelPool::Range range = pool.add_range();
  // One sort serves all the objectives: each gets a stretch of the order, with its fronts in the same positions.
  const population::Count pairs = [&] { return pool.feasible() * objectives; };
  order.add_sort(pool.stages, When::always, pairs, [&](Value pair) {
    const Value place = pair / objectives;
    const Value k = pair - place * objectives;
    return Values{k, ranks[place], pool.cost(place, k)};
  });
  const Vector positions = pool.vector("positions", Type::i32, objectives);
  pool.stages.add("find_fronts", When::always, pool.capacity * objectives, [&](Value position) {
    trace::when(position < pairs(), [&] { positions.put(order[position], position); });
    trace::when(position < pool.feasible(), [&] {
      const Value last = pool.feasible() - 1;
      const Value rank = ranks[by_rank(position)];
      trace::when((position == 0) | (ranks[by_rank(greater(position - 1, 0))] != rank),
                  [&] { starts.put(rank, position); });
      trace::when((position == last) | (ranks[by_rank(lesser(position + 1, last))] != rank),
                  [&] { ends.put(rank, position + 1); });
    });
  });
  pool.for_each_feasible("crowding", [&](Value place) {
    distances.put(place, trace::loop(objectives, trace::constant(Type::f64, 0), [&](Value k, Value total) {
                    auto unit = [&](Value position) {
                      return ParallelPool::scaled(pool.cost(by_rank(position), k), range.least[k], range.greatest[k]);
                    };
                    const Value first = k * pool.feasible() + starts[ranks[place]];
                    const Value last = k * pool.feasible() + ends[ranks[place]] - 1;
                    const Value own = positions[place * objectives + k];
                    const Value width = lesser(unit(last), 1) - greater(unit(first), 0);
                    const Value gap = lesser((unit(lesser(own + 1, last)) - unit(greater(own - 1, first))) / width, 1);
                    return select(width > 0, total + select((own == first) | (own == last), 2.0 * objectives, gap),
                                  total);
                  }));
  });
}

population::Ranking add_sort(ParallelPool& pool, const std::function<Values(Value)>& keys) {
  population::Ranking order(pool.module, pool.capacity);
  order.add_sort(
      pool.stages, When::always, [&] { return pool.size(); },
      [&](Value index) {
        Values all{pool.violation(index)};
        for (const Value key : keys(pool.place_of(index))) all.push_back(select(all[0] == 0, key, 0));
        return all;
      });
  return order;
}

Chosen best_by_rank(ParallelPool& pool, const Vector& ranks, const ByPlace& tie_breaker) {
  const population::Ranking order = add_sort(pool, [&](Value place) {
    return Values{ranks[place], tie_breaker(place)};
  });
  return {[&pool] { return lesser(pool.size(), pool.slots()); }, [order](Value slot) { return order[slot]; }};
}

std::pair<Value, Value> least_of(Value count, const trace::Term& value, const trace::Term& name_of) {
  const Value least = trace::min_over(count, value);
  return {least, trace::min_over(count, [&](Value k) {
            return select(value(k) == least, name_of(k), std::numeric_limits<int>::max());
          })};
}

Values ConstantPoints::operator[](Value point) const {
  Values costs;
  for (int k = 0; k < objectives_; ++k) costs.push_back(costs_[point * objectives_ + k]);
  return costs;
}

Value ConstantPoints::nearest_to(const Values& point) const {
  return least_of(*size_, [&](Value direction) { return -dot(point, (*this)[direction]); }).second;
}

Value dot(const Values& a, const Values& b) {
  Value total = a[0].like(0);
  for (std::size_t k = 0; k < a.size(); ++k) total = total + a[k] * b[k];
  return total;
}

Values scaled_point(const ParallelPool& pool, Value place, const trace::Term& low, const trace::Term& high) {
  Values unit;
  for (int k = 0; k < pool.objectives; ++k) {
    unit.push_back(ParallelPool::scaled(pool.cost(place, k), low(Index(k)), high(Index(k))));
  }
  return unit;
}

Value ideal_of(const ParallelPool& pool, const ParallelPool::Range& range, Value objective) {
  return select(pool.has_memory(), lesser(pool.memory(objective), range.least[objective]), range.least[objective]);
}

}  // namespace cardumen::algorithms
