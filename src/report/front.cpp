#include "report/front.hpp"

#include "problem/parts.hpp"
#include "support/messages.hpp"

namespace cardumen::report {
namespace {

Cells column_names(const problem::Problem& problem) {
  Cells names;
  for (int k = 0; k < problem.objectives(); ++k) names.push_back(objective_name(problem, k));
  for (const problem::Variable& variable : problem.variables) {
    for (std::size_t k = 0; k < variable.lower.size(); ++k) names.push_back(variable.label(k));
  }
  return names;
}

std::vector<double> numbers_of(const problem::Problem& problem, const solver::Front& front, int point) {
  std::vector<double> numbers = problem.values_of(front.costs[point]);
  for (const double number : problem::flattened(front.points[static_cast<std::size_t>(point)])) {
    numbers.push_back(number);
  }
  return numbers;
}

/// A spreadsheet takes some first characters for the start of a formula, and an apostrophe for the start of text.
std::string csv_text(const std::string& text) {
  const bool looks_active = text.find_first_of("=+-@\t\r ") == 0;
  if (!looks_active && text.find_first_of(",;\"\n\r\t") == std::string::npos) return text;
  std::string quoted = looks_active ? "\"'" : "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::string objective_name(const problem::Problem& problem, int objective) {
  if (!problem.has_several_objectives()) return "value";
  const std::string& text = problem.goals[static_cast<std::size_t>(objective)].text;
  auto is_of_a_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter >= 0x80; };
  auto has_this_name = [&](const problem::Variable& variable) { return variable.name == text; };
  const bool is_own_name = !text.empty() && std::all_of(text.begin(), text.end(), is_of_a_name) &&
                           std::none_of(problem.variables.begin(), problem.variables.end(), has_this_name);
  return is_own_name ? text : fmt::format("objective {}", objective + 1);
}

std::string front_headline(const solver::FrontSummary& front_summary) {
  return fmt::format("A front of {}, with a hypervolume of {}{:.6g} from ({:.4g}){}",
                     counted(front_summary.front.costs.size(), "point"),
                     front_summary.hypervolume.is_exact ? "" : "about ", front_summary.hypervolume.value,
                     fmt::join(front_summary.reference, ", "),
                     front_summary.igd ? fmt::format(" and an IGD of {:.4g}", *front_summary.igd) : "");
}

Table front_table(const problem::Problem& problem, const solver::Front& front, int most_rows) {
  constexpr int kMostVariables = 6;
  const auto columns = static_cast<std::size_t>(problem.objectives() + std::min(problem.dimension(), kMostVariables));
  Table table{{column_names(problem)}, std::string(columns, '>')};
  table.rows[0].resize(columns);
  for (std::string& name : table.rows[0]) name = printable(name);
  const int size = front.costs.size();
  const int rows = std::min(size, most_rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::vector<double> numbers =
        numbers_of(problem, front, static_cast<int>(row * (size - 1) / std::max(rows - 1, 1)));
    table.rows.emplace_back();
    for (const double number : std::span(numbers).first(columns)) {
      table.rows.back().push_back(fmt::format("{:.6g}", number));
    }
  }
  return table;
}

std::string csv_header(const problem::Problem& problem, const Cells& others) {
  Cells names = column_names(problem);
  names.insert(names.begin() + problem.objectives(), others.begin(), others.end());
  // A variable keeps its name, and a column of Cardumen's own gives way.
  const auto variables = names.begin() + problem.objectives() + std::ssize(others);
  for (auto own = names.begin(); own != variables; ++own) {
    while (std::find(variables, names.end(), *own) != names.end()) *own += '_';
  }
  for (std::string& name : names) name = csv_text(name);
  return fmt::format("{}\n", fmt::join(names, ","));
}

std::string front_csv(const problem::Problem& problem, const solver::Front& front) {
  std::string text = csv_header(problem);
  for (int point = 0; point < front.costs.size(); ++point) {
    text += fmt::format("{}\n", fmt::join(numbers_of(problem, front, point), ","));
  }
  return text;
}

}  // namespace cardumen::report
