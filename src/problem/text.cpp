#include "problem/text.hpp"

#include <utf8proc.h>

#include <array>
#include <charconv>
#include <cstring>
#include <fstream>
#include <memory>

#include "support/error.hpp"
#include "support/messages.hpp"

namespace cardumen::problem {

std::string read_text_file(const std::filesystem::path& path, std::uint64_t limit) {
  const std::string shown = printable(path.string(), kLongestPath);
  std::error_code unknown;
  if (std::filesystem::is_directory(path, unknown)) throw InputError("{}: is a folder, not a file", shown);
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("{}: cannot be read: {}", shown, std::strerror(errno));

  // A pipe has no size to ask for, so the limit also holds while reading.
  const std::uint64_t size = std::filesystem::file_size(path, unknown);
  bool too_large = !unknown && size > limit;
  std::string text;
  for (std::array<char, 1U << 16U> chunk{}; !too_large && file.read(chunk.data(), chunk.size()).gcount() > 0;) {
    const std::string_view bytes(chunk.data(), static_cast<std::size_t>(file.gcount()));
    if (bytes.find('\0') != std::string_view::npos) {
      throw InputError("{}: is not UTF-8 text; save it as UTF-8 (from a spreadsheet, as \"CSV UTF-8\")", shown);
    }
    too_large = text.append(bytes).size() > limit;
  }
  if (too_large) throw InputError("{}: is past the limit of {}", shown, byte_size(static_cast<double>(limit)));
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

namespace {

std::optional<std::string> normalized(std::string_view text, int folding) {
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &result,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | folding));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(result, std::free);
  if (size < 0) return std::nullopt;
  return std::string(result, result + size);
}

}  // namespace

std::optional<std::string> composed(std::string_view text) { return normalized(text, 0); }

std::optional<std::string> folded(std::string_view text) {
  return normalized(text, UTF8PROC_CASEFOLD | UTF8PROC_COMPAT | UTF8PROC_IGNORE);
}

std::string_view trimmed(std::string_view text) {
  for (bool again = true; again;) {
    again = false;
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00A0"}) {
      for (; text.starts_with(space); again = true) text.remove_prefix(space.size());
      for (; text.ends_with(space); again = true) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string SourceText::position(std::size_t offset) const {
  if (line == 0) return file;
  int at_line = line;
  int at_column = column;
  for (const char byte : std::string_view(text).substr(0, offset)) {
    if (byte == '\n') {
      ++at_line;
      at_column = 1;
    } else if (!continues_a_character(byte)) {
      ++at_column;
    }
  }
  return fmt::format("{}:{}:{}", file, at_line, at_column);
}

}  // namespace cardumen::problem
