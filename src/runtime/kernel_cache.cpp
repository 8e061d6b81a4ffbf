#include "runtime/kernel_cache.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/files.hpp"
#include "support/hash.hpp"

namespace cardumen::runtime {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> cache_folder() {
  if (const auto folder = environment("CARDUMEN_CACHE")) return *folder;
  if (const auto folder = environment("XDG_CACHE_HOME")) return fs::path(*folder) / "cardumen";
  if (const auto home = environment("HOME")) return fs::path(*home) / ".cache" / "cardumen";
  return std::nullopt;
}

/// Cached code gets run, so it must be this user's and no one else's to change.
bool is_ours(const fs::path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && status.st_uid == geteuid() && (status.st_mode & S_IWOTH) == 0;
}

}  // namespace

CacheEntry::CacheEntry(const std::vector<std::string>& recipe) : folder_(cache_folder()) {
  Hash hash;
  for (const std::string& part : recipe) hash.add(fmt::format("{}:", part.size())).add(part);
  key_ = hash.digest();
}

std::string CacheEntry::checksum(std::string_view binary) const { return Hash().add(key_).add(binary).digest(); }

std::optional<std::string> CacheEntry::read() const {
  if (!folder_ || !is_ours(*folder_) || !is_ours(*folder_ / key_)) return std::nullopt;
  const std::string contents = read_bytes(*folder_ / key_).value_or("");
  if (contents.size() <= key_.size()) return std::nullopt;
  std::string binary = contents.substr(key_.size());
  if (!contents.starts_with(checksum(binary))) return std::nullopt;
  return binary;
}

void CacheEntry::write(const std::string& binary) const {
  if (!folder_) return;
  std::error_code ignored;
  if (fs::create_directories(*folder_, ignored)) fs::permissions(*folder_, fs::perms::owner_all, ignored);
  if (!is_ours(*folder_)) return;
  const fs::path draft = *folder_ / fmt::format("{}.{}", key_, gettid());
  if (write_bytes(draft, checksum(binary) + binary)) {
    fs::permissions(draft, fs::perms::owner_read | fs::perms::owner_write, ignored);
    fs::rename(draft, *folder_ / key_, ignored);
  }
  fs::remove(draft, ignored);
}

}  // namespace cardumen::runtime
