#include <rapidcheck.h>

#include <numeric>
#include <random>

#include "fixtures.hpp"
#include "ir/passes.hpp"
#include "population/cholesky.hpp"
#include "population/prefix_sum.hpp"

namespace cardumen::test {
namespace {

using namespace population;
using trace::Matrix;
using trace::Parameter;
using trace::Vector;

class WholePopulation : public OnDevice {
 protected:
  std::unique_ptr<device::Executable> launch(const Stages& stages) {
    auto executable = device->load(std::make_shared<ir::Module>(ir::simplify(stages.module())), {});
    executable->run(stages.first, 0, 1);
    return executable;
  }

  /// Few values, so that many tie.
  std::vector<double> digits(int count) {
    std::vector<double> numbers(static_cast<std::size_t>(count));
    for (double& number : numbers) number = static_cast<double>(generator_() % 10);
    return numbers;
  }

 private:
  std::mt19937 generator_{1};
};

TEST_P(WholePopulation, RanksBestsAndCountsAsTheStandardLibraryDoes) {
  for (const int size : {1, 5, 256, 257, 700, 1025, 2100}) {
    const std::vector<double> costs = digits(size);
    const std::vector<double> violations = digits(size);
    ir::Module module;
    Stages stages(module);
    const Parameter count(module, "count", Type::i32, size);
    const Vector cost = Vector::constant(module, "cost", Type::f64, costs);
    const Vector violation = Vector::constant(module, "violation", Type::f64, violations);
    const ScoreAt score_at = [&](Value index) { return Score{cost[index], violation[index]}; };
    const int capacity = size + size / 2;
    const Ranking ranking(module, capacity);
    const Best best(module, "best", capacity);
    const Matrix found(module, "found", Type::i32, size, 3);
    ranking.add_stages(
        stages, When::first, [&] { return *count; }, score_at);
    stages.add("leaders", When::first, chunks_of(size),
               [&](Value chunk) { best.find_leader(chunk, *count, score_at); });
    const PrefixSum cheap(
        stages, When::first, capacity, [&] { return *count; }, [&](Value index) { return cost[index] < 3; });
    stages.add("report", When::first, size, [&](Value item) {
      found.put(item, 0, ranking[item]);
      found.put(item, 1, best.among_leaders(*count, score_at));
      found.put(item, 2, cheap.before(item));
    });

    std::vector<std::size_t> order(costs.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      return std::pair(violations[a], costs[a]) < std::pair(violations[b], costs[b]);
    });
    std::vector<double> expected;
    double cheap_so_far = 0;
    for (std::size_t k = 0; k < order.size(); cheap_so_far += costs[k++] < 3 ? 1 : 0) {
      expected.insert(expected.end(), {static_cast<double>(order[k]), static_cast<double>(order[0]), cheap_so_far});
    }
    ASSERT_EQ(launch(stages)->read_numbers(found.id(), 0, expected.size()), expected) << size;
  }
}

TEST_P(WholePopulation, CholeskyRecoversAKnownFactor) {
  constexpr std::size_t kSize = 37;
  std::vector<double> known = digits(kSize * kSize);
  for (std::size_t i = 0; i < kSize; ++i) {
    std::fill_n(&known[i * kSize], i, 0);
    known[i * kSize + i] = 16;  // a power of two, so that every step is exact
  }
  std::vector<double> product(known.size());
  for (std::size_t entry = 0; entry < product.size(); ++entry) {
    for (std::size_t k = 0; k < kSize; ++k) {
      product[entry] += known[k * kSize + entry / kSize] * known[k * kSize + entry % kSize];
    }
  }
  ir::Module module;
  Stages stages(module);
  const Vector given = Vector::constant(module, "given", Type::f64, product);
  const Matrix symmetric(module, "symmetric", Type::f64, kSize, kSize);
  const Matrix factor(module, "factor", Type::f64, kSize, kSize);
  stages.add("fill", When::first, kSize,
             [&](Value i) { symmetric.put_row(i, Array(kSize, [&](Value j) { return given[i * kSize + j]; })); });
  stages.add("factorize", When::first, [&] { factorize(symmetric, factor); });
  EXPECT_EQ(launch(stages)->read_numbers(factor.id(), 0, known.size()), known);
}

INSTANTIATE_TEST_SUITE_P(Each, WholePopulation, testing::ValuesIn(all_setups()), setup_name);

TEST(Timetable, SpendsAnyBudgetExactly) {
  setenv("RC_PARAMS", "seed=1 max_success=300", 1);
  EXPECT_TRUE(rc::check([] {
    const int last_size = *rc::gen::inRange(1, 40);
    const int first_size = last_size + *rc::gen::inRange(0, 200);
    const Budget budget{.evaluations = *rc::gen::inRange(1, 50'000)};
    const Timetable timetable(first_size, last_size, budget, budget);
    std::int64_t spent = timetable.last_count();
    for (int generation = 0; generation < timetable.last_generation(); ++generation) {
      RC_ASSERT(timetable.size_at(generation + 1) <= timetable.size_at(generation));
      spent += timetable.size_at(generation);
    }
    RC_ASSERT(timetable.last_count() >= 1 && timetable.size_at(timetable.last_generation()) >= last_size);
    RC_ASSERT(spent == *budget.evaluations && timetable.evaluations_through(timetable.last_generation()) == spent);
  }));
}

// Equation 10 of Tanabe and Fukunaga (2014).
TEST(Timetable, ShrinksInProportionToTheEvaluations) {
  const Budget budget{.evaluations = 100'000};
  const Timetable timetable(180, 4, budget, budget);
  for (int generation = 0; generation < timetable.last_generation(); ++generation) {
    const double planned = 180 + (4 - 180) * static_cast<double>(timetable.evaluations_through(generation)) / 100'000;
    ASSERT_NEAR(timetable.size_at(generation + 1), planned, 0.5) << generation;
  }
}

}  // namespace
}  // namespace cardumen::test
