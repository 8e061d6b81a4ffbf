#include "runtime/cpu/compiler.hpp"

#include <unistd.h>

#include <sstream>

#include "support/error.hpp"
#include "support/instruction_set.hpp"
#include "support/messages.hpp"

namespace cardumen::runtime {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> find_program(const std::string& name) {
  auto is_program = [](const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) return is_program(name) ? std::optional<fs::path>(name) : std::nullopt;
  std::istringstream folders(environment("PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.empty() && is_program(fs::path(folder) / name)) return fs::path(folder) / name;
  }
  return std::nullopt;
}

fs::path find_compiler() {
  if (const auto chosen = environment("CARDUMEN_CXX")) {
    if (const auto path = find_program(*chosen)) return *path;
    throw DeviceError("CARDUMEN_CXX names '{}', which is not a program", printable(*chosen));
  }
  for (const char* name : {"c++", "g++", "clang++"}) {
    if (const auto path = find_program(name)) return *path;
  }
  throw DeviceError("no C++ compiler on the PATH; install one, or name it in CARDUMEN_CXX");
}

}  // namespace

Compiler::Compiler(int lanes) {
  const fs::path path = find_compiler();
  identity_ = fmt::format("{} {} {}", fs::canonical(path).string(), fs::file_size(path),
                          fs::last_write_time(path).time_since_epoch().count());
  command_ = {path,
              "-std=c++17",
              "-ffp-contract=off",
              "-fno-math-errno",
              "-fno-trapping-math",
              "-fno-strict-aliasing",
              "-fno-exceptions",
              "-fPIC",
              "-shared",
              "-nostdlib",
              "-pipe",
              "-w"};
  if (lanes == 1) {
    command_.insert(command_.end(), {"-O2", "-fno-tree-vectorize", "-fno-tree-slp-vectorize"});
  } else {
    // Vector code arrives optimised. It runs as fast this way as with -O2, and compiles in three quarters of the time.
    command_.insert(command_.end(), {"-O1", "-fexpensive-optimizations", "-fcaller-saves"});
  }
  const InstructionSet set = host_instruction_set();
  if (set != InstructionSet::portable) command_.insert(command_.end(), {"-mavx2", "-mfma"});
  if (set == InstructionSet::avx512 && (lanes == 1 || lanes == 16)) {
    command_.insert(command_.end(), {"-mavx512f", "-mavx512dq", "-mavx512vl"});
  }
}

Compilation::Compilation(const Compiler& compiler, const std::string& source) : program_(compiler.command()[0]) {
  const fs::path& folder = folder_.path();
  if (!write_bytes(folder / "kernels.cpp", source)) throw DeviceError("cannot write in {}", folder.string());
  std::vector<std::string> words = compiler.command();
  words.insert(words.end(), {folder / "kernels.cpp", "-o", folder / "kernels.so", "-lm"});
  // Its own temporary files go where they are removed even if it is stopped. It may outlast the thread that wanted it.
  try {
    process_.emplace(words, Process::Options{.variable = "TMPDIR=" + folder.string(), .dies_with_parent = false});
  } catch (const InputError& error) {
    throw DeviceError("{}", error.what());
  }
}

std::optional<std::string> Compilation::library(bool wait) {
  if (!folder_.is_own()) throw DeviceError("the compiler belongs to the parent of this process");
  const std::optional<std::string> ending = process_->ending(wait, errors_);
  if (!ending) return std::nullopt;
  std::optional<std::string> binary = read_bytes(folder_.path() / "kernels.so");
  if (ending->empty() && binary) return binary;
  constexpr std::size_t kShownBytes = 2000;
  throw DeviceError("{} could not compile the kernels (GCC 12 or Clang 14, or later, is needed)\n{}", program_,
                    errors_.substr(0, kShownBytes));
}

}  // namespace cardumen::runtime
