#include "support/messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>

namespace cardumen {
namespace {

constexpr std::size_t kLongestList = 32;

/// Edits between two words, ignoring case. Swapping two neighbours is one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::vector<std::size_t>> edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::iota(edits[0].begin(), edits[0].end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    edits[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      edits[i][j] = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1, edits[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
      }
    }
  }
  return edits[a.size()][b.size()];
}

std::string letters_of(std::string_view word) {
  std::string letters(word);
  std::erase_if(letters, [](char letter) { return letter == '-' || letter == '_'; });
  return letters;
}

}  // namespace

std::string printable(std::string_view text, std::size_t longest) {
  std::string shown;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (shown.size() >= longest && !continues_a_character(letter)) return shown + "...";
    shown += byte < 0x20 || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return shown;
}

std::string listed(const std::vector<std::string>& words) {
  std::string list;
  for (std::size_t k = 0; k < words.size(); ++k) {
    if (k == kLongestList) return fmt::format("{} and {} more", list, words.size() - k);
    list += (k == 0 ? "" : ", ") + printable(words[k]);
  }
  return list;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& known) {
  word = word.substr(0, kLongestWord);
  const std::string* nearest = nullptr;
  std::size_t fewest = std::min(word.size(), word.size() / 3 + 2);
  for (const std::string& candidate : known) {
    const std::string_view start = std::string_view(candidate).substr(0, kLongestWord);
    const std::size_t edits = letters_of(word) == letters_of(start) ? 0 : edit_distance(word, start);
    if (edits < fewest) {
      fewest = edits;
      nearest = &candidate;
    }
  }
  return nearest == nullptr ? "" : fmt::format("; did you mean '{}'?", printable(*nearest));
}

std::string unknown_word(std::string_view kind, std::string_view word, const std::vector<std::string>& known) {
  const std::string hint = suggestion(word, known);
  return fmt::format("unknown {} '{}'{} The choices are {}", kind, printable(word), hint.empty() ? "." : hint,
                     listed(known));
}

std::string scaled(double amount, const std::array<const char*, 4>& units) {
  std::size_t unit = 0;
  for (; amount >= 999.5 && unit + 1 < units.size(); ++unit) amount /= 1000;
  const int decimals = amount < 9.995 ? 2 : amount < 99.95 ? 1 : 0;
  return fmt::format("{:.{}f} {}", amount, decimals, units[unit]);
}

std::string byte_size(double bytes) { return scaled(bytes / 1e3, {"kB", "MB", "GB", "TB"}); }

std::string flops(double per_second) { return scaled(per_second / 1e3, {"kflop/s", "Mflop/s", "Gflop/s", "Tflop/s"}); }

std::string shell_word(std::string_view text) {
  auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=:,./@%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

std::string duration(double seconds) { return scaled(seconds * 1e9, {"ns", "µs", "ms", "s"}); }

}  // namespace cardumen
