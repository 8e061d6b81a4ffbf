#include "support/files.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "support/error.hpp"
#include "support/messages.hpp"

namespace cardumen {

std::optional<std::string> read_bytes(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

bool write_bytes(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  return file.good();
}

void check_replaceable(const std::filesystem::path& path) {
  auto fault = [&](const char* cause) {
    return InputError("cannot write {}: {}", printable(path.string(), kLongestPath), cause);
  };
  std::error_code error;
  if (std::filesystem::exists(path, error) && !std::filesystem::is_regular_file(path, error)) {
    throw fault("it is not a file");
  }
  if (error && error != std::errc::no_such_file_or_directory) throw fault(error.message().c_str());
  // Only a real write shows a full disk, a quota or a name that is too long.
  std::string trial = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error).string() + "XXXXXX";
  const int file = mkstemp(trial.data());
  if (file < 0) throw fault(std::strerror(errno));
  unlink(trial.c_str());
  const int failure = write(file, "", 1) == 1 ? 0 : errno;
  close(file);
  if (failure != 0) throw fault(std::strerror(failure));
}

void replace_file(const std::filesystem::path& path, std::initializer_list<std::string_view> pieces) {
  std::error_code ignored;
  const std::string target = std::filesystem::weakly_canonical(path, ignored);
  const std::string draft = target + ".part";
  std::filesystem::remove(draft, ignored);
  std::FILE* file = std::fopen(draft.c_str(), "wbxe");
  auto put = [&](std::string_view bytes) { return std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size(); };
  bool is_whole = file != nullptr && std::all_of(pieces.begin(), pieces.end(), put) && std::fflush(file) == 0 &&
                  fsync(fileno(file)) == 0;
  is_whole = (file == nullptr || std::fclose(file) == 0) && is_whole;
  if (is_whole && std::rename(draft.c_str(), target.c_str()) == 0) return;
  const std::string reason = std::strerror(errno);
  std::filesystem::remove(draft, ignored);
  throw FileError(fmt::format("cannot write {}: {}", printable(path.string(), kLongestPath), reason));
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

TemporaryFolder::TemporaryFolder() : maker_(getpid()) {
  const std::string parent = environment("TMPDIR").value_or("/tmp");
  std::string pattern = parent + "/cardumen-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw DeviceError("cannot make a folder in {}: {}", parent, std::strerror(errno));
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (is_own()) std::filesystem::remove_all(path_, ignored);
}

bool TemporaryFolder::is_own() const { return maker_ == getpid(); }

}  // namespace cardumen
