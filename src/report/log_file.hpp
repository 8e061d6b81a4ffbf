#pragma once

#include <fstream>
#include <mutex>
#include <vector>

#include "support/stopwatch.hpp"

namespace cardumen::report {

/// A table that grows as a search goes on. Whole lines reach the file a few times a second. Any thread may add one.
class LogFile {
 public:
  /// Nothing is written before the first line. A search that resumes adds to the file.
  LogFile(std::string path, std::string header, bool appends)
      : path_(std::move(path)), pending_(std::move(header)), appends_(appends) {}

  void add(std::string_view lines);

  /// Returns why it could not all be written, if so.
  std::vector<std::string> finish();

 private:
  void flush();

  std::string path_;
  std::string pending_;
  bool appends_;
  bool has_begun_ = false;
  std::ofstream file_;
  std::string failure_;
  Stopwatch since_flush_;
  std::mutex mutex_;
};

}  // namespace cardumen::report
