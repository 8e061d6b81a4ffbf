#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/operations.hpp"

namespace cardumen::ir {

using Id = std::uint32_t;
using Ids = std::vector<Id>;
using BufferId = std::uint32_t;

/// The one order of every reduction: term j joins slot j % 32, then slot k takes in slot k + 16, k + 8, ... k + 1.
/// Terms of min and max are neither NaN nor -0, so that any order gives the same bits.
constexpr int kSlots = 32;

/// What a launch tells a stage. Traced programs use the first four; schedules turn `item` into the others.
enum class Input : std::uint8_t { item, generation, argument, run, first, end, thread, lane };

/// The literal of a `when` whose condition seldom holds.
constexpr std::uint64_t kRarely = 1;
/// The literal of a parallel loop that leaves the lanes to the loops inside it.
constexpr std::uint64_t kOuterLoop = 1;

struct Region {
  Ids parameters;
  Ids body;
  Ids yields;
};

struct Node {
  Op op = Op::constant;
  Type type = Type::none;
  Ids args{};
  std::uint64_t literal = 0;  // see Op; for `serial`, the step
  bool wide = false;          // one value per SIMD lane
  Region region{};
  Ids results{};
  std::vector<Op> combiners{};  // of a reduce, one per result
  std::string name{};           // for readers of generated code; never a user's text
};

/// A stage, which is mapped over items, or a pure function, whose root has parameters and yields.
struct Program {
  std::string name;
  bool rare = false;  // a function that is kept out of line
  std::vector<Node> nodes{};
  Region root{};

  const Node& operator[](Id id) const { return nodes[id]; }

  /// The value of a constant, or nothing.
  [[nodiscard]] std::optional<double> number(Id id) const;

  /// Whether a stage never asks which item it works on.
  [[nodiscard]] bool has_one_item() const;

  /// Calls `visit` for each node in the region and in those inside it, a loop before its body.
  void walk(const Region& region, const std::function<void(Id)>& visit) const;
};

enum class Space : std::uint8_t {
  state,     // lasts the run, and starts as zeros
  constant,  // written by the host alone
  table,     // part of the program's text
  local,     // belongs to one item, or to one iteration, within a stage
  shared,    // a local that the lanes of a GPU group use together
};

constexpr bool is_local(Space space) { return space == Space::local || space == Space::shared; }
constexpr bool is_read_only(Space space) { return space == Space::constant || space == Space::table; }

/// A buffer's size is no part of generated code, unless it is local or a table.
struct Buffer {
  std::string name;
  Type type;
  Space space;
  std::uint64_t size;
  int columns = 0;                    // the distance between rows; 0 in a flat buffer
  std::vector<std::byte> contents{};  // of a constant or a table
  bool is_data = false;               // a constant of the user's
  bool is_transient = false;          // state that no later launch needs, and so is not saved

  [[nodiscard]] std::uint64_t bytes() const { return size * size_of(type); }
};

struct Module {
  std::vector<Buffer> buffers;
  std::deque<Program> functions;
  std::deque<Program> stages;
  int runs = 1;  // every launch is made for each of them

  std::optional<BufferId> first_run{};  // of one that is replicated: a constant that is added to a run's number

  BufferId add(Buffer buffer);

  /// Where a run's part of a buffer of state begins, in elements.
  [[nodiscard]] std::uint64_t start_of(BufferId buffer, int run) const {
    return buffers[buffer].size / static_cast<std::uint64_t>(runs) * static_cast<std::uint64_t>(run);
  }

  /// Doubles, since absurd sizes overflow 64 bits.
  [[nodiscard]] double bytes_in(Space space) const;
  [[nodiscard]] double bytes() const {
    return bytes_in(Space::state) + bytes_in(Space::constant) + bytes_in(Space::local);
  }

  /// A copy to rewrite stages into. It leaves out the contents of constants, which can be large.
  [[nodiscard]] Module without_stages() const;
};

/// The buffers that some nodes read and write.
struct Accesses {
  std::set<BufferId> reads;
  std::set<BufferId> writes;

  /// Those of a node and of everything inside it.
  static Accesses of(const Program& program, Id id);

  void merge(const Accesses& other);
  [[nodiscard]] bool conflicts_with(const Accesses& other) const;
};

}  // namespace cardumen::ir
