#include "algorithms/hall_of_fame.hpp"

#include <limits>

namespace cardumen::algorithms {

using population::Score;
using trace::generation;

HallOfFame::HallOfFame(const Search& search)
    : population_(search.population),
      half_(search.module, "hall_size", Type::i32, population_.capacity()),
      scores_(search.scores("hall", 2 * std::int64_t{population_.capacity()})),
      ranking_(search.module, 2 * population_.capacity()) {}

Array HallOfFame::genes(Value rank) const {
  return population_.genes.row(population_.spare_row(place(generation() + 1, rank)));
}

void HallOfFame::add_stages(Search& search, const std::function<Value(Value)>& is_new) const {
  // The candidates are the survivors, and then the hall as it was. Those that may not enter rank last.
  const population::Scores candidates = search.scores("candidate", 2 * std::int64_t{population_.capacity()});
  search.stages.add("nominate", When::always, population_.capacity(), [&](Value index) {
    trace::when(index < population_.size(), [&] {
      const Value infinity = trace::constant(search.real, std::numeric_limits<double>::infinity());
      const Value is_first = generation() == 0;
      const Candidate survivor = population_.survivor(index);
      const Score old = scores_[place(generation() + 1, index)];
      candidates.put(index, select(is_first | is_new(index), survivor.score, Score{infinity, infinity}));
      candidates.put(index + population_.size(),
                     select(is_first, Score{infinity, infinity}, population_.candidate(index, index, old).score));
    });
  });
  ranking_.add_stages(
      search.stages, When::always, [&] { return 2 * population_.size(); },
      [&](Value index) { return candidates[index]; });
  search.stages.add("admit", When::always, population_.capacity(), [&](Value rank) {
    const Value size = population_.size();
    trace::when(rank < size, [&] {
      const Value candidate = ranking_[rank];
      const Value is_survivor = candidate < size;
      const Candidate survivor = population_.survivor(lesser(candidate, size - 1));
      const Value old_place = place(generation() + 1, greater(candidate - size, 0));
      scores_.put(place(generation(), rank), select(is_survivor, survivor.exact(), scores_[old_place]));
      const Value row = select(is_survivor, survivor.row, population_.spare_row(old_place));
      population_.genes.put_row(population_.spare_row(place(generation(), rank)), population_.genes.row(row));
    });
  });
}

}  // namespace cardumen::algorithms
