#pragma once

#include <string>

#include "support/stopwatch.hpp"

namespace cardumen::cli {

/// From now on, the first Ctrl-C or SIGTERM only sets a flag. A second one, over a second later, ends the program at
/// once.
void catch_interrupts();
bool is_interrupted();

/// Standard output. Throws if it cannot be written.
void print(const std::string& text);

/// Standard error. On a terminal, progress is one line that is rewritten; elsewhere it is a line every few seconds.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  /// On a terminal. Elsewhere a line is written every few seconds.
  static bool is_live();

  void show(const std::string& text);
  void warn(const std::string& text);
  void clear();

 private:
  Stopwatch clock_;
  double next_line_ = 2;
  bool is_showing_ = false;
};

}  // namespace cardumen::cli
