#include "problem/pareto/nondominated_sort.hpp"

#include <algorithm>
#include <numeric>

namespace cardumen::pareto {
namespace {

/// With no more pairs than this, all are compared.
constexpr std::size_t kFewPairs = 1024;

/// Each cost is replaced by its place in its objective's order, where ties go by the lexicographic order. One point
/// then dominates another exactly when all its places are lower. A point's name is its place in the first objective.
/// Every list is in the order of names.
class Sorter {
 public:
  explicit Sorter(const std::vector<Indices>& orders)
      : size_(orders[0].size()), ranks_(size_), places_(orders.size(), Indices(size_)) {
    Indices names(size_);
    for (int name = 0; const int point : orders[0]) names[at(point)] = name++;
    for (std::size_t k = 1; k < orders.size(); ++k) {
      for (int place = 0; const int point : orders[k]) places_[k][at(names[at(point)])] = place++;
    }
    places_[0] = first_indices(static_cast<int>(size_));
    settle(places_[0], orders.size() - 1);
  }

  /// By name.
  [[nodiscard]] const Indices& ranks() const { return ranks_; }

 private:
  using List = std::span<const int>;

  static std::size_t at(int index) { return static_cast<std::size_t>(index); }

  /// Among themselves, by the objectives up to `last`.
  void settle(List points, std::size_t last) {
    if (points.size() * points.size() <= 2 * kFewPairs) return compare_all(points, points, last);
    if (last == 1) return sweep(points, points);
    const auto [low, high] = split(points, last, middle(points, {}, last));
    settle(low, last);
    push(low, high, last - 1);
    settle(high, last);
  }

  /// From points whose ranks are final to ones that are higher in every objective after `last`.
  void push(List from, List to, std::size_t last) {
    if (from.empty() || to.empty()) return;
    if (last == 1) return sweep(from, to);
    if (from.size() * to.size() <= kFewPairs) return compare_all(from, to, last);
    const int place = middle(from, to, last);
    const auto [low_from, high_from] = split(from, last, place);
    const auto [low_to, high_to] = split(to, last, place);
    push(low_from, low_to, last);
    push(low_from, high_to, last - 1);
    push(high_from, high_to, last);
  }

  [[nodiscard]] int middle(List some, List others, std::size_t objective) const {
    int least = static_cast<int>(size_);
    int most = 0;
    for (const List list : {some, others}) {
      for (const int point : list) {
        least = std::min(least, places_[objective][at(point)]);
        most = std::max(most, places_[objective][at(point)]);
      }
    }
    return least + (most - least) / 2;
  }

  [[nodiscard]] std::pair<Indices, Indices> split(List points, std::size_t objective, int place) const {
    Indices low(points.size());
    Indices high(points.size());
    std::size_t lows = 0;
    for (std::size_t k = 0; k < points.size(); ++k) {
      low[lows] = high[k - lows] = points[k];
      lows += places_[objective][at(points[k])] <= place ? 1 : 0;
    }
    low.resize(lows);
    high.resize(points.size() - lows);
    return {std::move(low), std::move(high)};
  }

  void compare_all(List from, List to, std::size_t last) {
    const std::size_t count = from.size();
    gathered_.resize((last + 2) * count);
    int* pushes = gathered_.data();
    int* kept = pushes + count;
    for (std::size_t j = 0; j < count; ++j) pushes[j] = ranks_[at(from[j])] + 1;
    for (std::size_t k = 1; k <= last; ++k) {
      for (std::size_t j = 0; j < count; ++j) kept[k * count + j] = places_[k][at(from[j])];
    }
    for (std::size_t before = 0; const int point : to) {
      while (before < count && from[before] < point) ++before;
      std::copy_n(pushes, before, kept);
      for (std::size_t k = 1; k <= last; ++k) {
        const int* places = kept + k * count;
        const int own = places_[k][at(point)];
#pragma omp simd
        for (std::size_t j = 0; j < before; ++j) kept[j] &= -static_cast<int>(places[j] < own);
      }
      int rank = ranks_[at(point)];
#pragma omp simd reduction(max : rank)
      for (std::size_t j = 0; j < before; ++j) rank = std::max(rank, kept[j]);
      ranks_[at(point)] = rank;
      if (before < count && from[before] == point) pushes[before] = rank + 1;
    }
  }

  /// By the first two objectives. `lowest_` has for each rank the lowest place of a point with that rank or more, and
  /// so rises with the rank.
  void sweep(List from, List to) {
    const Indices& places = places_[1];
    auto next = from.begin();
    lowest_.clear();
    for (const int point : to) {
      for (; next != from.end() && *next < point; ++next) {
        const int place = places[at(*next)];
        std::size_t end = at(ranks_[at(*next)]) + 1;
        if (lowest_.size() < end) lowest_.resize(end, static_cast<int>(size_));
        for (; end > 0 && lowest_[end - 1] > place; --end) lowest_[end - 1] = place;
      }
      int& rank = ranks_[at(point)];
      if (at(rank) >= lowest_.size() || lowest_[at(rank)] > places[at(point)]) continue;
      rank = static_cast<int>(std::lower_bound(lowest_.begin() + rank, lowest_.end(), places[at(point)]) -
                              lowest_.begin());
    }
  }

  std::size_t size_;
  Indices ranks_;
  std::vector<Indices> places_;
  Indices lowest_;
  Indices gathered_;
};

}  // namespace

NonDominatedSort::NonDominatedSort(const Points& points) : of(static_cast<std::size_t>(points.size())) {
  Indices order = sorted_by(points.column(0));
  auto comes_first = [&](int a, int b) {
    return std::lexicographical_compare(points[a].begin(), points[a].end(), points[b].begin(), points[b].end());
  };
  for (auto first = order.begin(); first != order.end();) {
    const auto end =
        std::find_if(first, order.end(), [&](int point) { return points.at(point, 0) != points.at(*first, 0); });
    if (end - first > 1) std::stable_sort(first, end, comes_first);
    first = end;
  }
  orders.push_back(order);
  for (int k = 1; k < points.objectives; ++k) orders.push_back(sorted_by(points.column(k), order));
  const Sorter sorter(orders);
  for (std::size_t name = 0; name < order.size(); ++name) {
    of[static_cast<std::size_t>(order[name])] = sorter.ranks()[name];
  }
}

Indices NonDominatedSort::front(int rank) const {
  Indices found;
  std::copy_if(orders[0].begin(), orders[0].end(), std::back_inserter(found),
               [&](int point) { return of[static_cast<std::size_t>(point)] == rank; });
  return found;
}

int NonDominatedSort::rank_at(int place) const {
  Indices sizes(of.size());
  for (const int rank : of) ++sizes[static_cast<std::size_t>(rank)];
  int rank = 0;
  while ((place -= sizes[static_cast<std::size_t>(rank)]) > 0) ++rank;
  return rank;
}

Reals NonDominatedSort::crowding_distances(const Points& points) const {
  const Points unit = points.scaled(points.least(), points.greatest());
  const double of_an_end = 2.0 * points.objectives;
  Reals distances(of.size());
  Indices starts(of.size() + 1);
  for (const int rank : of) ++starts[static_cast<std::size_t>(rank) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Indices by_front(of.size());
  for (int k = 0; k < points.objectives; ++k) {
    Indices ends = starts;
    for (const int point : orders[static_cast<std::size_t>(k)]) {
      by_front[static_cast<std::size_t>(ends[static_cast<std::size_t>(of[static_cast<std::size_t>(point)])]++)] = point;
    }
    for (std::size_t rank = 0; rank < of.size() && starts[rank] < starts[rank + 1]; ++rank) {
      const std::span<const int> own(by_front.begin() + starts[rank], by_front.begin() + starts[rank + 1]);
      const double range = std::min(unit.at(own.back(), k), 1.0) - std::max(unit.at(own.front(), k), 0.0);
      for (std::size_t j = 0; range > 0 && j < own.size(); ++j) {
        const bool is_end = j == 0 || j + 1 == own.size();
        distances[static_cast<std::size_t>(own[j])] +=
            is_end ? of_an_end : std::min((unit.at(own[j + 1], k) - unit.at(own[j - 1], k)) / range, 1.0);
      }
    }
  }
  return distances;
}

Points front_of(const Points& points) { return points.subset(NonDominatedSort(points).front()); }

}  // namespace cardumen::pareto
