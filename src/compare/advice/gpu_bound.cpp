#include "compare/advice/gpu_bound.hpp"

#include "runtime/cpu/host_executable.hpp"
#include "runtime/devices.hpp"
#include "runtime/gpu/gpu_program.hpp"

namespace cardumen::compare {
namespace {

constexpr int kCandidatesCounted = 16;

/// Of the stage that makes and evaluates a trial.
std::optional<runtime::interpreter::Arithmetic> arithmetic_per_candidate(const solver::SearchProgram& program) {
  const auto executable = program.load_on(*runtime::open_device("interpreter", {.threads = 1}));
  auto* const whole = dynamic_cast<runtime::HostExecutable*>(executable.get());
  if (whole == nullptr) return std::nullopt;
  whole->run({program.first.begin(), std::ranges::find(program.first, program.step)}, 0, 1);
  const auto candidates = std::min<std::int64_t>(program.plan.schedule.evaluations_through(0), kCandidatesCounted);
  return std::ranges::min(
      whole->count_arithmetic({program.step.stage, static_cast<int>(candidates), program.step.argument}), {},
      &runtime::interpreter::Arithmetic::total);
}

void count_launches(const solver::SearchProgram& program, GpuDemand& demand) {
  const runtime::GpuProgram kernels(program.module, program.later, codegen::cuda_target(), {});
  const bool is_fused = kernels.fused_stage(program.later).has_value();
  for (const ir::Launch& launch : program.later) {
    if (kernels.needs_host(launch.stage)) continue;
    kernels.for_each_call(launch, [&](const runtime::KernelCall& call) {
      demand.launches += is_fused ? 0 : 1;
      if (launch == program.step) {
        demand.threads = std::max(demand.threads, static_cast<double>(kernels.threads_of(call)));
      }
    });
  }
  if (is_fused) demand.threads = 1.0 * codegen::cuda_target().widest_group * program.module->runs;
}

}  // namespace

double GpuBound::whole_job() const { return std::ranges::max(cards, {}, &CardBound::whole_job).whole_job; }

GpuBound bound_for(const GpuDemand& demand, const Row& cpu, int generations) {
  GpuBound bound{demand};
  for (const Card& card : kCards) {
    // These overlap at best, so the longest is the bound.
    const auto [seconds, limit] = std::max<std::pair<double, std::string_view>>(
        {{2 * demand.single_operations / card.single_flops, "arithmetic"},
         {2 * demand.double_operations / card.double_flops, "arithmetic"},
         {(demand.bytes - card.cache_bytes) / card.bytes_per_second, "memory traffic"},
         {(demand.single_operations + demand.double_operations) / demand.threads / card.hertz, "threads"},
         {demand.launches * kLeastSecondsPerLaunch, "launches"}});
    bound.cards.push_back({card.name, seconds, limit, *cpu.seconds_per_generation / seconds,
                           cpu.seconds_total() / (kLeastSecondsOfSetup + seconds * generations)});
  }
  return bound;
}

std::optional<GpuBound> bound_for(const problem::Problem& problem, const Comparison& comparison) {
  const Row& cpu = best_cpu_row(comparison.rows);
  if (!cpu.seconds_per_generation) return std::nullopt;
  const solver::SearchProgram program(problem, comparison.options);
  const auto arithmetic = arithmetic_per_candidate(program);
  if (!arithmetic) return std::nullopt;

  // A mean, since some populations shrink.
  const population::PopulationSchedule& schedule = program.plan.schedule;
  const double candidates =
      static_cast<double>(schedule.evaluations_through(comparison.generations) - schedule.evaluations_through(0)) *
      program.module->runs / comparison.generations;
  const ir::Buffer& genes = program.module->buffers[program.buffers.genes];
  // Some strategies draw their samples again, and store none.
  const double stored = std::min(candidates * program.encoding.dimension(), static_cast<double>(genes.size));
  GpuDemand demand{candidates * arithmetic->in_single, candidates * arithmetic->in_double,
                   stored * static_cast<double>(ir::size_of(genes.type))};
  count_launches(program, demand);
  return bound_for(demand, cpu, comparison.generations);
}

}  // namespace cardumen::compare
