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

}  // namespace

Task prepare(const Request& request) {
  const problem::ProblemFile file = read_problem(request);
  run::Options options;
  for (const problem::Setting& setting : file.settings) {
    const std::string position = setting.name.position();
    const run::OptionRow row = blaming(position, [&] { return run::find_option(setting.name.text); });
    blaming(fmt::format("{}: {}", position, row.name), [&] { row.read(options, setting.value); });
  }
  drop_overruled(request, options);
  for (const auto& flag : request.options) {
    for (const std::string& value : flag.second) {
      blaming("--" + flag.first, [&] { run::find_option(flag.first).read(options, value); });
    }
  }
  return {problem::formulate(file.statement), options};
}

}  // namespace cardumen::cli
