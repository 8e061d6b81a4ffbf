#include "compare/timed_run.hpp"

namespace cardumen::compare {

double Workload::evaluations_through(int generation) const {
  const population::PopulationSchedule& schedule = program.plan.schedule;
  return static_cast<double>(schedule.evaluations_through(generation) - schedule.evaluations_through(0));
}

TimedRun::TimedRun(const Workload& workload, runtime::Executable& executable, TransferMode transfer_mode)
    : workload_(workload), executable_(executable), transfer_mode_(transfer_mode), run_(workload.program, executable) {
  executable.clear();
  executable.wait();
  timed(opening, [&] { run_.advance(1); });
}

void TimedRun::timed(double& total, const std::function<void()>& work) {
  const Stopwatch clock;
  work();
  executable_.wait();
  total += clock.seconds();
}

void TimedRun::proceed(double most_seconds, int batch) {
  while (generation() < workload_.generations && (evaluations == 0 || compute + transfer < most_seconds)) {
    if (workload_.is_interrupted()) throw Interrupted();
    if (transfer_mode_ == TransferMode::per_candidate) {
      step_by_candidate(most_seconds);
      continue;
    }
    if (transfer_mode_ == TransferMode::round_trip) {
      step_by_round_trip();
    } else {
      timed(compute, [&] { run_.advance(std::min(batch, workload_.generations - generation())); });
    }
    evaluations = workload_.evaluations_through(generation());
  }
}

solver::Run& TimedRun::finish() {
  constexpr int kBatch = 64;
  while (generation() < workload_.generations) {
    if (workload_.is_interrupted()) throw Interrupted();
    run_.advance(std::min(kBatch, workload_.generations - generation()));
    executable_.wait();
  }
  return run_;
}

void TimedRun::copy_out_and_back(ir::BufferId buffer, std::uint64_t first, std::uint64_t count) {
  const ir::Buffer& whole = executable_.module().buffers[buffer];
  // A strategy that keeps no samples has one row.
  count = std::min(count, whole.size);
  first = std::min(first, whole.size - count);
  const std::uint64_t size = ir::size_of(whole.type);
  host_copy_.resize(std::max(host_copy_.size(), count * size));
  const std::span<std::byte> bytes = std::span(host_copy_).first(count * size);
  timed(transfer, [&] {
    executable_.read(buffer, first * size, bytes);
    executable_.write(buffer, first * size, bytes);
  });
}

/// The state holds two rows for each member. A host that kept the population would move one, so that is what is copied.
void TimedRun::step_by_round_trip() {
  const solver::SearchProgram& program = workload_.program;
  timed(compute, [&] { run_.advance(1); });
  const auto members =
      static_cast<std::uint64_t>(program.plan.schedule.size_at(generation())) * static_cast<std::uint64_t>(run_.runs());
  copy_out_and_back(program.buffers.genes, 0, members * static_cast<std::uint64_t>(program.encoding.dimension()));
  copy_out_and_back(program.buffers.costs, 0, members);
}

/// A generation that time runs out in is finished in one launch, off the clock.
void TimedRun::step_by_candidate(double most_seconds) {
  const solver::SearchProgram& program = workload_.program;
  const int next = generation() + 1;
  const auto trials =
      static_cast<int>(workload_.evaluations_through(next) - workload_.evaluations_through(generation()));
  const auto dimension = static_cast<std::uint64_t>(program.encoding.dimension());
  const auto step = std::ranges::find(program.later, program.step);
  timed(compute, [&] { executable_.run({program.later.begin(), step}, next, 1); });
  runtime::Launch one{.stage = program.step.stage, .count = 1};
  for (; one.first < trials && (evaluations == 0 || compute + transfer < most_seconds); ++one.first, ++evaluations) {
    timed(compute, [&] { executable_.run({one}, next, 1); });
    copy_out_and_back(program.buffers.genes, 2 * static_cast<std::uint64_t>(one.first) * dimension, dimension);
  }
  runtime::Launches rest(step, program.later.end());
  rest.front().first = one.first;
  rest.front().count -= one.first;
  if (rest.front().count == 0) rest.erase(rest.begin());
  double unclocked = 0;
  timed(one.first == trials ? compute : unclocked, [&] {
    executable_.run(rest, next, 1);
    run_.count_generation();
  });
}

}  // namespace cardumen::compare
