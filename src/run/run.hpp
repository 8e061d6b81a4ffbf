#pragma once

#include "run/survivors.hpp"
#include "support/stopwatch.hpp"

namespace cardumen::run {

struct Progress {
  double seconds;
  std::int64_t evaluations;
  Merit best;
  std::optional<double> share_done;
};

/// The best so far.
struct Sighting {
  std::int64_t generations;
  std::int64_t evaluations;
  Merit best;
  std::function<problem::Point()> point;  // to be called at once, if at all
};

/// The outside world, as a search sees it between batches of generations.
struct Watch {
  Stopwatch clock{};
  std::optional<double> seconds{};
  std::function<bool()> is_interrupted = [] { return false; };
  std::function<void(const Progress&)> show_progress{};

  /// Called before `is_interrupted`, at points that no clock decides: after every generation if so asked, and otherwise
  /// ever less often.
  std::function<void(const Sighting&)> observe{};
  bool sees_every_generation = false;

  mutable double last_report = 0;

  [[nodiscard]] std::optional<Stop> reason_to_stop() const;

  /// Shows the progress, a few times a second at most.
  void report(const std::function<Progress()>& progress) const;
};

/// The runs of a blueprint on a device. Both must outlive it, and the state must be zero.
class Run {
 public:
  Run(const Blueprint& blueprint, device::Executable& executable);

  /// Starts up to so many more generations, generation 0 alone the first time, and does not wait for them.
  void advance(int generations);

  /// The two halves of a generation, for an opaque problem.
  problem::Exchange ask();
  void tell();

  /// The exchange that `ask` gave, until `tell`.
  [[nodiscard]] problem::Exchange pending() const;

  void keep(const Snapshot& snapshot);

  /// Counts a generation whose launches the caller has made itself.
  void count_generation();

  /// Advances in batches until every run has stopped, or `watch` says so.
  void complete(const Watch& watch);

  [[nodiscard]] int generation() const { return generation_; }
  [[nodiscard]] int runs() const { return blueprint_.module->runs; }

  /// These wait for the device.
  bool is_over();
  Merit merit(int run);
  std::vector<double> best_genes(int run);
  std::vector<double> costs(int run);  // of the members
  std::int64_t evaluations(int run);
  std::int64_t undefined(int run);
  Stop stop(int run);
  int last_generation(int run);
  std::string fingerprint(int run);
  RunResult result(int run);
  Sighting sighting();

  /// Of all the runs together.
  std::string fingerprint();

 private:
  struct Latch {
    population::Halt halt = population::Halt::none;
    int generation = 0;
  };

  std::vector<double> read(ir::BufferId buffer, int run, std::int64_t first, std::int64_t count);
  std::vector<double> genes_in(int run, const pareto::Indices& rows);
  Front front(int run);
  [[nodiscard]] std::pair<const device::Launches&, device::Launches::const_iterator> next_launches() const;
  void catch_up();
  Progress progress(const Watch& watch);

  const Blueprint& blueprint_;
  device::Executable& executable_;
  int generation_ = -1;
  int caught_up_ = -1;
  std::vector<Latch> latches_;
  std::vector<Survivors> survivors_;  // of each run, with several objectives
  std::optional<Stop> cut_short_;
};

/// One run's fingerprint stands for itself.
std::string joint_fingerprint(const std::vector<std::string>& fingerprints);

/// What a score tells of its point: the value, and the violation of all constraints as one.
problem::Evaluation evaluation_of(const problem::Problem& problem, Merit merit, ir::Type real);

/// The point that some genes stand for, with what the problem gives there.
Solution solution_at(const problem::Problem& problem, const problem::Encoding& encoding,
                     const std::vector<double>& genes, Merit merit);

}  // namespace cardumen::run
