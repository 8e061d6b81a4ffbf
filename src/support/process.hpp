#pragma once

#include <sys/types.h>

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cardumen {

/// A program that is started with no shell, with a pipe for each standard stream. It has a process group of its own,
/// which is killed with this object. The copy that a `fork` makes leaves it alone.
class Process {
 public:
  enum Stream : std::uint8_t { kInput, kOutput, kErrors };

  struct Options {
    std::filesystem::path folder{};
    std::string variable{};  // "NAME=value", which overrules the environment
    /// Whether it is also killed when this process, or the thread that started it, dies. That costs a helper process.
    bool dies_with_parent = true;
  };

  /// Throws InputError if the program cannot be started.
  Process(std::vector<std::string> words, Options options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// For `poll`; -1 once it is closed.
  [[nodiscard]] int descriptor(Stream stream) const { return ends_[stream]; }

  /// Takes from the front of `text` what the pipe has room for.
  void send(std::string& text) const;
  void close(Stream stream);

  /// Appends what has arrived, and closes the stream at its end.
  void receive(Stream stream, std::string& text);

  /// Nothing while it runs, "" after an exit with status 0, and otherwise how it ended.
  std::optional<std::string> ending(bool wait = false);
  /// The same, while it gathers what the program writes to its standard error.
  std::optional<std::string> ending(bool wait, std::string& errors);

 private:
  void release();

  std::array<int, 3> ends_{-1, -1, -1};
  int spare_reader_ = -1;  // so that writing to a dead program raises no SIGPIPE
  pid_t id_ = 0;
  pid_t parent_;
  bool dies_with_parent_;
};

}  // namespace cardumen
