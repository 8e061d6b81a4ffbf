#pragma once

#include <cstdint>
#include <functional>

namespace cardumen {

/// Random numbers for the host, the same with every compiler: SplitMix64 (Steele, Lea and Flood, 2014).
class SplitMix64 {
 public:
  SplitMix64(std::uint64_t seed, std::uint64_t stream) : state_(mixed(mixed(seed) + stream)) {}

  /// In [0, 1).
  double uniform() { return static_cast<double>(mixed(state_ += kStep) >> 11U) * 0x1p-53; }

  static constexpr std::uint64_t kStep = 0x9E37'79B9'7F4A'7C15;

  /// For plain and for traced words. `word_of` turns a constant into one.
  template <class Word>
  static Word mixed(Word word, const auto& word_of) {
    word = (word ^ (word >> 30U)) * word_of(0xBF58'476D'1CE4'E5B9U);
    word = (word ^ (word >> 27U)) * word_of(0x94D0'49BB'1331'11EBU);
    return word ^ (word >> 31U);
  }

 private:
  static std::uint64_t mixed(std::uint64_t word) { return mixed(word, std::identity()); }

  std::uint64_t state_;
};

}  // namespace cardumen
