#pragma once

#include <limits>

namespace cardumen::device {

/// What is known of a run between two stretches. A pace is the seconds for one item in one generation.
struct Outlook {
  int generation = 0;
  double cpu_pace = 0;  // 0 until it is measured
  bool awaits_compiler = false;
  double items_left = 0;
  bool may_end_sooner = false;
  double seconds_so_far = 0;
  double seconds_allowed = std::numeric_limits<double>::infinity();  // from the start

  /// The pace that the CPU is expected to keep up.
  [[nodiscard]] double lasting_pace() const;

  /// On the CPU. A search that may end at any time is expected to last as long again as it has.
  [[nodiscard]] double seconds_left() const;
};

/// What a GPU showed on a copy of the run.
struct Audition {
  double pace = 0;
  double seconds_copying = 0;  // the state, one way
};

/// When a run changes device.
class Policy {
 public:
  Policy() = default;
  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;
  virtual ~Policy() = default;

  [[nodiscard]] virtual bool prepares(const Outlook& outlook) const;
  [[nodiscard]] virtual bool moves(const Outlook& outlook, const Audition& gpu) const;

  /// `gpu_pace` is 0 until it is measured on the run itself.
  [[nodiscard]] virtual bool returns(const Outlook& outlook, double gpu_pace) const;

  /// Whether the run stands still while the GPU is prepared.
  [[nodiscard]] virtual bool waits() const { return false; }
};

}  // namespace cardumen::device
