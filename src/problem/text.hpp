#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace cardumen::problem {

/// A user's UTF-8 file, without its byte-order mark. Throws InputError if it cannot be read or is past `limit` bytes.
std::string read_text_file(const std::filesystem::path& path, std::uint64_t limit);

/// Unicode's composed form, so that names which look alike are alike. Nothing if the text is not UTF-8.
std::optional<std::string> composed(std::string_view text);

/// The same, without the case and width of its letters, or invisible characters.
std::optional<std::string> folded(std::string_view text);

std::string_view trimmed(std::string_view text);

/// A number as programmers write it, filling the whole text.
std::optional<double> parse_number(std::string_view text);

/// A piece of a user's text, and where it stands.
struct SourceText {
  std::string text;
  std::string file{};
  int line = 0;  // 0 if it comes from no file
  int column = 0;

  /// "fit.toml:2:19", for a byte of the text.
  [[nodiscard]] std::string position(std::size_t offset = 0) const;
};

}  // namespace cardumen::problem
