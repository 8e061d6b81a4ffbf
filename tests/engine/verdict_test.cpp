#include "compare/verdict.hpp"

#include <gmock/gmock.h>

#include "support/statistics.hpp"

namespace cardumen::test {
namespace {

using compare::Row;
using testing::HasSubstr;

constexpr int kGenerations = 100;

Row row(const std::string& mode, const std::string& device, double setup, double compute, double spread = 0) {
  const bool is_gpu = device.find(':') != std::string::npos;
  return {.mode = mode,
          .device = {device, "", !is_gpu, is_gpu},
          .seconds_setup = setup,
          .seconds_compute = compute,
          .seconds_per_generation = compute / kGenerations,
          .spread = spread};
}

compare::Verdict against_a_cpu_of_one_second(const Row& other) {
  return compare::judge(
      {row("sequential", "sequential", 0, 50), row("simd", "cpu", 0, 2), row("cpu", "cpu", 0, 1), other}, kGenerations);
}

TEST(Verdict, NamesAGpuThatWinsTheWholeJob) {
  EXPECT_EQ(against_a_cpu_of_one_second(row("cuda", "cuda:0", 0.3, 0.1)).device, "cuda");
  EXPECT_EQ(against_a_cpu_of_one_second(row("cuda", "cuda:1", 0.3, 0.1)).device, "cuda:1");
}

TEST(Verdict, WeighsAgainstTheBestCpuRowAndNotTheSequentialOne) {
  const compare::Verdict verdict = against_a_cpu_of_one_second(row("cuda", "cuda:0", 0, 1.5));
  EXPECT_EQ(verdict.device, "cpu");
  EXPECT_THAT(verdict.reason, testing::Not(HasSubstr("repay")));
}

// 0.01 g = 2 + 0.005 g at g = 400.
TEST(Verdict, CountsSetUpAndSaysWhenItWouldBeRepaid) {
  const compare::Verdict verdict = against_a_cpu_of_one_second(row("cuda", "cuda:0", 2, 0.5));
  EXPECT_EQ(verdict.device, "cpu");
  EXPECT_THAT(verdict.reason, HasSubstr("after about 400 generations"));
}

TEST(Verdict, CountsCopies) {
  Row gpu = row("cuda", "cuda:0", 0, 0.1);
  gpu.seconds_transfer = 2;
  EXPECT_EQ(against_a_cpu_of_one_second(gpu).device, "cpu");
}

TEST(Verdict, IsTooCloseToCallInsideTheNoise) {
  EXPECT_FALSE(against_a_cpu_of_one_second(row("cuda", "cuda:0", 0, 0.85, 0.01)).is_too_close);
  const compare::Verdict noisy = against_a_cpu_of_one_second(row("cuda", "cuda:0", 0, 0.85, 0.2));
  EXPECT_TRUE(noisy.is_too_close);
  EXPECT_EQ(noisy.device, "cpu");
  EXPECT_THAT(noisy.reason, HasSubstr("too close to call"));
}

TEST(Verdict, SaysWhenOpenClIsTheCpu) {
  Row emulated = row("opencl", "opencl:0", 0, 0.1);
  emulated.device.is_cpu = true;
  EXPECT_THAT(against_a_cpu_of_one_second(emulated).reason, HasSubstr("which is the CPU too"));
}

// numpy.percentile([7, 1, 4, 10], [25, 50, 75])
TEST(Quartiles, AreNumPys) {
  const Quartiles found = quartiles_of({7, 1, 4, 10});
  EXPECT_THAT((std::array{found.lower, found.median, found.upper}), testing::ElementsAre(3.25, 5.5, 7.75));
}

}  // namespace
}  // namespace cardumen::test
