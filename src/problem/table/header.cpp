#include "problem/table/header.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <tuple>

#include "problem/formula/syntax.hpp"
#include "problem/table/numerals.hpp"
#include "problem/text.hpp"

namespace cardumen::problem {
namespace {

/// The header is among the first so many records, and bytes.
constexpr std::size_t kSampledRecords = 200;
constexpr std::size_t kSampledBytes = 1U << 20U;

/// In shorter names, such as T and t, case carries meaning.
constexpr std::size_t kShortestCaselessName = 3;

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

/// What a title can be called, from the closest match to the loosest.
std::array<std::string, 5> spellings_of(const std::string& title) {
  const std::string whole = as_name(title);
  const std::string without_unit = as_name(std::string_view(title).substr(0, title.find_first_of("([")));
  return {title, whole, without_unit, lower_case(whole), lower_case(without_unit)};
}

std::string wanted_at(std::size_t closeness, const std::string& name) {
  return closeness < 3 || name.size() < kShortestCaselessName ? name : lower_case(name);
}

std::vector<std::string> titles_in(Record record, char delimiter) {
  std::vector<std::string>& cells = record.cells;
  // NumPy writes "# x y", and NIST "Data: y x".
  if (cells[0].starts_with('#') && cells[0].size() > 1) cells[0] = trimmed(std::string_view(cells[0]).substr(1));
  if (delimiter == ' ' && cells.size() > 1 && (cells[0] == "#" || cells[0].ends_with(':'))) cells.erase(cells.begin());
  for (std::string& cell : cells) cell = composed(cell).value_or(cell);
  return cells;
}

std::size_t names_among(const std::vector<std::string>& titles, const std::set<std::string>& names) {
  std::set<std::string> spellings;
  for (const std::string& title : titles) {
    const auto all = spellings_of(title);
    spellings.insert(all.begin(), all.end());
  }
  return static_cast<std::size_t>(std::count_if(names.begin(), names.end(), [&](const std::string& name) {
    return spellings.contains(name) || spellings.contains(wanted_at(4, name));
  }));
}

bool has_numbers(const Record& record) { return std::any_of(record.cells.begin(), record.cells.end(), is_numeral); }

}  // namespace

std::string as_name(std::string_view title) {
  std::string name;
  for (const char letter : title) {
    if (is_name_letter(letter)) {
      name += letter;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_') && !title.ends_with('_')) name.pop_back();
  return name;
}

std::vector<std::size_t> Header::columns_named(const std::string& name) const {
  std::array<std::vector<std::size_t>, 5> by_closeness;
  for (std::size_t column = 0; column < titles.size(); ++column) {
    const auto spellings = spellings_of(titles[column]);
    for (std::size_t closeness = 0; closeness < (name.size() < kShortestCaselessName ? 3 : spellings.size());
         ++closeness) {
      if (spellings[closeness] == wanted_at(closeness, name)) by_closeness[closeness].push_back(column);
    }
  }
  const auto* found =
      std::find_if(by_closeness.begin(), by_closeness.end(), [](const auto& all) { return !all.empty(); });
  return found == by_closeness.end() ? std::vector<std::size_t>{} : *found;
}

Header find_header(std::string_view text, const std::set<std::string>& names) {
  Header best;
  // Names explained; then whether numbers follow, in as many columns, and in several.
  std::tuple<std::size_t, bool, bool, bool> best_fitness{};
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    std::vector<Record> records;
    for_each_record(text.substr(0, kSampledBytes), delimiter, [&](const Record& record) {
      records.push_back(record);
      return records.size() < kSampledRecords;
    });
    for (std::size_t k = 0; k < records.size(); ++k) {
      const std::vector<std::string> titles = titles_in(records[k], delimiter);
      const std::size_t explained = names_among(titles, names);
      if (explained == 0 && has_numbers(records[k])) continue;
      const bool numbers_follow = k + 1 < records.size() && has_numbers(records[k + 1]);
      const bool fits = numbers_follow && records[k + 1].cells.size() == titles.size();
      const std::tuple fitness{explained, numbers_follow, fits, fits && titles.size() > 1};
      if (fitness <= best_fitness) continue;
      best_fitness = fitness;
      best = {delimiter, records[k].line, titles};
    }
  }
  return best;
}

}  // namespace cardumen::problem
