#include "problem/table/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "problem/table/header.hpp"
#include "problem/table/numerals.hpp"
#include "problem/text.hpp"
#include "support/error.hpp"
#include "support/messages.hpp"

namespace cardumen::problem {
namespace {

/// As spreadsheets, R, pandas and databases write it.
bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 10> kMarks{"",    "NA",  "N/A", "n/a",  "#N/A",
                                                    "NaN", "nan", "NAN", "null", "NULL"};
  return std::ranges::find(kMarks, cell) != kMarks.end();
}

std::string cell_at(const std::string& file, int line, const std::string& title) {
  return fmt::format("{0}:{1}: row {1}, {2}", file, line, title);
}

class TableReader {
 public:
  TableReader(const std::filesystem::path& path, std::set<std::string> names,
              const std::optional<std::string>& only = std::nullopt)
      : text_(read_text_file(path, kLargestTable)), header_(find_header(text_, names)) {
    if (only) names = {*only};
    table_.file = printable(path.string(), kLongestPath);
    if (header_.line == 0) throw InputError("{}: has no row of column names with numbers below it", table_.file);
    for (const std::string& title : header_.titles) {
      if (!title.empty()) table_.column_names.push_back(as_name(title));
    }
    for (const std::string& name : names) {
      const std::vector<std::size_t> columns = header_.columns_named(name);
      if (columns.size() > 1) {
        throw InputError("{}:{}: columns {} and {} both answer to '{}'; rename one", table_.file, header_.line,
                         columns[0] + 1, columns[1] + 1, printable(name));
      }
      if (!columns.empty()) used_.emplace_back(columns[0], name);
    }
    const bool is_utf8 = std::all_of(header_.titles.begin(), header_.titles.end(), composed);
    if (!is_utf8 && used_.size() < names.size()) {
      throw InputError("{}:{}: the column names are not UTF-8; save the file as \"CSV UTF-8\"", table_.file,
                       header_.line);
    }
    std::sort(used_.begin(), used_.end());
  }

  Table read(std::optional<char> decimal_mark) {
    if (used_.empty()) return std::move(table_);
    const char mark = decimal_mark ? *decimal_mark : find_decimal_mark();
    std::vector<std::vector<double>> numbers(used_.size());
    for_each_cell([&](const Record& record, std::size_t k, const std::string& cell) {
      const auto& [column, name] = used_[k];
      const std::optional<double> number = parse_numeral(cell, mark);
      if (!number && is_numeral(cell)) {
        throw InputError("{}: '{}' does not fit the decimal mark '{}'", place(record, column), printable(cell), mark);
      }
      if (!number && !is_missing(cell)) {
        throw InputError("{}: '{}' is not a finite number", place(record, column), printable(cell));
      }
      if (!number && !table_.gaps.contains(name)) table_.gaps[name] = title_of(column);
      if (k == 0) table_.lines.push_back(record.line);
      numbers[k].push_back(number.value_or(std::nan("")));
      return true;
    });
    table_.rows = numbers[0].size();
    for (std::size_t k = 0; k < used_.size(); ++k) table_.columns[used_[k].second] = std::move(numbers[k]);
    if (table_.rows == 0) throw InputError("{}:{}: no rows follow the column names", table_.file, header_.line);
    return std::move(table_);
  }

  /// By the one column that is used.
  void group_rows(Table& table, const std::string& name) const {
    if (used_.empty()) {
      throw InputError("{}: has no column '{}'; the columns are {}", table_.file, printable(name),
                       listed(table_.column_names));
    }
    std::map<std::string, std::pair<std::size_t, std::string>> groups;  // the number, and the label as first written
    for_each_cell([&](const Record& record, std::size_t /*k*/, const std::string& cell) {
      if (cell.empty()) throw InputError("{}: the experiment is missing; fill it in", place(record, used_[0].first));
      const std::string label = composed(cell).value_or(cell);
      const std::optional<double> number = parse_number(cell);
      const std::string key = number ? fmt::to_string(*number) : folded(cell).value_or(cell);
      const auto& [group, first] = groups.try_emplace(key, groups.size(), label).first->second;
      if (first != label) {
        throw InputError("{}: '{}' may or may not be the experiment '{}'; write them alike, or more differently",
                         place(record, used_[0].first), printable(label), printable(first));
      }
      table.groups.push_back(group);
      return true;
    });
  }

 private:
  [[nodiscard]] std::string title_of(std::size_t column) const {
    return fmt::format("column {} ('{}')", column + 1, printable(header_.titles[column]));
  }

  [[nodiscard]] std::string place(const Record& record, std::size_t column) const {
    return cell_at(table_.file, record.line, title_of(column));
  }

  void for_each_cell(const auto& visit) const {
    const int unclosed = for_each_record(text_, header_.delimiter, [&](const Record& record) {
      if (record.line <= header_.line || is_comment(record)) return true;
      check_shape(record);
      for (std::size_t k = 0; k < used_.size(); ++k) {
        const std::size_t column = used_[k].first;
        if (!(column < record.cells.size() ? visit(record, k, record.cells[column]) : visit(record, k, ""))) {
          return false;
        }
      }
      return true;
    });
    if (unclosed > 0) throw InputError("{}:{}: a quote opens here and is never closed", table_.file, unclosed);
  }

  /// A label such as "#3", or a spreadsheet's "#N/A", starts a row that has numbers.
  [[nodiscard]] bool is_comment(const Record& record) const {
    const std::string& first = record.cells[0];
    if (first.starts_with("# ") || (first == "#" && header_.delimiter == ' ')) return true;
    return first.starts_with('#') && record.cells.size() == 1 && header_.titles.size() > 1;
  }

  void check_shape(const Record& record) const {
    const std::size_t width = header_.titles.size();
    // With spaces as the delimiter, a missing cell would shift the others.
    if (record.cells.size() > width || (header_.delimiter == ' ' && record.cells.size() < width)) {
      throw InputError("{0}:{1}: row {1} has {2} cells, and the header on row {3} has {4}{5}", table_.file, record.line,
                       record.cells.size(), header_.line, width,
                       header_.delimiter == ',' ? "; with decimal commas, part the cells by ';'" : "");
    }
    if (record.cells.size() == 1 && width > 1 && !is_numeral(record.cells[0])) {
      throw InputError("{0}:{1}: row {1} holds only the text '{2}'; remove it, or start it with #", table_.file,
                       record.line, printable(record.cells[0]));
    }
    constexpr std::array kSummaries{"total", "Total", "TOTAL", "totals", "Totals", "Sum", "SUM", "Mean", "Average"};
    if (std::find(kSummaries.begin(), kSummaries.end(), record.cells[0]) != kSummaries.end()) {
      throw InputError("{}:{}: the row '{}' is a summary, not a measurement; remove it", table_.file, record.line,
                       record.cells[0]);
    }
  }

  /// The first number that reads in only one way settles the mark.
  [[nodiscard]] char find_decimal_mark() const {
    // Where ';' parts the cells, a comma is usually the decimal mark; elsewhere a point is.
    const char usual = header_.delimiter == ';' ? ',' : '.';
    const char unusual = usual == '.' ? ',' : '.';
    std::optional<char> mark;
    std::string doubt;
    for_each_cell([&](const Record& record, std::size_t k, const std::string& cell) {
      const std::optional<double> with_point = parse_numeral(cell, '.');
      const std::optional<double> with_comma = parse_numeral(cell, ',');
      if (with_point.has_value() != with_comma.has_value()) mark = with_point ? '.' : ',';
      if (with_point && with_comma && doubt.empty() && cell.find(unusual) != std::string::npos) {
        doubt =
            fmt::format("{}: '{}' could be {} or {}", place(record, used_[k].first), cell, *with_point, *with_comma);
      }
      return !mark;
    });
    if (!mark && !doubt.empty()) {
      throw InputError(R"({}; put decimal = "." or decimal = "," in the problem file)", doubt);
    }
    return mark.value_or(usual);
  }

  std::string text_;
  Header header_;
  Table table_;
  std::vector<std::pair<std::size_t, std::string>> used_;  // columns, and their names
};

}  // namespace

std::map<std::size_t, std::string> Table::missing_cells(const std::string& name, std::size_t most) const {
  std::map<std::size_t, std::string> cells;
  const std::vector<double>& numbers = columns.at(name);
  for (std::size_t row = 0; row < numbers.size() && cells.size() < most; ++row) {
    if (std::isnan(numbers[row])) cells[row] = cell_at(file, lines[row], gaps.at(name));
  }
  return cells;
}

Table read_table(const std::filesystem::path& path, const std::set<std::string>& names,
                 std::optional<char> decimal_mark, const std::optional<std::string>& grouping) {
  Table table = TableReader(path, names).read(decimal_mark);
  if (grouping) TableReader(path, names, grouping).group_rows(table, *grouping);
  return table;
}

}  // namespace cardumen::problem
