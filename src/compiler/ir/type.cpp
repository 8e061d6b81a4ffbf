#include "compiler/ir/type.hpp"

#include <bit>

namespace cardumen::ir {

static_assert(std::endian::native == std::endian::little, "a 32-bit value is read from the start of its 64-bit word");

std::uint64_t encode(Type type, double number) {
  switch (type) {
    case Type::f64:
      return std::bit_cast<std::uint64_t>(number);
    case Type::f32:
      return std::bit_cast<std::uint32_t>(static_cast<float>(number));
    case Type::u64:
      return static_cast<std::uint64_t>(number);
    default:
      return static_cast<std::uint32_t>(static_cast<std::int64_t>(number));
  }
}

double decode(Type type, std::uint64_t bits) {
  switch (type) {
    case Type::f64:
      return std::bit_cast<double>(bits);
    case Type::f32:
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case Type::i32:
      return static_cast<std::int32_t>(bits);
    default:
      return static_cast<double>(bits);
  }
}

}  // namespace cardumen::ir
