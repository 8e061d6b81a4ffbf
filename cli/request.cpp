#include "request.hpp"

#include "problem/builtins.hpp"
#include "problem/file/problem_file.hpp"
#include "support/error.hpp"
#include "support/words.hpp"

namespace cardumen::cli {
namespace {

problem::ProblemFile read_problem(const Request& request) {
  std::error_code unknown;
  const bool is_file = std::filesystem::exists(request.problem, unknown);
  std::vector<std::string> names;
  for (const problem::Builtin& builtin : problem::builtins()) {
    names.push_back(builtin.name);
    if (builtin.name != request.problem || std::filesystem::is_regular_file(request.problem, unknown)) continue;
    if (request.data) throw InputError("--data: the built-in problem {} reads no data", builtin.name);
    if (!request.dimension) return {builtin.statement(problem::kDefaultDimension), {}};
    const std::int64_t dimension =
        blaming("--dimension", [&] { return run::parse_count(*request.dimension, 1, problem::kMostVariables); });
    return {builtin.statement(static_cast<int>(dimension)), {}};
  }
  if (!is_file && request.problem.find_first_of("./") == std::string::npos) {
    throw InputError("there is no such file, and an {}", unknown_word("built-in problem", request.problem, names));
  }
  problem::ProblemFile file = problem::read_problem_file(request.problem);
  if (request.dimension) throw InputError("--dimension is for built-in problems; in a file, give the variable a size");
  if (request.data) file.statement.data = *request.data;
  return file;
}

/// A flag overrules more than its own key: a budget replaces the file's budget, and another algorithm drops its
/// options.
void drop_overruled(const Request& request, run::Options& options) {
  auto is_given = [&](const char* name) { return request.options.contains(name); };
  if (is_given("generations") || is_given("evaluations") || is_given("seconds")) {
    options.generations = options.evaluations = std::nullopt;
    options.seconds.reset();
  }
  if (is_given("algorithm") && options.algorithm && options.algorithm != request.options.at("algorithm").back()) {
    options.set.clear();
  }
}

std::function<problem::Problem(int)> resizer_of(const problem::Statement& statement) {
  const problem::Variable& first = statement.variables.at(0);
  if (statement.variables.size() > 1 || first.shape.size() != 1 || first.is_permutation) return nullptr;
  return [statement](int dimension) {
    problem::Statement resized = statement;
    problem::Variable& variable = resized.variables[0];
    variable.shape = {dimension};
    for (std::vector<double>* bounds : {&variable.lower, &variable.upper}) {
      bounds->resize(static_cast<std::size_t>(dimension), double{bounds->back()});
    }
    return problem::formulate(resized);
  };
}

}  // namespace

run::Options with_flags(const Request& request, run::Options options) {
  drop_overruled(request, options);
  for (const auto& flag : request.options) {
    for (const std::string& value : flag.second) {
      blaming("--" + flag.first, [&] { run::find_option(flag.first).read(options, value); });
    }
  }
  return options;
}

Task prepare(const Request& request) {
  const problem::ProblemFile file = read_problem(request);
  run::Options options;
  for (const problem::Setting& setting : file.settings) {
    const std::string position = setting.name.position();
    const run::OptionRow row = blaming(position, [&] { return run::find_option(setting.name.text); });
    blaming(fmt::format("{}: {}", position, row.name), [&] { row.read(options, setting.value); });
  }
  if (options.report) options.report = std::filesystem::path(request.problem).parent_path() / *options.report;
  options = with_flags(request, options);
  return {problem::formulate(file.statement), options, resizer_of(file.statement)};
}

}  // namespace cardumen::cli
