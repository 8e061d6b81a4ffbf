#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cardumen::ir {

/// Indices are i32; u32 and u64 hold random words, counts and the bits of floats.
enum class Type : std::uint8_t { none, boolean, i32, u32, u64, f32, f64 };

constexpr std::size_t kTypeCount = 7;

constexpr bool is_float(Type type) { return type == Type::f32 || type == Type::f64; }

constexpr std::size_t size_of(Type type) { return type == Type::u64 || type == Type::f64 ? 8 : 4; }

constexpr std::string_view name_of(Type type) {
  constexpr std::array<std::string_view, kTypeCount> kNames{"none", "bool", "i32", "u32", "u64", "f32", "f64"};
  return kNames[static_cast<std::size_t>(type)];
}

/// The bits of the value of `type` nearest to `number`, in the low end of the word.
std::uint64_t encode(Type type, double number);

double decode(Type type, std::uint64_t bits);

}  // namespace cardumen::ir
