#include <fmt/format.h>

#include <set>

#include "report/layout.hpp"
#include "report/text.hpp"
#include "support/words.hpp"

namespace cardumen::report {
namespace {

using measure::Row;

template <class T>
std::string figure(const std::optional<T>& value, const auto& write) {
  return value ? write(*value) : "unavailable";
}

std::string label_of(const Row& row) {
  if (!row.device.has_own_memory) return row.mode;
  return row.mode + (row.device.name.ends_with(":0") ? "" : " on " + row.device.name) +
         (row.device.is_cpu ? " (CPU)" : "");
}

std::string timings(const std::vector<Row>& rows) {
  std::vector<Cells> table{
      {"mode", "generation", "spread", "evaluations/s", "speed-up", "set-up", "compute", "transfer", "total"}};
  for (const Row& row : rows) {
    table.push_back(
        {label_of(row) + (row.share_timed < 1 ? " *" : ""), figure(row.seconds_per_generation, duration),
         fmt::format("±{:.1f}%", 100 * row.spread), figure(row.evaluations_per_second, abbreviated),
         figure(row.speedup, [](double x) { return fmt::format("{:.{}f}×", x,
                                                               x < 0.1  ? 3
                                                               : x < 10 ? 2
                                                                        : 1); }),
         duration(row.seconds_setup), duration(row.seconds_compute),
         row.device.has_own_memory ? duration(row.seconds_transfer) : "none", duration(row.seconds_total())});
  }
  return in_columns(table, "<>>>>>>>>");
}

std::string gpu_figures(const std::vector<Row>& rows) {
  std::vector<Cells> table{{"mode", "GPU utilisation", "GPU memory"}};
  for (const Row& row : rows) {
    if (row.device.is_cpu) continue;
    table.push_back(
        {label_of(row), figure(row.gpu_utilization, [](double share) { return fmt::format("{:.0f}%", 100 * share); }),
         figure(row.gpu_memory_bytes, [](std::uint64_t bytes) { return byte_size(static_cast<double>(bytes)); })});
  }
  return table.size() == 1 ? "GPU utilisation and memory: unavailable, since no GPU ran.\n"
                           : in_columns(table, "<>>") + "\n";
}

std::string notes(const measure::Comparison& comparison) {
  std::string text;
  std::set<std::string> described;
  for (const Row& row : comparison.rows) {
    if (row.share_timed < 1) {
      text += fmt::format("* {} timed {:.2g}% of the run, and its times are scaled up from that.\n", row.mode,
                          100 * row.share_timed);
    }
  }
  for (const Row& row : comparison.rows) {
    if (!described.insert(row.device.name).second) continue;
    const char* code = row.is_interpreted ? "; interpreted, for want of a compiler"
                       : !row.was_cached  ? ""
                       : *row.was_cached  ? "; kernels from the cache"
                                          : "; kernels compiled now";
    text += fmt::format("{}: {}{}\n", row.device.name, row.device.description, code);
  }
  for (const auto& [device, reason] : comparison.absences) {
    text += reason.starts_with(device + ":") ? reason + "\n" : fmt::format("{}: unavailable ({})\n", device, reason);
  }
  return text;
}

std::string fingerprints(const measure::Comparison& comparison) {
  if (comparison.rows.back().fingerprint.empty()) return "";
  if (comparison.has_one_fingerprint()) {
    return fmt::format("Every row{} ends with the fingerprint {}.\n",
                       comparison.rows[0].fingerprint.empty() ? " but python" : "", comparison.rows.back().fingerprint);
  }
  std::vector<Cells> table;
  for (const Row& row : comparison.rows) table.push_back({label_of(row), row.fingerprint});
  return "The rows did NOT all end with the same bits:\n" + in_columns(table, "", "  ");
}

}  // namespace

std::string comparison_text(const problem::Problem& problem, const measure::Comparison& comparison) {
  const run::Options& options = comparison.options;
  std::string text =
      fmt::format("{} on {}: {}{} of {}, {}, {} precision, seed {}\n\n", *options.algorithm, problem.name,
                  options.runs ? counted(*options.runs, "run") + " with " : "",
                  counted(*options.population, "candidate"), counted(problem.dimension(), "variable"),
                  counted(comparison.generations, "generation"), run::precision_name(options.precision), *options.seed);
  if (!comparison.rows.empty()) {
    text += timings(comparison.rows) + "\n" + gpu_figures(comparison.rows) + notes(comparison) +
            fingerprints(comparison) + "\n";
  }
  if (!comparison.verdict) return text + "Interrupted, so there is no verdict.\n";
  return text + fmt::format("Verdict: run on {}; {}.\n", comparison.verdict->device, comparison.verdict->reason);
}

}  // namespace cardumen::report
