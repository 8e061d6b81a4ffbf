#include "compiler/trace/ode/ode.hpp"

#include <gtest/gtest.h>

#include <random>

#include "compiler/trace/array_functions.hpp"
#include "compiler/trace/elementary/elementary.hpp"
#include "problem/host_evaluation.hpp"

namespace cardumen::test {
namespace {

using ir::Type;
using trace::Array;
using trace::OdeMethod;
using trace::OdeOptions;
using trace::Value;
using trace::Values;
using Numbers = std::vector<double>;

struct Solved {
  Numbers path;  // by states, and then by times
  double steps;
};

Solved solved(const trace::Rates& rates, const Numbers& initial, const Numbers& times, const OdeOptions& options = {}) {
  const auto size = static_cast<int>(initial.size());
  Numbers path = problem::compute_rows(initial, size, Type::f64, [&](ir::Module& /*module*/, const Array& x) {
    Values start;
    for (int k = 0; k < size; ++k) start.push_back(x[k]);
    const auto found = trace::integrate({rates, start, problem::constant_array("times", Type::f64, times)}, options);
    return trace::concatenate({found.path.all(), found.steps.to(Type::f64)});
  });
  const double steps = path.back();
  path.pop_back();
  return {path, steps};
}

void expect_end(const trace::Rates& rates, const Numbers& initial, double end, const Numbers& expected) {
  for (const double rtol : {1e-5, 1e-8}) {
    const Solved found = solved(rates, initial, {0, end}, {.rtol = rtol});
    for (std::size_t k = 0; k < expected.size(); ++k) {
      EXPECT_NEAR(found.path[2 * k + 1], expected[k], 10 * rtol * std::abs(expected[k])) << k << " at " << rtol;
    }
    EXPECT_LT(found.steps, 8000);
  }
}

// These four references are from Mazzia and Magherini, Test Set for Initial Value Problem Solvers, release 2.4.

TEST(Ode, Robertson) {
  auto rates = [](Value /*t*/, const Values& y) {
    const Value first = -0.04 * y[0] + 1e4 * y[1] * y[2];
    const Value third = 3e7 * y[1] * y[1];
    return Values{first, -first - third, third};
  };
  const Solved found = solved(rates, {1, 0, 0}, {0, 1e11}, {.atol = {1e-20}});
  EXPECT_NEAR(found.path[1], 0.2083340149701255e-7, 2e-15);
  EXPECT_NEAR(found.path[3], 0.8333360770334713e-13, 8e-20);
  EXPECT_NEAR(found.path[5], 0.9999999791665050, 1e-8);
  EXPECT_NEAR(solved(rates, {1, 0, 0}, {0, 1e11}).path[1], 0.2083340149701255e-7, 2e-13);
}

TEST(Ode, Hires) {
  auto rates = [](Value /*t*/, const Values& y) {
    const Value binding = 280 * y[5] * y[7];
    return Values{-1.71 * y[0] + 0.43 * y[1] + 8.32 * y[2] + 0.0007,
                  1.71 * y[0] - 8.75 * y[1],
                  -10.03 * y[2] + 0.43 * y[3] + 0.035 * y[4],
                  8.32 * y[1] + 1.71 * y[2] - 1.12 * y[3],
                  -1.745 * y[4] + 0.43 * y[5] + 0.43 * y[6],
                  -binding + 0.69 * y[3] + 1.71 * y[4] - 0.43 * y[5] + 0.69 * y[6],
                  binding - 1.81 * y[6],
                  1.81 * y[6] - binding};
  };
  expect_end(rates, {1, 0, 0, 0, 0, 0, 0, 0.0057}, 321.8122,
             {0.7371312573325668e-3, 0.1442485726316185e-3, 0.5888729740967575e-4, 0.1175651343283149e-2,
              0.2386356198831331e-2, 0.6238968252742796e-2, 0.2849998395185769e-2, 0.2850001604814231e-2});
}

TEST(Ode, Oregonator) {
  auto rates = [](Value /*t*/, const Values& y) {
    return Values{77.27 * (y[1] + y[0] * (1 - 8.375e-6 * y[0] - y[1])), (y[2] - (1 + y[0]) * y[1]) / 77.27,
                  0.161 * (y[0] - y[2])};
  };
  expect_end(rates, {1, 2, 3}, 360, {0.1000814870318523e1, 0.1228178521549917e4, 0.1320554942846706e3});
}

TEST(Ode, VanDerPolAtAMillion) {
  auto rates = [](Value /*t*/, const Values& y) { return Values{y[1], ((1 - y[0] * y[0]) * y[1] - y[0]) * 1e6}; };
  expect_end(rates, {2, 0}, 2, {0.1706167732170483e1, -0.8928097010247975});
}

TEST(Ode, EachMethodHasOrderFive) {
  // It is solved by exp(sin t). The second loops over its stages, and the third over its states too.
  auto rates = [](Value t, Values y) {
    for (Value& each : y) each = each * cos(t) + (each * each - exp(2 * sin(t))) * 0.5;
    return y;
  };
  for (const OdeMethod method : {OdeMethod::dormand_prince, OdeMethod::rosenbrock}) {
    for (const Numbers& initial : {Numbers(1, 1), Numbers(9, 1), Numbers(20, 1)}) {
      auto error_with = [&](double span) {
        const OdeOptions options{.method = method, .rtol = 1e9, .max_step = span, .first_step = span};
        return std::abs(solved(rates, initial, {0, 1}, options).path[1] - std::exp(std::sin(1)));
      };
      EXPECT_NEAR(std::log2(error_with(1.0 / 32) / error_with(1.0 / 64)), 5, 0.4);
    }
  }
}

TEST(Ode, TheTimesBetweenStepsAreAccurateForwardsAndBackwards) {
  auto rates = [](Value /*t*/, const Values& y) { return Values{y[1], -y[0]}; };
  for (const double spacing : {0.01, -0.01}) {
    Numbers times;
    for (int k = 0; k < 1000; ++k) times.push_back(k * spacing);
    const Solved found = solved(rates, {0, 1}, times);
    for (std::size_t k = 0; k < times.size(); ++k) ASSERT_NEAR(found.path[k], std::sin(times[k]), 1e-7) << k;
    EXPECT_LT(found.steps, 300);
  }
}

TEST(Ode, AStateOfAnySizeHasTheSameRelativeAccuracy) {
  for (const double size : {1e-30, 1e-12, 1.0, 1e20}) {
    auto rates = [&](Value /*t*/, const Values& y) {
      return Values{-0.01 * y[0], 9 * y[2], -9 * (y[1] - size * y[3]), y[0].like(0)};
    };
    EXPECT_NEAR(solved(rates, {1, 0, 0, 1}, {0, 5}).path[3] / size, 1 - std::cos(45), 1e-6) << size;
  }
}

TEST(Ode, AChainOfStatesThatStartAtZeroIsErlangs) {
  auto rates = [](Value /*t*/, const Values& y) {
    Values slopes{-y[0]};
    for (std::size_t k = 1; k < y.size(); ++k) slopes.push_back(y[k - 1] - y[k]);
    return slopes;
  };
  Numbers initial(11);
  initial[0] = 1;
  EXPECT_NEAR(solved(rates, initial, {0, 2}).path.back() / (1024 * std::exp(-2) / 3628800), 1, 1e-6);
}

TEST(Ode, ACoupledStiffSystemIsSolvedWithItsFactorsUnrolledOrNot) {
  // Random sparse couplings pull each state towards (i + 1) cos t, on which it starts.
  std::mt19937 random(1);
  for (const std::size_t size : {7, 40}) {
    std::vector<std::size_t> partners;
    Numbers initial;
    for (std::size_t k = 0; k < 3 * size; ++k) partners.push_back(random() % size);
    while (initial.size() < size) initial.push_back(1 + static_cast<double>(initial.size()));
    auto rates = [&](Value t, const Values& y) {
      Values slopes;
      auto lag = [&](std::size_t i) { return 1e6 * (initial[i] * cos(t) - y[i]); };
      for (std::size_t i = 0; i < size; ++i) {
        const Value pull = 3.1 * lag(i) + lag(partners[3 * i]) - lag(partners[3 * i + 1]) + lag(partners[3 * i + 2]);
        slopes.push_back(pull - initial[i] * sin(t));
      }
      return slopes;
    };
    const Solved found = solved(rates, initial, {0, 3});
    for (std::size_t i = 0; i < size; ++i) EXPECT_NEAR(found.path[2 * i + 1] / initial[i], std::cos(3), 1e-7) << i;
    EXPECT_LT(found.steps, 300);
  }
}

TEST(Ode, APulseBetweenTwoTimesIsNotMissed) {
  auto rates = [](Value t, const Values& y) {
    return Values{select((t * t > 70.2 * 70.2) & (t * t < 70.8 * 70.8), y[0].like(5), 0)};
  };
  Numbers times;
  for (int k = 0; k <= 10; ++k) times.push_back(10 * k);
  EXPECT_NEAR(solved(rates, {0}, times).path.back(), 3, 1e-5);
}

TEST(Ode, APulseOfAnyShortnessIsFoundFromItsComparisons) {
  auto rates = [](Value t, const Values& y) {
    return Values{select((t >= 70) & (2 * t - 140 < 1e-3), y[0].like(1), 0)};
  };
  const Solved found = solved(rates, {0}, {0, 1000});
  EXPECT_NEAR(found.path.back(), 5e-4, 1e-11);
}

TEST(Ode, ABlowUpFailsSoonAndKeepsWhatCameBefore) {
  const Solved found = solved([](Value /*t*/, const Values& y) { return Values{y[0] * y[0]}; }, {1}, {0, 0.5, 2, 3});
  EXPECT_NEAR(found.path[1], 2, 1e-7);
  EXPECT_TRUE(std::isnan(found.path[2]) && std::isnan(found.path[3]));
  EXPECT_LT(found.steps, 1000);
}

}  // namespace
}  // namespace cardumen::test
