#include "report/gpu_estimate.hpp"
#include "report/text.hpp"

namespace cardumen::report {
namespace {

std::string as_lines(const Cells& lines) { return lines.empty() ? "" : fmt::format("{}\n\n", fmt::join(lines, "\n")); }

std::string as_text(const Table& table) {
  return table.rows.empty() ? "" : in_columns(table.rows, table.alignment) + "\n";
}

}  // namespace

std::string comparison_text(const problem::Problem& problem, const compare::Study& study, const Origin& origin) {
  const compare::Comparison& comparison = study.comparison;
  std::string text;
  if (study.is_swept) {
    for (const SweepPart& part : parts_of(study)) {
      text += as_lines({part.heading}) + as_text(part.table) + as_lines(part.notes);
    }
  }
  text += as_lines({heading_of(problem, comparison)});
  if (!comparison.rows.empty()) {
    text += as_text(timings(study)) + as_text(resources(comparison.rows)) + as_lines(notes(study));
  }
  if (const auto& bound = study.gpu_bound) {
    text += as_lines({std::string(kBoundHeading)}) + as_text(bound_table(*bound)) + as_lines(bound_notes(*bound));
  }
  if (study.budget_comparison) {
    text += as_lines({heading_of(*study.budget_comparison)}) + as_text(standings(problem, *study.budget_comparison));
  }
  text += verdict_of(comparison) + "\n";
  for (const std::string& line : estimate_of(study)) text += line + "\n";
  if (study.budget_comparison && study.budget_comparison->recommendation) {
    text += recommended_command(*study.budget_comparison, origin) + "\n";
  }
  return text;
}

std::string probe_text(const compare::Probe& probe) {
  std::string text;
  for (const auto& [device, findings] : probe.devices) {
    text += fmt::format("{}: {}\n\n", device.name, device.description);
    for (const compare::Finding& finding : findings) {
      std::vector<Cells> rows;
      for (const compare::Figure& figure : finding.figures) rows.push_back({figure.label, figure_text(figure)});
      text += fmt::format("  {}\n{}    {}\n\n", finding.title, in_columns(rows, "<>", "    "), finding.meaning);
    }
  }
  return text + as_lines(notes(probe.unavailable_devices)) + (probe.summary.empty() ? "Interrupted." : probe.summary) +
         "\n";
}

}  // namespace cardumen::report
