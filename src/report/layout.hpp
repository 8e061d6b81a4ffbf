#pragma once

#include <string>
#include <vector>

namespace cardumen::report {

using Cells = std::vector<std::string>;

/// With a header, unless it is empty.
struct Table {
  std::vector<Cells> rows;
  std::string alignment;
};

/// Rows in columns. `alignment` has '<' or '>' for each; columns beyond it align left.
std::string in_columns(const std::vector<Cells>& rows, std::string_view alignment = "", std::string_view indent = "");

/// "1,234,567".
std::string grouped(std::int64_t count);

/// "1 run", "2 runs".
std::string counted(std::int64_t count, std::string_view noun);

/// "42.1 M".
std::string abbreviated(double amount);

}  // namespace cardumen::report
