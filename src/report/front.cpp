#include "report/front.hpp"

#include "problem/columns.hpp"
#include "support/messages.hpp"

namespace cardumen::report {
namespace {

std::vector<double> numbers_of(const problem::Problem& problem, const solver::Front& front, int point) {
  std::vector<double> numbers = problem.values_of(front.costs[point]);
  std::ranges::copy(front.points[point], std::back_inserter(numbers));
  return numbers;
}

}  // namespace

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

std::string front_csv(const problem::Problem& problem, const solver::Front& front) {
  std::string text = csv_header(problem);
  for (int point = 0; point < front.costs.size(); ++point) {
    text += fmt::format("{}\n", fmt::join(numbers_of(problem, front, point), ","));
  }
  return text;
}

}  // namespace cardumen::report
