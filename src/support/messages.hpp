#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace cardumen {

constexpr std::size_t kLongestWord = 80;
constexpr std::size_t kLongestPath = 400;

constexpr bool continues_a_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

/// A user's text, shortened and with control characters escaped, so that it is safe on a terminal.
std::string printable(std::string_view text, std::size_t longest = kLongestWord);

/// "a, b, c", cut short when the list is long.
std::string listed(const std::vector<std::string>& words);

/// "; did you mean 'x'?" for the known word nearest to a misspelt one, or nothing if none is near.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

/// "unknown algorithm 'ed'; did you mean 'de'? The choices are de, pso".
std::string unknown_word(std::string_view kind, std::string_view word, const std::vector<std::string>& known);

/// To three digits, in the unit that suits it. Each unit is a thousand of the one before.
std::string scaled(double amount, const std::array<const char*, 4>& units);

/// "1.5 GB".
std::string byte_size(double bytes);

/// "71.5 Gflop/s".
std::string flops(double per_second);

/// Text that a POSIX shell reads back as this one word.
std::string shell_word(std::string_view text);

/// "24.1 µs", to three digits.
std::string duration(double seconds);

}  // namespace cardumen
