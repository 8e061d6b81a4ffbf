#include "solver/run/options.hpp"

#include <charconv>
#include <cmath>
#include <random>
#include <sstream>

#include "algorithms/algorithm.hpp"
#include "problem/text.hpp"
#include "runtime/devices.hpp"
#include "support/error.hpp"
#include "support/messages.hpp"

namespace cardumen::solver {
namespace {

constexpr int kMostRuns = 1'000'000;
constexpr int kMostThreads = 1024;
constexpr std::int64_t kMostEvaluations = 1'000'000'000'000'000'000;

// The readers that options.def names. Each throws InputError, which does not repeat the option's name.

auto whole_number(std::int64_t least, std::int64_t most) {
  return [=](const std::string& text) { return parse_count(text, least, most); };
}

double positive_number(const std::string& text) { return parse_real(text, true); }

double any_number(const std::string& text) { return parse_real(text, false); }

std::string any_text(const std::string& text) { return text; }

std::uint64_t seed_number(const std::string& text) {
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
  if (error != std::errc{} || end != text.data() + text.size()) {
    throw InputError("must be a whole number from 0 to 2^64 - 1, not '{}'", printable(text));
  }
  return seed;
}

auto name_value_pairs(const std::string& text) { return parse_pairs(text); }

std::string algorithm_name(const std::string& text) { return algorithms::find_algorithm(text).name; }

std::string device_name(const std::string& text) {
  runtime::check_device_name(text);
  return text;
}

bool is_the_second(const std::string& text, std::string_view kind, const std::vector<std::string>& words) {
  if (std::ranges::find(words, text) == words.end()) throw InputError("{}", unknown_word(kind, text, words));
  return text == words[1];
}

ir::Type precision_type(const std::string& text) {
  return is_the_second(text, "precision", {"single", "double"}) ? ir::Type::f64 : ir::Type::f32;
}

codegen::Schedule schedule_kind(const std::string& text) {
  return is_the_second(text, "schedule", {"auto", "gpu"}) ? codegen::Schedule::gpu : codegen::Schedule::automatic;
}

bool truth(const std::string& text) { return !is_the_second(text, "value", {"true", "false"}); }

/// The ending keeps a slip from overwriting a problem.
auto file_name(std::vector<std::string_view> endings) {
  return [endings = std::move(endings)](const std::string& path) {
    if (std::ranges::none_of(endings, [&](std::string_view ending) { return path.ends_with(ending); })) {
      throw InputError("must end in {}, and is '{}'", endings[0], printable(path, kLongestPath));
    }
    return path;
  };
}

std::vector<double> finite_numbers(const std::string& text) {
  std::vector<double> numbers;
  std::istringstream list(text);
  for (std::string number; std::getline(list, number, ',');) {
    if (std::isinf(numbers.emplace_back(any_number(number)))) throw InputError("must be finite");
  }
  return numbers;
}

double byte_count(const std::string& text) {
  const std::size_t end = text.find_last_of("0123456789.") + 1;
  std::string unit(problem::trimmed(text.substr(end)));
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (unit.ends_with('B')) unit.pop_back();
  const std::size_t power = unit.empty() ? 0 : std::string_view("KMGT").find(unit[0]) + 1;
  if (end == 0 || (!unit.empty() && (power == 0 || (unit.size() > 1 && unit.substr(1) != "I")))) {
    throw InputError("must be a size such as 500MB or 2GiB, not '{}'", printable(text));
  }
  return positive_number(text.substr(0, end)) * std::pow(unit.size() == 2 ? 1024 : 1000, power);
}

template <class Field>
void assign(Field& field, const auto& value) {
  field = static_cast<Field>(value);
}

/// A later pair overrules only its own name.
void assign(std::map<std::string, std::string>& field, const std::vector<std::pair<std::string, std::string>>& pairs) {
  for (const auto& [name, value] : pairs) field[name] = value;
}

std::string dashed(std::string name) {
  std::ranges::replace(name, '_', '-');
  return name;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> parse_pairs(const std::string& text) {
  std::vector<std::pair<std::string, std::string>> pairs;
  std::istringstream list(text);
  for (std::string pair; std::getline(list, pair, ',');) {
    const std::size_t sign = pair.find('=');
    if (sign == std::string::npos) throw InputError("takes NAME=VALUE, not '{}'", printable(pair));
    pairs.emplace_back(problem::trimmed(pair.substr(0, sign)), problem::trimmed(pair.substr(sign + 1)));
  }
  return pairs;
}

double parse_real(const std::string& text, bool positive) {
  const std::optional<double> number = problem::parse_number(problem::trimmed(text));
  if (!number || std::isnan(*number) || (positive && *number <= 0)) {
    throw InputError("must be a number{}, not '{}'", positive ? " above 0" : "", printable(text));
  }
  return *number;
}

std::int64_t parse_count(const std::string& text, std::int64_t least, std::int64_t most) {
  std::string digits = text;
  std::erase(digits, '_');
  const double number = problem::parse_number(digits).value_or(std::nan(""));
  if (!(number >= static_cast<double>(least) && number <= static_cast<double>(most)) || number != std::floor(number)) {
    throw InputError("must be a whole number from {} to {}, not '{}'", least, most, printable(text));
  }
  return static_cast<std::int64_t>(number);
}

const std::vector<OptionRow>& option_rows() {
  static const std::vector<OptionRow> kRows{
#define CARDUMEN_ROW(name, value, commands, reader, help, is_keyword) \
  {dashed(#name), value,      commands,                               \
   help,          is_keyword, [](Options& options, const std::string& text) { assign(options.name, (reader)(text)); }},
#define CARDUMEN_OPTION(type, name, initial, value, commands, reader, help) \
  CARDUMEN_ROW(name, value, commands, reader, help, true)
#define CARDUMEN_FLAG(name, value, commands, reader, help) CARDUMEN_ROW(name, value, commands, reader, help, false)
#define CARDUMEN_FIELD(type, name, initial)
#include "cardumen/options.def"
#undef CARDUMEN_ROW
  };
  return kRows;
}

const OptionRow& find_option(const std::string& name) {
  std::vector<std::string> names;
  for (const OptionRow& row : option_rows()) {
    if (row.name == dashed(name)) return row;
    names.push_back(row.name);
  }
  throw InputError("{}", unknown_word("key", name, names));
}

void read_option(Options& options, const std::string& name, const std::string& text) {
  const OptionRow& row = find_option(name);
  with_context(name, [&] { row.read(options, text); });
}

std::uint64_t draw_seed() { return std::random_device()() >> 1U; }

}  // namespace cardumen::solver
