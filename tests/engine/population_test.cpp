#include <rapidcheck.h>

#include <numeric>
#include <random>

#include "algorithms/population/cholesky.hpp"
#include "algorithms/population/prefix_sum.hpp"
#include "compiler/ir/passes.hpp"
#include "fixtures.hpp"

namespace cardumen::test {
namespace {

using namespace population;
using trace::Matrix;
using trace::Parameter;
using trace::Vector;

class WholePopulation : public OnDevice {
 protected:
  std::unique_ptr<runtime::Executable> launch(const Stages& stages) {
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
    if (GetParam().name == "opencl_gpu" && size != 5 && size != 700) {
      continue;  // each size is another schedule to compile
    }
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
  // In one piece, and in panels of which the last is short.
  for (const std::size_t size : {37, 70}) {
    std::vector<double> known = digits(static_cast<int>(size * size));
    for (std::size_t i = 0; i < size; ++i) {
      std::fill_n(&known[i * size], i, 0);
      known[i * size + i] = 16;  // a power of two, so that every step is exact
    }
    std::vector<double> product(known.size());
    for (std::size_t entry = 0; entry < product.size(); ++entry) {
      for (std::size_t k = 0; k < size; ++k) {
        product[entry] += known[k * size + entry / size] * known[k * size + entry % size];
      }
    }
    const auto n = static_cast<int>(size);
    ir::Module module;
    Stages stages(module);
    const Vector given = Vector::constant(module, "given", Type::f64, product);
    const Matrix symmetric(module, "symmetric", Type::f64, n, n);
    const Matrix factor(module, "factor", Type::f64, n, n);
    stages.add("fill", When::first, n,
               [&](Value i) { symmetric.put_row(i, Array(n, [&](Value j) { return given[i * n + j]; })); });
    add_factorization(
        stages, When::first, [] { return trace::generation() == 0; }, symmetric, factor);
    const auto executable = launch(stages);
    executable->run(stages.first, 0, 1);  // the old factor must not matter
    EXPECT_EQ(executable->read_numbers(factor.id(), 0, known.size()), known) << size;
  }
}

TEST_P(WholePopulation, OuterProductsOfManyVectorsAddUpInChunks) {
  constexpr int kCount = 600;
  constexpr int kSize = 50;
  const std::vector<double> numbers = digits(kCount * kSize);
  ir::Module module;
  Stages stages(module);
  const Vector given = Vector::constant(module, "given", Type::f64, numbers);
  const Matrix vectors(module, "vectors", Type::f64, kCount, kSize);
  const Matrix sums(module, "sums", Type::f64, kSize, kSize);
  stages.add("fill", When::first, kCount,
             [&](Value k) { vectors.put_row(k, Array(kSize, [&](Value j) { return given[k * kSize + j]; })); });
  const OuterProducts products(
      stages, When::first, vectors, kCount + 300, [] { return Index(kCount); },
      [](Value k) {
        return Tile::Term{k, k.to(Type::f64)};
      });
  stages.add("add_up", When::first, Tile::bands_in(kSize), [&](Value band) {
    Tile::for_each(kSize, band * kTileRows, [&](const Tile& tile) {
      tile.store(products.added_to(trace::Values(kTileRows, trace::constant(Type::f64, 0)), tile),
                 [&](Value i, Value sum) { sums.put(i, tile.column, sum); });
    });
  });
  std::vector<double> expected(std::size_t{kSize} * kSize);
  for (std::size_t entry = 0; entry < expected.size(); ++entry) {
    for (std::size_t k = 0; k < kCount && entry % kSize >= entry / kSize; ++k) {
      expected[entry] +=
          static_cast<double>(k) * numbers[k * kSize + entry / kSize] * numbers[k * kSize + entry % kSize];
    }
  }
  EXPECT_EQ(launch(stages)->read_numbers(sums.id(), 0, expected.size()), expected);
}

INSTANTIATE_TEST_SUITE_P(Each, WholePopulation, testing::ValuesIn(all_setups()), setup_name);

TEST(PopulationSchedule, SpendsAnyBudgetExactly) {
  setenv("RC_PARAMS", "seed=1 max_success=300", 1);
  EXPECT_TRUE(rc::check([] {
    const int last_size = *rc::gen::inRange(1, 40);
    const int first_size = last_size + *rc::gen::inRange(0, 200);
    const Budget budget{.evaluations = *rc::gen::inRange(1, 50'000)};
    const PopulationSchedule schedule(first_size, last_size, budget, budget);
    std::int64_t spent = schedule.last_count();
    for (int generation = 0; generation < schedule.last_generation(); ++generation) {
      RC_ASSERT(schedule.size_at(generation + 1) <= schedule.size_at(generation));
      spent += schedule.size_at(generation);
    }
    RC_ASSERT(schedule.last_count() >= 1 && schedule.size_at(schedule.last_generation()) >= last_size);
    RC_ASSERT(spent == *budget.evaluations && schedule.evaluations_through(schedule.last_generation()) == spent);
  }));
}

// Equation 10 of Tanabe and Fukunaga (2014).
TEST(PopulationSchedule, ShrinksInProportionToTheEvaluations) {
  const Budget budget{.evaluations = 100'000};
  const PopulationSchedule schedule(180, 4, budget, budget);
  for (int generation = 0; generation < schedule.last_generation(); ++generation) {
    const double planned = 180 + (4 - 180) * static_cast<double>(schedule.evaluations_through(generation)) / 100'000;
    ASSERT_NEAR(schedule.size_at(generation + 1), planned, 0.5) << generation;
  }
}

}  // namespace
}  // namespace cardumen::test
