#pragma once

#include <cstdint>

namespace cardumen {

/// Random numbers for the host, the same with every compiler: SplitMix64 (Steele, Lea and Flood, 2014).
class Dice {
 public:
  Dice(std::uint64_t seed, std::uint64_t stream) : state_(mixed(mixed(seed) + stream)) {}

  /// In [0, 1).
  double uniform() { return static_cast<double>(mixed(state_ += 0x9E37'79B9'7F4A'7C15) >> 11U) * 0x1p-53; }

 private:
  static std::uint64_t mixed(std::uint64_t word) {
    word = (word ^ word >> 30U) * 0xBF58'476D'1CE4'E5B9;
    word = (word ^ word >> 27U) * 0x94D0'49BB'1331'11EB;
    return word ^ word >> 31U;
  }

  std::uint64_t state_;
};

}  // namespace cardumen
