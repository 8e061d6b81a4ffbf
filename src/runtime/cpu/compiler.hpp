#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/process.hpp"

namespace cardumen::runtime {

/// The system's C++ compiler, with the flags that keep generated code exact.
class Compiler {
 public:
  /// CARDUMEN_CXX, or the first usual name on the PATH. Throws DeviceError if there is none.
  /// Code of one lane stays scalar, and narrow vectors get the instructions of a CPU that has no wider.
  explicit Compiler(int lanes);

  [[nodiscard]] const std::vector<std::string>& command() const { return command_; }

  /// Changes when the compiler is replaced, and costs less than asking for its version.
  [[nodiscard]] const std::string& identity() const { return identity_; }

 private:
  std::vector<std::string> command_;
  std::string identity_;
};

/// A compiler at work in the background. It is stopped if nobody waits for it. The copy that a `fork` makes leaves it
/// alone, and has failed.
class Compilation {
 public:
  Compilation(const Compiler& compiler, const std::string& source);

  /// The shared library, once it is built. Throws DeviceError, with the compiler's words, if that fails.
  std::optional<std::string> library(bool wait);

 private:
  TemporaryFolder folder_;
  std::string program_;
  std::string errors_;
  std::optional<Process> process_;
};

}  // namespace cardumen::runtime
