#include "algorithms/population/parallel_pool.hpp"

#include "algorithms/population/prefix_sum.hpp"

namespace cardumen::population {
namespace {

using trace::generation;
using trace::Values;

Value word_of(std::uint64_t bits) { return Value(trace::builder().constant(Type::u64, bits)); }
Value word_from(Value index) { return index.to(Type::u32).to(Type::u64); }

}  // namespace

ParallelPool::ParallelPool(ir::Module& module, const Selection& selection)
    : module(module),
      stages(module, selection.stop_flag),
      objectives(selection.objectives),
      capacity(2 * selection.slots),
      selection_(selection),
      slots_(module, "seats", Type::i32, selection.slots),
      capacity_(module, "capacity", Type::i32, capacity),
      last_generation_(module, "last_generation", Type::i32, selection.last_generation),
      last_count_(module, "last_count", Type::i32, selection.last_count),
      paced_generations_(module, "paced_generations", Type::f64, selection.paced_generations),
      seed_(trace::Parameter::of_bits(module, "seed", Type::u64, selection.seed)),
      outcomes_(module, "pooled", Type::f64, capacity, 1 + objectives),
      rows_(vector("pooled_rows", Type::i32)),
      is_taken_(vector("is_taken", Type::i32)),
      counts_(module, "counts", Type::i32, 2),
      epsilon_(module, "forgiven", Type::f64, 1),
      costs_(vector("sorted_costs", Type::f64, objectives)),
      places_(vector("places", Type::i32)),
      order_(module, capacity) {
  stages.add("gather", When::always, capacity, [&](Value index) { gather(index); });
  if (selection.is_relaxed) add_epsilon();
  order_.add_sort(
      stages, When::always, [&] { return size(); },
      [&](Value index) {
        Values keys{violation(index)};
        for (int k = 1; k <= objectives; ++k) keys.push_back(select(keys[0] == 0, outcomes_.at(index, k), 0));
        return keys;
      });
  stages.add("place", When::always, capacity, [&](Value place) {
    trace::when(place < size(), [&] {
      const Value index = order_[place];
      places_.put(index, place);
      for (int k = 0; k < objectives; ++k) costs_.put(k * *capacity_ + place, outcomes_.at(index, k + 1));
      const Value is_feasible = violation(index) == 0;
      const Value is_last = (place + 1 == size()) | (violation(order_[lesser(place + 1, size() - 1)]) > 0);
      trace::when(select(is_feasible, is_last, place == 0),
                  [&] { counts_.put(kFeasible, select(is_feasible, place + 1, 0)); });
    });
  });
}

void ParallelPool::gather(Value index) const {
  const Value members = selection_.notes[int{Selection::kMembers}].to(Type::i32);
  const Value is_member = index < members;
  const Value own = lesser(select(is_member, index, index - members), *slots_ - 1);
  const Value tried = selection_.trials.at(own, 0).to(Type::f64);
  for (int column = 0; column <= objectives; ++column) {
    const Value fresh = select(tried == HUGE_VAL, tried, selection_.trials.at(own, column).to(Type::f64));
    outcomes_.put(index, column, select(is_member, selection_.members.at(own, column), fresh));
  }
  const Value selected = selection_.rows[((generation() + 1) & 1) * *slots_ + own];
  rows_.put(index, select(is_member, selected, selection_.trial_rows[own]));
  is_taken_.put(index, Index(0));
  trace::when(index == 0, [&] { counts_.put(kMembers, members); });
}

/// As `Selection::epsilon_at`.
void ParallelPool::add_epsilon() {
  const Ranking by_violation(module, capacity);
  by_violation.add_sort(
      stages, When::always, [&] { return select(generation() == 0, size(), 0); },
      [&](Value index) { return Values{outcomes_.at(index, 0)}; });
  stages.add("forgive", When::always, [&] {
    const int place = Selection::kFirstViolation;
    trace::when(generation() == 0,
                [&] { selection_.notes.put(place, outcomes_.at(by_violation[(size() - 1) / 4], 0)); });
    const Value first = selection_.notes[place];
    const Value halvings = (Selection::kEpsilonHalvings * progress() / Selection::kRelaxedShare).to(Type::i32);
    const Value share = bitcast(word_from(1023 - halvings) << 52);
    epsilon_.put(0, select((progress() >= Selection::kRelaxedShare) | (first == HUGE_VAL), 0, first * share));
  });
}

Value ParallelPool::size() const {
  return members() + select(generation() == *last_generation_, *last_count_, *slots_);
}

Value ParallelPool::progress() const { return lesser(generation().to(Type::f64) / *paced_generations_, 1); }

Value ParallelPool::violation(Value index) const {
  const Value exact = outcomes_.at(index, 0);
  return selection_.is_relaxed ? select(exact <= epsilon_[0], 0, exact) : exact;
}

Value ParallelPool::uniform(Value number) const {
  auto mixed = [](Value word) { return SplitMix64::mixed(word, word_of); };
  const Value start = mixed(mixed(*seed_ + word_from(trace::run_number())) + word_from(generation()));
  const Value bits = mixed(start + word_from(number + 1) * word_of(SplitMix64::kStep)) >> 11;
  auto real_of = [](Value word) { return word.to(Type::u32).to(Type::i32).to(Type::f64); };
  return real_of(bits >> 26) * 0x1p-27 + real_of(bits & 0x3FF'FFFF) * 0x1p-53;
}

ParallelPool::Range ParallelPool::add_range(const std::function<Value(Value)>& counts) {
  const Range range{{module, "least", Type::f64, objectives}, {module, "greatest", Type::f64, objectives}};
  stages.add("range", When::always, objectives, [&](Value k) {
    const Values ends = trace::reduce({ir::Op::min, ir::Op::max}, {greater(feasible(), 1), capacity}, [&](Value place) {
      const Value own = cost(place, k);
      const Value is_in = counts ? (abs(own) < HUGE_VAL) & counts(place) : abs(own) < HUGE_VAL;
      return Values{select(is_in, own, HUGE_VAL), select(is_in, own, -HUGE_VAL)};
    });
    range.least.put(k, select(ends[0] < HUGE_VAL, ends[0], 0));
    range.greatest.put(k, select(ends[0] < HUGE_VAL, ends[1], 0));
  });
  return range;
}

void ParallelPool::for_each_feasible(const std::string& name, const std::function<void(Value)>& body) {
  stages.add(name, When::always, capacity, [&](Value place) { trace::when(place < feasible(), [&] { body(place); }); });
}

Value ParallelPool::scaled(Value cost, Value low, Value high) {
  const Value half_range = select(high / 2 > low / 2, high / 2 - low / 2, 0.5);
  return clamp((cost / 2 - low / 2) / half_range, -pareto::kFarthest, pareto::kFarthest);
}

runtime::Launches ParallelPool::slot(const Chosen& chosen) {
  stages.add("seat", When::always, selection_.slots, [&](Value slot) {
    const Value count = chosen.count();
    const Value turns = (slot.to(Type::f64) / count.to(Type::f64)).to(Type::i32);
    const Value index = chosen.index(slot - turns * count);
    selection_.rows.put((generation() & 1) * *slots_ + slot, rows_[index]);
    trace::when(slot < count, [&] {
      for (int column = 0; column <= objectives; ++column) {
        selection_.members.put(slot, column, outcomes_.at(index, column));
      }
      // Two slots may have one point, and then both store this.
      is_taken_.put(rows_[index], Index(1));
    });
    trace::when(slot == 0, [&] { selection_.notes.put(int{Selection::kMembers}, count.to(Type::f64)); });
  });
  auto is_free = [&](Value row) { return is_taken_[row] == 0; };
  const PrefixSum free(
      stages, When::always, capacity, [&] { return *capacity_; }, is_free);
  stages.add("free_rows", When::always, capacity, [&](Value row) {
    const Value slot = free.before(row);
    trace::when(is_free(row) & (slot < *slots_), [&] { selection_.trial_rows.put(slot, row); });
  });
  return stages.later;
}

}  // namespace cardumen::population
