#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cardumen::problem {

constexpr std::uint64_t kLargestTable = 500'000'000;  // bytes

/// The columns of a CSV file that formulas use. Other columns may hold anything.
struct Table {
  std::string file;
  std::vector<std::string> column_names;  // all of them, as a formula would write them
  std::map<std::string, std::vector<double>> columns;
  std::size_t rows = 0;
  std::vector<int> lines;                   // of each row
  std::map<std::string, std::string> gaps;  // for a column with missing cells, which are NaN: how a message names it
  std::vector<std::size_t> groups;          // of each row, counted in order of appearance

  /// Where the missing cells of one of `gaps` are, by their rows. It stops after `most`.
  [[nodiscard]] std::map<std::size_t, std::string> missing_cells(const std::string& name,
                                                                 std::size_t most = SIZE_MAX) const;
};

/// Reads the columns that answer to `names`. Without `decimal_mark`, the numbers themselves must settle it.
/// Rows with the same text in the column `grouping` form a group.
Table read_table(const std::filesystem::path& path, const std::set<std::string>& names,
                 std::optional<char> decimal_mark = std::nullopt,
                 const std::optional<std::string>& grouping = std::nullopt);

}  // namespace cardumen::problem
