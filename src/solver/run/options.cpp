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

std::uint64_t parse_seed(const std::string& text) {
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
  if (error != std::errc{} || end != text.data() + text.size()) {
    throw InputError("must be a whole number from 0 to 2^64 - 1, not '{}'", printable(text));
  }
  return seed;
}

void read_settings(Options& options, const std::string& text) {
  for (const auto& [name, value] : parse_pairs(text)) options.set[name] = value;
}

void read_algorithm(Options& options, const std::string& text) {
  algorithms::find_algorithm(text);
  options.algorithm = text;
}

const std::string& one_of(const std::string& text, std::string_view kind, const std::vector<std::string>& words) {
  if (std::ranges::find(words, text) == words.end()) throw InputError("{}", unknown_word(kind, text, words));
  return text;
}

void read_precision(Options& options, const std::string& text) {
  options.precision = one_of(text, "precision", {"single", "double"}) == "single" ? ir::Type::f32 : ir::Type::f64;
}

/// The ending keeps a slip from overwriting a problem.
const std::string& with_ending(const std::string& path, const std::string& ending) {
  if (!path.ends_with(ending)) throw InputError("must end in {}, and is '{}'", ending, printable(path, kLongestPath));
  return path;
}

void read_reference(Options& options, const std::string& text) {
  options.reference.clear();
  std::istringstream list(text);
  for (std::string number; std::getline(list, number, ',');) {
    if (std::isinf(options.reference.emplace_back(parse_real(number, false)))) throw InputError("must be finite");
  }
}

void read_memory_limit(Options& options, const std::string& text) {
  const std::size_t end = text.find_last_of("0123456789.") + 1;
  std::string unit(problem::trimmed(text.substr(end)));
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (unit.ends_with('B')) unit.pop_back();
  const std::size_t power = unit.empty() ? 0 : std::string_view("KMGT").find(unit[0]) + 1;
  if (end == 0 || (!unit.empty() && (power == 0 || (unit.size() > 1 && unit.substr(1) != "I")))) {
    throw InputError("must be a size such as 500MB or 2GiB, not '{}'", printable(text));
  }
  options.memory_limit = parse_real(text.substr(0, end), true) * std::pow(unit.size() == 2 ? 1024 : 1000, power);
}

void read_device(Options& options, const std::string& text) {
  runtime::check_device_name(text);
  options.device = text;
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
  using Text = const std::string&;
  static const std::vector<OptionRow> kRows{
      {"algorithm", "NAME", "The search; `cardumen list` shows them", read_algorithm},
      {"set", "NAME=VALUE", "One of the algorithm's own options; may be repeated", read_settings},
      {"population", "N", "Candidates in a generation",
       [](Options& o, Text t) { o.population = parse_count(t, 1, kLargestPopulation); }},
      {"generations", "N", "Stop after this many generations, the first population aside",
       [](Options& o, Text t) { o.generations = parse_count(t, 0, population::kMostGenerations); }},
      {"evaluations", "N", "Stop after exactly this many evaluations",
       [](Options& o, Text t) { o.evaluations = parse_count(t, 1, kMostEvaluations); }},
      {"seconds", "S", "Stop after this much time", [](Options& o, Text t) { o.seconds = parse_real(t, true); }},
      {"target", "VALUE", "Stop at a feasible point that is this good",
       [](Options& o, Text t) { o.target = parse_real(t, false); }},
      {"seed", "N", "Repeats a run bit for bit; drawn and reported unless given",
       [](Options& o, Text t) { o.seed = parse_seed(t); }},
      {"runs", "K", "Independent runs, with seeds from the given one up",
       [](Options& o, Text t) { o.runs = parse_count(t, 1, kMostRuns); }},
      {"precision", "single|double", "Of the objective's arithmetic (default: double)", read_precision},
      {"threads", "N", "CPU threads (default: every core)",
       [](Options& o, Text t) { o.threads = static_cast<int>(parse_count(t, 1, kMostThreads)); }},
      {"report", "FILE.html", "Also write a page with charts, which opens offline",
       [](Options& o, Text t) { o.report = with_ending(t, t.ends_with(".htm") ? ".htm" : ".html"); }},
      {"device", "NAME", "auto, sequential, cpu, interpreter, cuda[:N] or opencl[:N]", read_device},
      {"schedule", "auto|gpu", "gpu runs a GPU's schedule on any OpenCL device, also on one that is a CPU",
       [](Options& o, Text t) {
         o.schedule =
             one_of(t, "schedule", {"auto", "gpu"}) == "gpu" ? codegen::Schedule::gpu : codegen::Schedule::automatic;
       }},
      {"profile", "", "Also say where the time went: each kernel's launches, threads and seconds",
       [](Options& o, Text t) {
         o.profile = one_of(t, "value", {"true", "false"}) == "true";
       }},
      {"checkpoint", "FILE", "Save the search there; the same command again resumes it",
       [](Options& o, Text t) { o.checkpoint = t; }},
      {"checkpoint-every", "SECONDS", "Between two saves (default: 60, or more if saving is slow)",
       [](Options& o, Text t) { o.checkpoint_every = parse_real(t, true); }},
      {"log", "FILE.csv", "Write each generation's figures as the search goes",
       [](Options& o, Text t) { o.log = with_ending(t, ".csv"); }},
      {"log-evaluations", "FILE.csv", "Write every point and its values",
       [](Options& o, Text t) { o.log_evaluations = with_ending(t, ".csv"); }},
      {"workers", "N", "Evaluations of a source or a command at a time (default: the threads)",
       [](Options& o, Text t) { o.workers = parse_count(t, 1, kMostThreads); }},
      {"memory-limit", "SIZE", "Use no more of the device's memory, such as 500MB; more work goes in pieces",
       read_memory_limit},
      {"x0", "a=1,b=2", "A starting point, which joins the first population", [](Options& o, Text t) { o.x0 = t; }},
      {"reference", "A,B", "The worst values of several objectives that the hypervolume counts", read_reference},
      {"front", "FILE.csv", "Also write the front of several objectives as a table",
       [](Options& o, Text t) { o.front = with_ending(t, ".csv"); }},
  };
  return kRows;
}

const OptionRow& find_option(const std::string& name) {
  auto is_alike = [](char given, char own) { return given == own || (given == '_' && own == '-'); };
  std::vector<std::string> names;
  for (const OptionRow& row : option_rows()) {
    if (std::equal(name.begin(), name.end(), row.name.begin(), row.name.end(), is_alike)) return row;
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
