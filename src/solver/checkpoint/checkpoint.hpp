#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>

#include "solver/run/run_record.hpp"
#include "support/communicator.hpp"
#include "support/file_lock.hpp"
#include "support/stopwatch.hpp"

namespace cardumen::solver {

using Serialize = std::function<void(const Serializer&)>;

/// The file of a search; docs/long-runs.md has its format. Its part "engine" is for the build that wrote it, and the
/// rest is stable. Of several ranks, the first alone touches the file.
class Checkpoint {
 public:
  static constexpr int kFormat = 2;
  using Warn = std::function<void(const std::string&)>;

  /// One that has no file.
  Checkpoint() = default;
  /// Reads the file if there is one. Throws InputError, and leaves it as it is, unless it is a whole checkpoint
  /// that no other search is using.
  Checkpoint(std::filesystem::path path, std::optional<double> seconds_between, const Communicator* ranks, Warn warn);

  /// One thread at a time gets the contents, to save to.
  void access(const Serialize& action);
  /// A failure costs a warning, and leaves the last good file.
  void write();
  void write_if_due();
  /// Unless the user has said how often, saving is kept to a hundredth of the time.
  [[nodiscard]] double seconds_between(double seconds_saving) const;

  /// Of a file in format 1, whose migration needs the problem.
  std::string format_1_body;
  /// Saves what all the runs share, just before each write.
  Serialize save_shared;

 private:
  void read(std::string_view bytes);

  std::filesystem::path path_;
  std::optional<FileLock> lock_;
  std::optional<double> seconds_between_;
  bool writes_ = false;
  Warn warn_;
  std::recursive_mutex mutex_;
  Serializer contents_;
  Stopwatch since_writing_;
  bool has_failed_ = false;
};

/// The place in a checkpoint, or in none, of one run or of a batch of runs that share the engine's state.
class CheckpointSection {
 public:
  struct Search {
    Serialize state;
    std::function<RunRecord(int run)> record;
    int runs = 1;
  };

  CheckpointSection() = default;
  CheckpointSection(Checkpoint* file, std::string name, int first_run)
      : file_(file), name_(std::move(name)), first_run_(first_run) {}
  explicit operator bool() const { return file_ != nullptr; }

  [[nodiscard]] bool has_state() const;
  void load_state(const Serialize& state) const;
  [[nodiscard]] std::optional<RunRecord> saved_record() const;

  /// Saves if it is time, by the clock of the latest of the ranks.
  void pause(const Search& search, const Communicator* ranks);
  /// Saves the engine's state for the last time, before a batch that will not be whole.
  void freeze(const Search& search);
  /// Adds to that state, if it is frozen.
  void amend(const Serialize& addition) const;
  /// Saves at the end.
  void close(const Search& search);

  /// For another rank.
  [[nodiscard]] std::string exported() const;
  void import(std::string_view bytes) const;

 private:
  void save(const Search& search) const;

  Checkpoint* file_ = nullptr;
  std::string name_;
  int first_run_ = 0;
  bool is_frozen_ = false;
  Stopwatch since_saving_;
  double seconds_saving_ = 0;
};

}  // namespace cardumen::solver
