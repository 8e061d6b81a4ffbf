#include <algorithm>

#include "compiler/codegen/cost.hpp"
#include "compiler/codegen/schedule.hpp"

namespace cardumen::codegen {
namespace {

using ir::Id;
using ir::Op;

/// Stands for a length that only the launch knows.
constexpr double kUnknownLength = 1e9;

/// A vector loop this long repays its fold whatever it reads.
constexpr double kLongLoop = 512;

/// Up to so many threads, a large GPU takes no longer over a kernel than it would over one of its groups.
constexpr double kThreadsAtOnce = 65536;

/// A wider group, or an inner loop, must promise to take no more than this share of the time.
constexpr double kClearGain = 0.8;

double length_of(const ir::Program& stage, Id loop) {
  return stage.number(stage[loop].args[0]).value_or(kUnknownLength);
}

struct OutermostLoops {
  /// With a cost model, a short loop leaves the lanes to much longer ones inside it.
  OutermostLoops(const ir::Program& stage, const ir::Region& region, const CostModel* cost) {
    for (const Id id : region.body) {
      const ir::Node& node = stage[id];
      if (!ir::has_region(node.op)) continue;
      const OutermostLoops inner(stage, node.region, cost);
      const bool may_spread = ir::is_parallel(node.op) && node.literal != ir::kOuterLoop;
      if (may_spread && !(cost != nullptr && cost->depth_of(id, ir::kSlots, inner.parallel) <
                                                 kClearGain / 2 * cost->depth_of(id, ir::kSlots, {id}))) {
        parallel.insert(id);
        continue;
      }
      parallel.insert(inner.parallel.begin(), inner.parallel.end());
      longest_serial = std::max(longest_serial, inner.longest_serial);
      if (node.op == Op::serial && inner.parallel.empty()) {
        longest_serial = std::max(longest_serial, stage.number(node.args[0]).value_or(0));
      }
    }
  }

  std::set<Id> parallel;
  double longest_serial = 0;  // of those that have nothing to spread inside
};

int group_size(const ir::Program& stage, const OutermostLoops& loops, const Target& target) {
  double longest = 0;
  for (const Id loop : loops.parallel) longest = std::max(longest, length_of(stage, loop));
  const int size = longest >= 2 * target.width ? target.width : target.narrowest_group;
  // A group repeats an item's serial work in every lane, which is waste if that work is the larger part.
  const bool pays = longest >= 0.75 * target.narrowest_group && longest > loops.longest_serial;
  return target.schedule == Schedule::group || pays ? size : 1;
}

/// More than a warp pays where the loops are long or expensive, and the items too few to fill the device.
int widened(int lanes, const Piece& piece, const CostModel& cost, const std::set<Id>& loops, const Target& target) {
  if (piece.program.items == 0) return lanes;
  auto time_with = [&](int size) {
    return cost.depth(size, loops) * std::max(1.0, 1.0 * piece.program.items * piece.parts * size / kThreadsAtOnce);
  };
  for (int size = target.width; size <= target.widest_group; size *= 2) {
    if (size > lanes && time_with(size) < kClearGain * time_with(lanes)) lanes = size;
  }
  return lanes;
}

LaneMapping among_threads(const ir::Module& module, const Piece& piece, const Target& target) {
  const CostModel cost(module, piece.program);
  const OutermostLoops loops(piece.program, piece.program.root, &cost);
  if (loops.parallel.empty()) return {};
  const int lanes = widened(group_size(piece.program, loops, target), piece, cost, loops.parallel, target);
  return lanes > 1 ? LaneMapping{lanes, loops.parallel} : LaneMapping{};
}

/// An item's row is contiguous only to lanes that share the item; across items it needs gathers.
std::set<Id> loops_along_rows(const ir::Module& module, const ir::Program& stage, const std::set<Id>& loops,
                              int width) {
  std::set<Id> spread;
  std::set<std::uint64_t> row_like_locals;
  auto touches = [&](Id loop, const std::function<bool(const ir::Node&)>& test) {
    bool found = false;
    stage.walk(stage[loop].region, [&](Id id) { found |= ir::names_buffer(stage[id].op) && test(stage[id]); });
    return found;
  };
  auto is_row = [&](const ir::Node& access) { return module.buffers[access.literal].columns > 0; };
  auto is_row_like = [&](const ir::Node& access) { return row_like_locals.contains(access.literal); };
  // Where the item is the column, it is the neighbouring items that are contiguous.
  auto is_column = [&](const ir::Node& access) { return is_row(access) && stage[access.args[1]].op == Op::input; };
  for (const Id loop : loops) {
    const double length = length_of(stage, loop);
    if ((length < kLongLoop && !(length >= 3 && touches(loop, is_row))) || touches(loop, is_column)) continue;
    spread.insert(loop);
    touches(loop, [&](const ir::Node& access) {
      const ir::Buffer& buffer = module.buffers[access.literal];
      if (ir::is_local(buffer.space) && !buffer.is_packed) row_like_locals.insert(access.literal);
      return false;
    });
  }
  for (const Id loop : loops) {
    if (2 * length_of(stage, loop) > width && touches(loop, is_row_like)) spread.insert(loop);
  }
  return spread;
}

}  // namespace

LaneMapping choose_mapping(const ir::Module& module, const Piece& piece, const Target& target) {
  if (target.kind == Lanes::one || target.schedule == Schedule::lane) {
    return {target.kind == Lanes::vector ? target.width : 1};
  }
  if (target.kind == Lanes::threads) return among_threads(module, piece, target);
  const ir::Program& stage = piece.program;
  const std::set<Id> all = OutermostLoops(stage, stage.root, nullptr).parallel;
  if (target.schedule == Schedule::group || stage.has_one_item()) return {target.width, all};
  return {target.width, loops_along_rows(module, stage, all, target.width)};
}

}  // namespace cardumen::codegen
