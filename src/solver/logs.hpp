#pragma once

#include <fstream>
#include <mutex>

#include "solver/run/history.hpp"
#include "solver/run/options.hpp"

namespace cardumen::solver {

/// A table that grows as a search goes on. Whole lines reach the file a few times a second.
///
/// A checkpoint notes where the file ended, and how far each run had got in it. A search that resumes drops the later
/// lines, since it will make them again, and does not repeat the earlier ones.
class LogFile {
 public:
  /// Nothing is written before the first line. Throws InputError if the file cannot be written.
  LogFile(std::string path, std::string header);

  /// `position` rises within a run; a negative one is never a repeat.
  void add(int run, std::int64_t position, const std::string& line);
  void save(const Serializer& stable, const Serializer& engine);
  void resume(const Serializer& stable, const Serializer& engine);
  /// Returns why it could not all be written, if so.
  std::optional<std::string> finish();

 private:
  void flush();

  std::string path_;
  std::string header_;
  std::string pending_;
  std::string last_line_;
  std::uintmax_t bytes_ = 0;             // that the file keeps
  std::vector<std::int64_t> positions_;  // of each run
  std::ofstream file_;
  std::optional<std::string> failure_;
  Stopwatch since_flush_;
};

/// The history of a search and the logs that its options name. Any thread may add to them.
class Logs {
 public:
  /// Makes the options and the monitor feed them. Of several ranks, the first alone writes.
  Logs(const problem::Problem& problem, Options& options, Monitor& monitor);

  /// Of a checkpoint.
  void save(const Serializer& contents);
  void resume(const Serializer& contents);
  /// Returns why any could not be written.
  std::vector<std::string> finish();

  History history;

 private:
  std::mutex mutex_;
  std::map<std::string, LogFile> files_;
};

}  // namespace cardumen::solver
