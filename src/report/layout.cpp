#include "report/layout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/messages.hpp"

namespace cardumen::report {
namespace {

std::size_t width_of(const std::string& text) {
  return text.size() - static_cast<std::size_t>(std::count_if(text.begin(), text.end(), continues_a_character));
}

}  // namespace

std::string in_columns(const std::vector<Cells>& rows, std::string_view alignment, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const Cells& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t k = 0; k < row.size(); ++k) widths[k] = std::max(widths[k], width_of(row[k]));
  }
  std::string text;
  for (const Cells& row : rows) {
    std::string line(indent);
    for (std::size_t k = 0; k < row.size(); ++k) {
      const std::string padding(widths[k] - width_of(row[k]), ' ');
      line += (k < alignment.size() && alignment[k] == '>' ? padding + row[k] : row[k] + padding) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string grouped(std::int64_t count) { return fmt::to_string(fmt::group_digits(static_cast<std::uint64_t>(count))); }

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string abbreviated(double amount) {
  return amount < 1e12 ? scaled(amount, {"", "k", "M", "G"}) : fmt::format("{:.3g}", amount);
}

}  // namespace cardumen::report
