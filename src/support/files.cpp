#include "support/files.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "support/error.hpp"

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
