#include "runtime/cpu/compiler.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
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

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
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
  // The compiler's own temporary files go where they are removed even if it is stopped.
  std::vector<std::string> variables{"TMPDIR=" + folder.string()};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("TMPDIR=")) variables.emplace_back(*variable);
  }

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, (folder / "log").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  // A process group of its own lets one signal stop the driver and its children.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawn(&process_, program_.c_str(), &files, &attributes, pointers_to(words).data(),
                                pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw DeviceError("cannot start {}: {}", program_, std::strerror(error));
}

Compilation::~Compilation() {
  if (process_ == 0 || !folder_.is_own()) return;
  kill(-process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

std::optional<std::string> Compilation::library(bool wait) {
  if (!folder_.is_own()) throw DeviceError("the compiler belongs to the parent of this process");
  int status = 0;  // stays 0 in a process that ignores SIGCHLD, where the output alone tells
  pid_t finished = 0;
  do {
    finished = waitpid(process_, &status, wait ? 0 : WNOHANG);
  } while (finished < 0 && errno == EINTR);
  if (finished == 0) return std::nullopt;
  process_ = 0;
  std::optional<std::string> binary = read_bytes(folder_.path() / "kernels.so");
  if (status == 0 && binary) return binary;
  constexpr std::size_t kShownBytes = 2000;
  throw DeviceError("{} could not compile the kernels (GCC 12 or Clang 14, or later, is needed)\n{}", program_,
                    read_bytes(folder_.path() / "log").value_or("").substr(0, kShownBytes));
}

}  // namespace cardumen::runtime
