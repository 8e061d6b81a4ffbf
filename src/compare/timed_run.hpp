#pragma once

#include "solver/run/run.hpp"

namespace cardumen::compare {

/// How the host drives a device.
enum class TransferMode : std::uint8_t {
  resident,       // the population stays on the device
  round_trip,     // it is copied out and back in every generation
  per_candidate,  // each candidate is copied in, launched and copied out alone
};

/// The search that every row repeats.
struct Workload {
  const solver::SearchProgram& program;
  int generations;
  std::function<bool()> is_interrupted;

  /// Of one run, generation 0 aside.
  [[nodiscard]] double evaluations_through(int generation) const;
};

struct Interrupted {};

/// One timed pass over the start of a course, or all of it. The device is idle at every reading of the clock.
class TimedRun {
 public:
  /// Clears the state, and runs generation 0.
  TimedRun(const Workload& workload, runtime::Executable& executable, TransferMode transfer_mode);

  /// Goes on to the end, or until the repeat has taken about so long. Throws Interrupted.
  void proceed(double most_seconds, int batch);

  /// Runs the rest untimed, as fast as the device can.
  solver::Run& finish();

  [[nodiscard]] bool is_whole() const { return evaluations >= workload_.evaluations_through(workload_.generations); }
  [[nodiscard]] int generation() const { return run_.generation(); }

  double opening = 0;  // generation 0
  double compute = 0;
  double transfer = 0;
  double evaluations = 0;

 private:
  void timed(double& total, const std::function<void()>& work);
  void copy_out_and_back(ir::BufferId buffer, std::uint64_t first, std::uint64_t count);
  void step_by_round_trip();
  void step_by_candidate(double most_seconds);

  const Workload& workload_;
  runtime::Executable& executable_;
  TransferMode transfer_mode_;
  solver::Run run_;
  std::vector<std::byte> host_copy_;
};

}  // namespace cardumen::compare
