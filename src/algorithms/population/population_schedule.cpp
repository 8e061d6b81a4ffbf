#include "algorithms/population/population_schedule.hpp"

#include <algorithm>
#include <cmath>

namespace cardumen::population {
namespace {

/// A population that shrinks with the evaluations spends as many at each size, and so longer at the small ones.
double mean_size(int first_size, int last_size) {
  double generations = 0;
  for (int size = last_size; size <= first_size; ++size) generations += 1.0 / size;
  return first_size == last_size ? first_size : (first_size - last_size + 1) / generations;
}

}  // namespace

PopulationSchedule::PopulationSchedule(int first_size, int last_size, const Budget& budget, const Budget& pace)
    : first_size_(first_size) {
  paced_evaluations_ =
      mean_size(first_size, last_size) * static_cast<double>(pace.generations.value_or(kMostGenerations) + 1);
  if (pace.evaluations) paced_evaluations_ = std::min(paced_evaluations_, static_cast<double>(*pace.evaluations));

  double generation = 0;
  double spent = first_size;
  for (int size = first_size; size > last_size; --size) {
    const double due = paced_evaluations_ * (first_size - size + 0.5) / (first_size - last_size);
    const double more = std::clamp(std::ceil((due - spent) / size), 0.0, kMostGenerations - generation);
    generation += more;
    spent += more * size;
    removal_times_.push_back(generation);
  }

  last_generation_ = static_cast<int>(budget.generations.value_or(kMostGenerations));
  if (budget.evaluations) last_generation_ = std::min(last_generation_, last_generation_within(*budget.evaluations));
  const std::int64_t excess =
      budget.evaluations ? std::max<std::int64_t>(slots_through(last_generation_) - *budget.evaluations, 0) : 0;
  last_count_ = size_at(last_generation_) - static_cast<int>(excess);
}

int PopulationSchedule::size_at(int generation) const {
  return first_size_ - static_cast<int>(std::lower_bound(removal_times_.begin(), removal_times_.end(), generation) -
                                        removal_times_.begin());
}

std::int64_t PopulationSchedule::slots_through(int generation) const {
  std::int64_t slots = (first_size_ - std::ssize(removal_times_)) * (generation + std::int64_t{1});
  for (const double last : removal_times_) slots += std::min(static_cast<int>(last), generation) + std::int64_t{1};
  return slots;
}

std::int64_t PopulationSchedule::evaluations_through(int generation) const {
  return slots_through(generation) - (generation == last_generation_ ? size_at(generation) - last_count_ : 0);
}

int PopulationSchedule::last_generation_within(std::int64_t evaluations) const {
  int low = 0;
  for (int high = kMostGenerations; low < high;) {
    const int middle = low + (high - low) / 2;
    if (slots_through(middle) >= evaluations) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace cardumen::population
