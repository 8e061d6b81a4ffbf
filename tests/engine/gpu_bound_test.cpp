#include "compare/advice/gpu_bound.hpp"

#include "compare/prices.hpp"
#include "fixtures.hpp"

namespace cardumen::test {
namespace {

/// 100 generations of 10 ms, and no set-up.
compare::Row cpu_row() {
  return {.mode = "cpu", .device = {"cpu", ""}, .seconds_compute = 1, .seconds_per_generation = 0.01};
}

compare::CardBound on_a_t4(const compare::GpuDemand& demand) {
  return compare::bound_for(demand, cpu_row(), 100).cards[0];
}

// A T4 has 2,560 cores at 1.59 GHz, of which one in 32 takes doubles, and moves 320 GB/s.
TEST(GpuBound, IsSetByTheScarcestResource) {
  const compare::CardBound doubles = on_a_t4({.double_operations = 80 * 1.59e6, .threads = 1e6, .launches = 1});
  EXPECT_EQ(doubles.limit, "arithmetic");
  EXPECT_NEAR(doubles.per_generation, 10, 0.02);
  EXPECT_NEAR(doubles.whole_job, 5, 0.01);
  EXPECT_NEAR(on_a_t4({.single_operations = 2560 * 1.59e6, .threads = 1e6}).per_generation, 10, 0.02);

  const compare::CardBound few = on_a_t4({.single_operations = 32 * 1.59e6, .threads = 32});
  EXPECT_EQ(few.limit, "threads");
  EXPECT_NEAR(few.per_generation, 10, 1e-9);
  const compare::CardBound large = on_a_t4({.bytes = 3.2e9, .threads = 1e6});
  EXPECT_EQ(large.limit, "memory traffic");
  EXPECT_NEAR(large.per_generation, 1, 0.01);
  EXPECT_EQ(on_a_t4({.bytes = 1e6, .threads = 1e6, .launches = 1}).limit, "launches");
}

TEST(GpuBound, CountsTheOperationsOfTheObjective) {
  auto demand_of = [](const char* formula) {
    const problem::Problem problem =
        problem::build_problem({.name = "counted", .variables = {{"x", {}, {0}, {1}}}, .objectives = {{{formula}}}});
    const solver::Options options{.algorithm = "de", .population = 500, .generations = 10, .seed = 1, .runs = 2};
    return compare::bound_for(problem, {.options = options, .generations = 10, .rows = {cpu_row()}}).value().demand;
  };
  // A product, a root and a sum for each term.
  const compare::GpuDemand fewer = demand_of("sum(sqrt(x * arange(100)))");
  EXPECT_EQ(demand_of("sum(sqrt(x * arange(300)))").double_operations - fewer.double_operations, 3 * 200 * 1000);
  EXPECT_EQ(fewer.bytes, 8 * 1000);
  EXPECT_GE(fewer.threads, 1000);
}

TEST(Prices, SayHowFastAGpuMustBeWhetherOrNotItIsThere) {
  compare::Prices prices;
  prices.read("cpu=0.5,gpu=2");
  const auto absent = prices.break_even({cpu_row()}).at(0);
  EXPECT_EQ(absent.needed_speedup, 4);
  EXPECT_FALSE(absent.measured_speedup);
  const auto present =
      prices.break_even({cpu_row(), {.mode = "cuda", .device = {"cuda:0", "", false, true}, .seconds_compute = 0.125}});
  ASSERT_EQ(present.size(), 1);
  EXPECT_EQ(present[0].device, "cuda");
  EXPECT_EQ(present[0].measured_speedup, 8);
}

}  // namespace
}  // namespace cardumen::test
