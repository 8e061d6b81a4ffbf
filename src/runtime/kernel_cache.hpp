#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cardumen::runtime {

/// One compiled module in the user's kernel cache. A cache that is corrupt, read-only or absent is only a miss.
class CacheEntry {
 public:
  /// `recipe` is everything that decides the compiled bytes: source or its digest, flags and compiler.
  explicit CacheEntry(const std::vector<std::string>& recipe);

  [[nodiscard]] std::optional<std::string> read() const;
  void write(const std::string& binary) const;

  [[nodiscard]] const std::string& key() const { return key_; }

 private:
  [[nodiscard]] std::string checksum(std::string_view binary) const;

  std::string key_;
  std::optional<std::filesystem::path> folder_;
};

}  // namespace cardumen::runtime
