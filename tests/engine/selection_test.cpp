#include "fixtures.hpp"
#include "support/files.hpp"

namespace cardumen::test {
namespace {

using ir::Type;

struct Case {
  const char* what;
  std::vector<const char*> objectives;
  std::vector<const char*> constraints;
  solver::Options options;
};

const std::vector<Case>& cases() {
  static const std::vector<Case> kCases{
      {"ties, NaN and a pool of several blocks",
       {"floor(8*x[0]) + 0*log(x[2] - 0.1)", "floor(8 - 8*x[0] + 3*x[1])"},
       {"floor(4*x[3]) >= 1"},
       {.population = 300, .evaluations = 1900}},
      {"an equality and several runs",
       {"x[0] + x[3]", "x[1]^2", "2 - x[0] - x[1]"},
       {"sum(x) == 2"},
       {.population = 21, .generations = 40, .runs = 3, .precision = Type::f32}},
      {"five objectives, one of which is constant",
       {"x[0]", "x[1]*1e9", "x[2] + x[3]", "3 - sum(x[:3]^2)", "0*x[0]"},
       {},
       {.population = 70, .generations = 25}},
      {"infinite costs", {"1/floor(3*x[0])", "x[0] + x[1]"}, {}, {.population = 33, .generations = 12}},
      {"nothing feasible", {"x[0]", "x[1]"}, {"sum(x) >= 5"}, {.population = 9, .generations = 12}},
  };
  return kCases;
}

class Selection : public OnDevice {};

// A GPU chooses survivors in kernels, and a CPU in C++ that shares no code with them.
TEST_P(Selection, OnAGpuIsThatOfTheHost) {
  for (std::size_t turn = 0; const std::string name : {"nsga2", "nsga3", "moead", "rvea", "hype"}) {
    for (std::size_t k = 0; k < cases().size(); ++k) {
      if (k != turn && GetParam().device != "cuda" && !environment("CARDUMEN_THOROUGH")) continue;
      const Case& each = cases()[k];
      SCOPED_TRACE(name + ", " + each.what);
      problem::ProblemSpec statement{.name = "front", .variables = {{"x", {4}, {0, 0, 0, 0}, {1, 1, 1, 1}}}};
      for (const char* formula : each.objectives) statement.objectives.push_back({{formula}});
      for (const char* formula : each.constraints) statement.constraints.push_back({formula});
      const problem::Problem problem = problem::build_problem(statement);
      solver::Options options = each.options;
      options.algorithm = name;
      options.set = cheap_settings(name);
      options.seed = 5;
      const solver::SearchProgram program(problem, options);
      const solver::RunResult expected = run_on(*runtime::open_device("interpreter"), program).back();
      const solver::RunResult found = run_on(*device, program).back();
      EXPECT_EQ(found.fingerprint, expected.fingerprint);
      EXPECT_EQ(found.front->costs.costs, expected.front->costs.costs);
    }
    ++turn;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Selection,
                         testing::Values(Setup{"opencl_gpu", "opencl", {.schedule = codegen::Schedule::gpu}},
                                         Setup{"cuda", "cuda"}),
                         setup_name);

}  // namespace
}  // namespace cardumen::test
