#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>

#include "support/communicator.hpp"
#include "support/file_lock.hpp"
#include "support/serializer.hpp"
#include "support/stopwatch.hpp"

namespace cardumen::solver {

/// A file of named parts, each of named fields. docs/long-runs.md has its format. Of several ranks, the first alone
/// touches it.
class Checkpoint {
 public:
  static constexpr int kFormat = 1;

  using Fields = Serializer::Fields;
  using Warn = std::function<void(const std::string&)>;

  /// One that has no file.
  Checkpoint() = default;

  /// Reads the file if there is one. Throws InputError, and leaves it as it is, unless it is a whole checkpoint
  /// that no other search is using.
  Checkpoint(std::filesystem::path path, std::optional<double> seconds_between, const Communicator* ranks, Warn warn);

  [[nodiscard]] Fields part(const std::string& name) const;
  void put(const std::string& name, Fields fields);

  /// A failure costs a warning, and leaves the last good file.
  void write();
  void write_if_due();

  /// Unless the user has said how often, saving is kept to a hundredth of the time.
  [[nodiscard]] double seconds_between(double seconds_saving) const;

  static std::string encoded(const Fields& fields);
  static Fields decoded(std::string_view bytes);

  Stopwatch clock;  // of the search, earlier sittings included

 private:
  void read(std::string_view bytes);

  std::filesystem::path path_;
  std::optional<FileLock> claim_;
  std::optional<double> seconds_between_;
  bool writes_ = false;
  Warn warn_;
  mutable std::recursive_mutex mutex_;
  Fields fields_;  // under "part/field"
  Stopwatch since_writing_;
  bool has_failed_ = false;
};

/// One search's place in a checkpoint, or in none.
class CheckpointSection {
 public:
  using Save = std::function<void(Checkpoint::Fields&)>;

  CheckpointSection() = default;
  CheckpointSection(Checkpoint* file, std::string part) : file_(file), part_(std::move(part)) {}

  explicit operator bool() const { return file_ != nullptr; }

  /// Empty at a first start.
  [[nodiscard]] Checkpoint::Fields saved() const {
    return file_ == nullptr ? Checkpoint::Fields{} : file_->part(part_);
  }

  /// Saves if it is time, by the clock of the latest of the ranks.
  void pause(const Save& save, const Communicator* ranks);

  /// Saves for the last time.
  void close(const Save& save);

 private:
  Checkpoint* file_ = nullptr;
  std::string part_;
  Stopwatch since_saving_;
  double seconds_saving_ = 0;
};

}  // namespace cardumen::solver
