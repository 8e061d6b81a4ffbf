#include "solver/stopping_rule.hpp"

#include <gtest/gtest.h>

namespace cardumen::test {
namespace {

using solver::reason_to_end;
using solver::Stop;

TEST(StoppingRule, EndsSoonWhereEveryStartAgrees) {
  EXPECT_EQ(reason_to_end({{24, 24}, 0, 1e8, true}), Stop::converged);
}

TEST(StoppingRule, TakesNoAgreementOnAPlateauForEvidence) {
  EXPECT_EQ(reason_to_end({{48, 48}, 1, 5e9, false}), std::nullopt);
  EXPECT_EQ(reason_to_end({{48, 48}, 2, 5e9, false}), Stop::converged);
}

TEST(StoppingRule, GoesOnWhileRoundsStillFindBetter) {
  EXPECT_EQ(reason_to_end({{500, 20}, 0, 5e10, true}), std::nullopt);
  EXPECT_EQ(reason_to_end({{500, 20}, 1, 5e10, true}), Stop::converged);
}

TEST(StoppingRule, WantsMoreStartsWhereFewAgree) {
  EXPECT_EQ(reason_to_end({{21, 3}, 2, 5e9, true}), std::nullopt);
  EXPECT_EQ(reason_to_end({{21, 3}, 2, 2e10, true}), Stop::converged);
}

TEST(StoppingRule, DoesNotCallASearchThatRanOutOfWorkConverged) {
  EXPECT_EQ(reason_to_end({{500, 1}, 0, 2e11, true}), Stop::evaluations);
}

}  // namespace
}  // namespace cardumen::test
