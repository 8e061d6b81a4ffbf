#include <gmock/gmock.h>

#include "compare/advice/study.hpp"
#include "compare/cpu_energy.hpp"
#include "support/files.hpp"

namespace cardumen::test {
namespace {

using compare::Configuration;

/// Populations of 10, 100 and so on, each with these seconds for a generation, and 100 generations.
compare::Series series_of(const std::vector<double>& seconds, double setup) {
  compare::Series series{};
  for (int population = 1; const double each : seconds) {
    series.samples.push_back(
        {population *= 10,
         {.mode = "", .seconds_setup = setup, .seconds_compute = 100 * each, .seconds_per_generation = each}});
  }
  return series;
}

// Per generation the lead goes from 1/10 to 10 between 10 and 1,000, and so is 1 at 100. With set-up, the totals are
// 10 against 40 at 1,000, and 100 against 40 at 10,000: 1,000 * 10^(ln 4 / ln 10) = 4,000.
TEST(BreakEven, LiesWhereTheCurvesCross) {
  const auto found = break_even(series_of({1e-3, 1e-2, 1e-1, 1}, 0), series_of({1e-2, 1e-2, 1e-2, 1e-2, 1}, 39));
  EXPECT_EQ(found->per_generation, 100);
  EXPECT_EQ(found->whole_job, 4000);
  EXPECT_EQ(found->largest, 10'000);
}

TEST(BreakEven, IsNotALeadThatIsLostAgain) {
  EXPECT_EQ(break_even(series_of({2, 2, 2}, 0), series_of({3, 1, 3}, 0))->per_generation, std::nullopt);
}

Configuration entrant_of(const std::string& device, const std::vector<double>& costs, std::int64_t evaluations,
                         double found_after) {
  Configuration configuration{"a plan", {device, "", device == "cpu", device != "cpu"}, {.seconds = 1}};
  for (const double cost : costs) configuration.seed_results.push_back({{1, evaluations, 1, {0, cost}}, found_after});
  return configuration;
}

compare::Recommendation choice_among(const std::vector<Configuration>& configurations) {
  return compare::recommend({"a problem"}, configurations);
}

TEST(Recommendation, NamesAGpuThatBuysABetterAnswer) {
  const auto found =
      choice_among({entrant_of("cpu", {5, 6, 7, 8, 9}, 100, 0.9), entrant_of("cuda:0", {1, 2, 3, 4, 9}, 5000, 0.9)});
  EXPECT_EQ(found.verdict.device, "cuda");
  EXPECT_FALSE(found.more_buys_nothing);
}

TEST(Recommendation, StaysOnTheCpuInsideTheSpreadOfTheSeeds) {
  const auto found =
      choice_among({entrant_of("cpu", {1, 2, 3.5, 8, 9}, 100, 0.9), entrant_of("cuda:0", {1, 2, 3, 4, 9}, 5000, 0.9)});
  EXPECT_EQ(found.verdict.device, "cpu");
  EXPECT_TRUE(found.verdict.is_too_close);
  EXPECT_FALSE(found.more_buys_nothing);
}

TEST(Recommendation, TakesTheSoonerOfEqualAnswers) {
  const auto found = choice_among(
      {entrant_of("cpu", {2}, 100, 0.4), entrant_of("cpu", {2 + 1e-9}, 100, 0.1), entrant_of("cpu", {3}, 100, 0.01)});
  EXPECT_EQ(found.configuration, 1);
}

TEST(Recommendation, SaysThatMoreBoughtNothingOnlyWhereEnoughSeedsAgreedEarly) {
  EXPECT_TRUE(choice_among({entrant_of("cpu", {2, 2, 2}, 100, 0.1)}).more_buys_nothing);
  for (const auto& [configuration, words] : {std::pair{entrant_of("cpu", {2, 2}, 100, 0.1), "too few seeds"},
                                             {entrant_of("cpu", {2, 2, 3}, 100, 0.1), "stalled at different values"},
                                             {entrant_of("cpu", {2, 2, 2}, 100, 0.6), "3 of 3 seeds still improved"}}) {
    // Another search that makes more evaluations and does worse shows nothing about this one.
    const auto found = choice_among({configuration, entrant_of("cpu", {9, 9, 9}, 5000, 0.1)});
    EXPECT_FALSE(found.more_buys_nothing);
    EXPECT_THAT(found.verdict.reason, testing::HasSubstr(words));
  }
}

TEST(Recommendation, WeighsADevicesEvaluationsByTheSameSearchOnBoth) {
  for (const auto& [costs, words] : {std::pair{std::vector<double>{5, 6, 7}, "none of 3 seeds ended better"},
                                     {{1, 2, 3}, "3 of 3 seeds ended better for it"},
                                     {{4, 6, 8}, "cannot tell whether that pays"}}) {
    const auto found = choice_among({entrant_of("cpu", {5, 6, 7}, 100, 0.9), entrant_of("cuda:0", costs, 5000, 0.9)});
    EXPECT_THAT(found.verdict.reason,
                testing::AllOf(testing::HasSubstr("50 times the evaluations"), testing::HasSubstr(words)));
  }
}

TEST(Recommendation, PutsAFeasibleAnswerFirst) {
  Configuration broken = entrant_of("cpu", {-100}, 100, 0.1);
  broken.seed_results[0].end.best.violation = 1;
  EXPECT_EQ(choice_among({broken, entrant_of("cuda:0", {7}, 100, 0.9)}).configuration, 1);
}

TEST(CpuEnergy, AddsThePackagesAloneAndSurvivesAWrap) {
  const TemporaryFolder folder;
  auto set = [&](const char* zone, const char* name, const char* microjoules) {
    std::filesystem::create_directory(folder.path() / zone);
    write_bytes(folder.path() / zone / "name", name);
    write_bytes(folder.path() / zone / "energy_uj", microjoules);
    write_bytes(folder.path() / zone / "max_energy_range_uj", "100000000\n");
  };
  EXPECT_EQ(compare::CpuEnergy(folder.path()).joules(), std::nullopt);
  auto set_all = [&](const char* first, const char* second) {
    set("intel-rapl:0", "package-0\n", first);
    set("intel-rapl:1", "package-1\n", second);
    set("intel-rapl:0:0", "core\n", first);
    set("intel-rapl-mmio:0", "package-0\n", first);
  };
  set_all("1000000\n", "99000000\n");
  const compare::CpuEnergy energy(folder.path());
  set_all("4000000\n", "1000000\n");
  EXPECT_EQ(energy.joules(), 3 + 2);
  std::filesystem::remove(folder.path() / "intel-rapl:1" / "energy_uj");
  EXPECT_EQ(energy.joules(), std::nullopt);
}

}  // namespace
}  // namespace cardumen::test
