#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "compiler/ir/builder.hpp"

namespace cardumen::ir {
namespace {

Id evaluate(Builder& builder, const Node& node) {
  constexpr std::size_t kBytes = kLaneChunk * sizeof(std::uint64_t);
  alignas(std::uint64_t) std::array<std::array<std::byte, kBytes>, 4> lanes{};
  std::vector<Type> types;
  for (const Id arg : node.args) {
    std::memcpy(lanes[types.size()].data(), &builder[arg].literal, sizeof(std::uint64_t));
    types.push_back(builder[arg].type);
  }
  find_overload(node.op, types, node.type)
      ->kernel(lanes[3].data(), lanes[0].data(), lanes[1].data(), lanes[2].data(), 1);
  std::uint64_t bits = 0;
  std::memcpy(&bits, lanes[3].data(), size_of(node.type));
  return builder.constant(node.type, bits);
}

/// `other op known`, or the reverse for the operations that commute. Only identities that hold bit for bit.
std::optional<Id> with_one_constant(const Node& node, Id other, Id known, double value) {
  const bool exact = !is_float(node.type);
  const bool truth = node.type == Type::boolean && value != 0;
  switch (node.op) {
    case Op::add:
    case Op::sub:
    case Op::bit_xor:
    case Op::shift_left:
    case Op::shift_right:
      if (exact && value == 0) return other;
      break;
    case Op::mul:
      if (exact && value == 0) return known;
      [[fallthrough]];
    case Op::div:
      if (value == 1) return other;
      break;
    case Op::bit_and:
      if (value == 0 || truth) return truth ? other : known;
      break;
    case Op::bit_or:
      if (value == 0 || truth) return truth ? known : other;
      break;
    default:
      break;
  }
  return std::nullopt;
}

bool commutes(Op op) {
  return op == Op::add || op == Op::mul || op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor;
}

bool has_exact_reciprocal(double value) {
  int exponent = 0;
  return std::abs(std::frexp(value, &exponent)) == 0.5 && std::abs(exponent) < 100;
}

}  // namespace

std::optional<Id> fold(Builder& builder, const Node& node) {
  auto number = [&](Id id) { return builder.program().number(id); };
  const Ids& args = node.args;
  if (std::all_of(args.begin(), args.end(), number)) return evaluate(builder, node);
  if (node.op == Op::select) {
    if (const auto test = number(args[0])) return args[*test != 0 ? 1 : 2];
    if (args[1] == args[2]) return args[1];
  }
  if (args.size() != 2) return std::nullopt;
  if (const auto right = number(args[1])) {
    // A truth that became a number, and is tested again.
    const Node& left = builder[args[0]];
    if (node.op == Op::not_equal && *right == 0 && left.op == Op::select && number(left.args[1]) == 1 &&
        number(left.args[2]) == 0) {
      return left.args[0];
    }
    if (node.op == Op::div && is_float(node.type) && has_exact_reciprocal(*right)) {
      return builder.apply(Op::mul, {args[0], builder.constant(node.type, encode(node.type, 1 / *right))});
    }
    return with_one_constant(node, args[0], args[1], *right);
  }
  if (const auto left = number(args[0]); left && commutes(node.op)) {
    return with_one_constant(node, args[1], args[0], *left);
  }
  return std::nullopt;
}

}  // namespace cardumen::ir
