#include <utility>

#include "compiler/codegen/schedule.hpp"
#include "compiler/ir/rewriter.hpp"

namespace cardumen::codegen {
namespace {

using ir::Accesses;
using ir::Id;
using ir::Ids;
using ir::Op;

class ThreadSharer : public ir::Rewriter {
 public:
  ThreadSharer(const ir::Program& from, ir::Builder& to) : Rewriter(from, to) {
    from.walk(from.root, [&](Id id) {
      if (from[id].op == Op::together) share_locals_used_in(from[id].region);
    });
  }

 private:
  /// What has happened since the last barrier.
  struct Pending {
    Accesses by_all;
    Accesses by_leader;
  };

  void share_locals_used_in(const ir::Region& region) {
    std::set<std::uint64_t> own;
    from.walk(region, [&](Id id) {
      const ir::Node& node = from[id];
      if (node.op == Op::allocate) own.insert(node.literal);
      if (!ir::names_buffer(node.op) || own.contains(node.literal)) return;
      ir::Space& space = to.module().buffers[node.literal].space;
      if (space == ir::Space::local) space = ir::Space::shared;
    });
  }

  Accesses seen_by_other_lanes(Id id) {
    Accesses accesses = Accesses::of(from, id);
    auto is_private = [&](ir::BufferId buffer) { return to.module().buffers[buffer].space == ir::Space::local; };
    std::erase_if(accesses.reads, is_private);
    std::erase_if(accesses.writes, is_private);
    return accesses;
  }

  void barrier() {
    to.add({.op = Op::barrier});
    pending_ = {};
  }

  void rewrite(Id id) override {
    const ir::Node& node = from[id];
    if (spread_) return copy(id);
    const Accesses accesses = seen_by_other_lanes(id);
    if (node.op == Op::store && !accesses.writes.empty()) {
      postponed_.push_back(id);
      return postponed_accesses_.merge(accesses);
    }
    if (ir::has_region(node.op) || postponed_accesses_.conflicts_with(accesses)) store_as_leader();
    if (node.op == Op::serial || node.op == Op::when) return rewrite_control(id, accesses);

    if (pending_.by_all.conflicts_with(accesses) || pending_.by_leader.conflicts_with(accesses)) barrier();
    pending_.by_all.merge(accesses);
    if (node.op != Op::together) return copy(id);
    spread_ = true;
    bind(node.results, rewrite_region(node.region, {to.input(ir::Input::lane)}));
    spread_ = false;
  }

  /// An item's own stores wait until something depends on them, so that one barrier and one branch serve many.
  void store_as_leader() {
    if (postponed_.empty()) return;
    if (pending_.by_all.conflicts_with(postponed_accesses_)) barrier();
    const Id is_leader = to.apply(Op::equal, {to.input(ir::Input::lane), to.index(0)});
    to.suggest_name(is_leader, "is_leader");
    to.nest({.op = Op::when, .args = {is_leader}}, [&](const Ids& none) {
      for (const Id store : std::exchange(postponed_, {})) copy(store);
      return none;
    });
    pending_.by_leader.merge(std::exchange(postponed_accesses_, {}));
  }

  void rewrite_control(Id id, const Accesses& accesses) {
    const ir::Node& node = from[id];
    const Pending before = pending_;
    bind(node.results, to.nest(head_of(id), [&](const Ids& parameters) {
      Ids yields = rewrite_region(node.region, parameters);
      store_as_leader();
      const Accesses next_reads{.reads = accesses.reads, .writes = {}};
      const bool next_iteration_conflicts = pending_.by_all.conflicts_with(accesses) ||
                                            pending_.by_leader.conflicts_with(spreads(node) ? accesses : next_reads);
      if (node.op == Op::serial && next_iteration_conflicts) barrier();
      return yields;
    }));
    // The region, and any barrier in it, may not have run.
    pending_.by_all.merge(before.by_all);
    pending_.by_leader.merge(before.by_leader);
  }

  [[nodiscard]] bool spreads(const ir::Node& node) const {
    bool found = false;
    from.walk(node.region, [&](Id id) { found |= from[id].op == Op::together; });
    return found;
  }

  Pending pending_;
  Ids postponed_;
  Accesses postponed_accesses_;
  bool spread_ = false;
};

}  // namespace

ir::Program share_among_threads(ir::Module& module, const ir::Program& scheduled) {
  return ir::rewritten<ThreadSharer>(module, scheduled);
}

}  // namespace cardumen::codegen
