#include "report/gpu_estimate.hpp"

#include "support/messages.hpp"

namespace cardumen::report {
namespace {

std::string times(double ratio) {
  return ratio < 100 ? fmt::format("{:.3g}×", ratio) : grouped(std::llround(ratio)) + "×";
}

/// Rounded up to two digits, so that it stays a bound.
std::string at_most(double ratio) {
  const double unit = std::pow(10, std::floor(std::log10(ratio)) - 1);
  return times(std::ceil(ratio / unit) * unit);
}

std::string price_text(const compare::Prices::BreakEven& price, const std::optional<compare::GpuBound>& bound) {
  const std::string need = fmt::format("At these prices, {} must be more than {} as fast as the CPU to pay",
                                       price.device == "gpu" ? "a GPU" : price.device, times(price.needed_speedup));
  if (const auto speedup = price.measured_speedup) {
    return fmt::format("{}. On the whole job it is {} as fast, so it {}.", need, times(*speedup),
                       *speedup > price.needed_speedup ? "pays" : "does not pay");
  }
  if (!bound) return need + ".";
  Cells possible;
  for (const compare::CardBound& card : bound->cards) {
    if (card.whole_job > price.needed_speedup) possible.emplace_back(card.card);
  }
  return possible.empty()
             ? need + ". None of these cards can be, on this job."
             : fmt::format("{}. The bound does not rule that out for: {}.", need, fmt::join(possible, ", "));
}

}  // namespace

Table bound_table(const compare::GpuBound& bound) {
  Table table{{{"card", "a generation, at least", "limited by", "gain per generation", "gain on the whole job"}},
              "<><>>"};
  for (const auto& [card, seconds, limit, per_generation, whole_job] : bound.cards) {
    table.rows.push_back({std::string(card), duration(seconds), std::string(limit), "≤ " + at_most(per_generation),
                          "≤ " + at_most(whole_job)});
  }
  return table;
}

Cells bound_notes(const compare::GpuBound& bound) {
  const compare::GpuDemand& demand = bound.demand;
  return {fmt::format("A generation has at least {} floating-point operations on {}, {} of genes, and {}.",
                      abbreviated(demand.single_operations + demand.double_operations),
                      counted(std::llround(demand.threads), "thread"), byte_size(demand.bytes),
                      demand.launches > 0 ? counted(std::llround(demand.launches), "kernel") : "no kernel of its own"),
          fmt::format("The bound takes each card's peak rates, and assumes {} for a launch and {} of set-up.",
                      duration(compare::kLeastSecondsPerLaunch), duration(compare::kLeastSecondsOfSetup))};
}

Cells estimate_of(const compare::Study& study) {
  Cells lines;
  if (const auto& bound = study.gpu_bound) {
    lines.push_back(bound->whole_job() <= 1
                        ? "By the bound, none of these cards can beat the CPU on this job, set-up included."
                        : fmt::format("By the bound, none of these cards can gain more than {} on this job. Only a "
                                      "measurement tells how much less.",
                                      at_most(bound->whole_job())));
  }
  for (const compare::Prices::BreakEven& price : study.break_even) lines.push_back(price_text(price, study.gpu_bound));
  return lines;
}

}  // namespace cardumen::report
