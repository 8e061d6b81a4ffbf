#pragma once

#include <bit>
#include <map>
#include <memory_resource>
#include <unordered_map>

#include "compiler/ir/module.hpp"

namespace cardumen::ir {

/// Appends nodes to a program. Constants are folded, equal values are built once, and a value is
/// placed outside every loop that it does not depend on.
class Builder {
 public:
  using Body = std::function<Ids(const Ids& parameters)>;

  Builder(Module& module, std::string name);

  /// Makes room for so many nodes.
  void reserve(std::size_t nodes);

  Id constant(Type type, std::uint64_t bits);
  Id index(std::int64_t value) { return constant(Type::i32, static_cast<std::uint32_t>(value)); }
  Id input(Input which);
  Id parameter(Type type, bool wide = false);

  /// An arithmetic operation. `result` is needed by conversions alone.
  Id apply(Op op, Ids args, Type result = Type::none);

  Id load(BufferId buffer, Id row, Id column);
  void store(BufferId buffer, Id row, Id column, Id value);
  BufferId allocate(std::string name, Type type, std::uint64_t size);
  Ids call(std::uint64_t function, Ids args);

  /// Any node with no region, other than a call.
  Id add(Node node);

  /// A node with a region, which `body` fills. Returns its results. If `body` throws, the region is dropped.
  Ids nest(Node head, const Body& body);

  /// A region that no node owns, to be copied where it is needed. Like a loop's, it may use the values around it, and
  /// what does not depend on its parameters is placed before it.
  Region detached(const std::vector<Type>& parameters, const Body& body);

  /// How many regions are open.
  [[nodiscard]] std::size_t depth() const { return scopes_.size() - 1; }

  /// Builds just before the open regions that lie deeper than `depth`, so that they all see the result.
  void outside(std::size_t depth, const std::function<void()>& body);

  /// Whether a value may be used at the current point.
  [[nodiscard]] bool visible(Id id) const;

  void suggest_name(Id id, const std::string& name);

  Program finish(Ids yields = {});

  const Node& operator[](Id id) const { return program_[id]; }
  [[nodiscard]] const Program& program() const { return program_; }
  Module& module() { return module_; }

 private:
  struct Place {
    std::size_t depth;
    std::uint64_t scope;
  };
  struct Scope {
    std::uint64_t id;
    bool is_loop;
    Ids body{};
  };
  /// The operation and type, the literal, the time of a load, and up to eight operands, two to a word.
  using Key = std::array<std::uint64_t, 7>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const noexcept {
      std::uint64_t hash = 0;
      for (const std::uint64_t word : key) hash = (std::rotl(hash, 23) ^ word) * 0x9E3779B97F4A7C15U;
      return hash;
    }
  };

  [[nodiscard]] Key key_of(const Node& node) const;
  [[nodiscard]] std::size_t depth_for(const Node& node) const;
  [[nodiscard]] bool is_movable(const Node& node) const;
  Id define(Node&& node, std::size_t depth);
  Id place(Node&& node, std::size_t depth);
  Region filled(const std::vector<Node>& parameters, bool is_loop, const Body& body);
  std::optional<Ids> without_region(const Node& head, const Body& body);

  Module& module_;
  Program program_;
  std::vector<Place> places_;
  std::vector<Scope> scopes_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<Key, Id, KeyHash> known_{&arena_};
  // Loads are shared only while the clock of their buffer stands still.
  std::uint64_t clock_ = 0;
  std::uint64_t last_boundary_ = 0;
  std::map<std::uint64_t, std::uint64_t> last_store_;
};

/// An existing or constant value equal to an arithmetic node, if its operands make that plain.
std::optional<Id> fold(Builder& builder, const Node& node);

}  // namespace cardumen::ir
