#include "runtime/cpu/host_executable.hpp"

#include <algorithm>
#include <cstring>

#include "support/stopwatch.hpp"

namespace cardumen::runtime {
namespace {

/// Less work than this does not repay another thread.
constexpr double kSecondsPerThread = 10e-6;

/// Work is shared in chunks of about this long, and at most so many to a thread.
constexpr double kSecondsPerChunk = 5e-6;
constexpr int kMostChunksPerThread = 16;

/// An item this long is mostly one loop over a table, which fills the lanes by itself. So a few such are shared out
/// too.
constexpr double kSecondsForALongItem = 20e-6;

constexpr int kGenerationsPerTiming = 16;

/// The interpreter looks out for the compiler after so many items to a thread.
constexpr int kItemsPerSlice = 8 * interpreter::kBlock;

/// Runs with no more items than this are not worth sharing among threads while there are other runs.
constexpr int kFewItems = 256;

}  // namespace

HostExecutable::HostExecutable(const std::shared_ptr<const ir::Module>& module, std::shared_ptr<JitManager> jit)
    : Executable(module),
      jit_(std::move(jit)),
      code_(jit_->code_for(module)),
      most_threads_(jit_->options.threads),
      seconds_per_item_(module->stages.size()),
      workers_(static_cast<std::size_t>(most_threads_)) {
  for (const ir::Buffer& buffer : module->buffers) {
    buffers_.push_back(memory_.emplace_back(is_resident(buffer) ? buffer.bytes() : 0).data());
  }
  fill_buffers(*module);
  if (jit_->options.profile) kernel_names_ = codegen::kernel_names(*module);
}

/// `work` returns its number of threads. So many launches run `at_once`, and share the time.
void HostExecutable::profiled(const Launch& launch, int at_once, const auto& work) {
  Profile* const profile = jit_->options.profile.get();
  if (profile == nullptr) return static_cast<void>(work());
  const char* device = is_interpreted() ? "interpreter" : jit_->vector_lanes() > 1 ? "cpu" : "sequential";
  const Stopwatch clock;
  const int used = work();
  profile->add_launch(kernel_names_[static_cast<std::size_t>(launch.stage)], device, used, clock.seconds() / at_once);
}

void HostExecutable::run(const Launches& launches, int first_generation, int generations) {
  const DefaultFloatingPointMode mode;
  const Stopwatch working;
  const bool was_compiled = !is_interpreted();
  run_generations(launches, first_generation, generations);
  if (was_compiled && jit_->is_compiling()) jit_->note_work(*code_, working.seconds());
}

void HostExecutable::run_generations(const Launches& launches, int first_generation, int generations) {
  int most_items = 0;
  for (const Launch& launch : launches) {
    if (is_interpreted()) {
      routines_.try_emplace(launch.stage, module(), module().stages[static_cast<std::size_t>(launch.stage)]);
    }
    most_items = std::max(most_items, launch.count);
  }
  std::vector<int> runs;
  for (int run = 0; run < module().runs; ++run) {
    if (!is_retired(run)) runs.push_back(run);
  }
  if (runs.size() > 1 && (std::ssize(runs) >= threads() || most_items <= kFewItems)) {
    return share_runs(runs, launches, first_generation, generations);
  }

  for (const int run : runs) {
    for (int done = 0; done < generations; ++done) {
      for (const Launch& launch : launches) {
        const Task task{launch, first_generation + done, run};
        profiled(launch, 1, [&] { return is_interpreted() && code_ ? interpret_in_slices(task) : share_items(task); });
      }
    }
  }
}

/// A thread takes a run through all the generations, and waits for nobody.
void HostExecutable::share_runs(const std::vector<int>& runs, const Launches& launches, int first_generation,
                                int generations) {
  const Stopwatch working;
  const auto count = static_cast<int>(runs.size());
  const int members = std::min(threads(), count);
  jit_->pool.share(count, members, [&](int member, int chunk) {
    for (int done = 0; done < generations; ++done) {
      for (const Launch& launch : launches) {
        profiled(launch, members, [&] {
          run_items(member, {launch, first_generation + done, runs[static_cast<std::size_t>(chunk)]}, launch.first,
                    launch.first + launch.count);
          return members;
        });
      }
    }
  });
  if (is_interpreted() && code_) note_interpreted(working.seconds());
}

int HostExecutable::interpret_in_slices(const Task& task) {
  int used = 1;
  const int end = task.launch.first + task.launch.count;
  for (Task slice = task; slice.launch.first < end; slice.launch.first += slice.launch.count) {
    const Stopwatch working;
    slice.launch.count = std::min(end - slice.launch.first, is_interpreted() ? kItemsPerSlice * threads() : end);
    used = std::max(used, share_items(slice));
    if (is_interpreted()) note_interpreted(working.seconds());
  }
  return used;
}

void HostExecutable::note_interpreted(double seconds) {
  jit_->note_work(*code_, seconds);
  if (!is_interpreted()) std::fill(seconds_per_item_.begin(), seconds_per_item_.end(), 0);
}

void HostExecutable::finish_compiling() {
  if (code_) jit_->finish(*code_);
  std::fill(seconds_per_item_.begin(), seconds_per_item_.end(), 0);
}

int HostExecutable::share_items(const Task& task) {
  int first = task.launch.first;
  const int end = first + task.launch.count;
  if (threads() == 1 || task.launch.count == 1) {
    run_items(0, task, first, end);
    return 1;
  }

  double& seconds_per_item = seconds_per_item_[static_cast<std::size_t>(task.launch.stage)];
  int tile = is_interpreted() ? interpreter::kBlock : jit_->vector_lanes();
  if (!is_interpreted() && seconds_per_item > kSecondsForALongItem) {
    tile = std::clamp(task.launch.count / threads(), 1, tile);
  }
  auto run_timed = [&](int from, int to) {
    const Stopwatch timer;
    run_items(0, task, from, to);
    // A thread that was descheduled must not make a short launch look long.
    const double measured = timer.seconds() / (to - from);
    seconds_per_item = seconds_per_item == 0 ? measured : std::min(measured, 2 * seconds_per_item);
  };
  if (seconds_per_item == 0) {
    run_timed(first, std::min(first + tile, end));
    if ((first += tile) >= end) return 1;
  }
  const bool timing = task.generation % kGenerationsPerTiming == 0;
  const double seconds = seconds_per_item * (end - first);
  const int tiles = (end - first - 1) / tile + 1;
  const int members = static_cast<int>(std::min<double>(seconds / kSecondsPerThread, std::min(threads(), tiles)));
  if (members <= 1) {
    timing ? run_timed(first, end) : run_items(0, task, first, end);
    return 1;
  }

  const int chunks =
      static_cast<int>(std::min<double>(seconds / kSecondsPerChunk, std::min(tiles, members * kMostChunksPerThread)));
  auto start_of = [&](std::int64_t chunk) {
    return static_cast<int>(std::min<std::int64_t>(first + tiles * chunk / chunks * tile, end));
  };
  jit_->pool.share(chunks, members, [&](int member, int chunk) {
    if (timing && chunk == 0 && member == 0) return run_timed(start_of(chunk), start_of(chunk + 1));
    run_items(member, task, start_of(chunk), start_of(chunk + 1));
  });
  return members;
}

void HostExecutable::run_items(int member, const Task& task, int first, int end) {
  Worker& worker = workers_[static_cast<std::size_t>(member)];
  const int stage = task.launch.stage;
  if (const auto& host = module().stages[static_cast<std::size_t>(stage)].host) {
    return host->call(module(), buffers_.data(), task.generation, task.run);
  }
  if (is_interpreted()) {
    const auto entry = worker.interpreters.try_emplace(stage, module(), routines_.at(stage), buffers_.data());
    return entry.first->second.run(first, end, task.generation, task.launch.argument, task.run);
  }
  if (!worker.scratch) {
    worker.interpreters.clear();
    std::memset(worker.scratch.emplace(code_->scratch_bytes()).data(), 0, code_->scratch_bytes());
  }
  code_->entry(stage)(buffers_.data(), worker.scratch->data(), first, end, task.generation, task.launch.argument,
                      task.run);
}

std::vector<interpreter::Arithmetic> HostExecutable::count_arithmetic(const Launch& launch) {
  const interpreter::Routine routine(module(), module().stages[static_cast<std::size_t>(launch.stage)]);
  return interpreter::Interpreter(module(), routine, buffers_.data()).count_arithmetic(launch.count, launch.argument);
}

void HostExecutable::write(ir::BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) {
  std::memcpy(memory_[buffer].data() + offset, bytes.data(), bytes.size());
}

void HostExecutable::read(ir::BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) {
  std::memcpy(bytes.data(), memory_[buffer].data() + offset, bytes.size());
}

void HostExecutable::zero(ir::BufferId buffer) { std::memset(buffers_[buffer], 0, module().buffers[buffer].bytes()); }

}  // namespace cardumen::runtime
