#include <utility>

#include "compiler/codegen/schedule.hpp"
#include "compiler/ir/rewriter.hpp"

namespace cardumen::codegen {
namespace {

using ir::Id;
using ir::Ids;
using ir::Op;

/// A branch with a barrier in it is always taken, and such a loop runs at least once. Where they would not have,
/// nothing is stored, loads go to element 0, and what holds no barrier is skipped.
class Predicator : public ir::Rewriter {
 public:
  Predicator(const ir::Program& from, ir::Builder& to)
      : Rewriter(from, to), active_(to.constant(ir::Type::boolean, 1)) {}

 private:
  void rewrite(Id id) override {
    const ir::Node& node = from[id];
    if (is_skippable_) return copy(id);
    if (ir::has_region(node.op) && has_barrier(node)) {
      return node.op == Op::when ? flatten(node) : run_once_at_least(id);
    }
    if (node.op == Op::load) {
      ir::Node load = head_of(id);
      for (Id& coordinate : load.args) coordinate = or_zero(coordinate);
      return bind(id, to.add(load));
    }
    if (node.op != Op::store && !ir::has_region(node.op)) return copy(id);
    ir::Node guard{.op = Op::when, .args = {active_}};
    for (const Id result : node.results) guard.args.push_back(to.constant(from[result].type, 0));
    bind(node.results, to.nest(guard, [&](const Ids& /*none*/) {
      is_skippable_ = true;
      copy(id);
      is_skippable_ = false;
      return values(node.results);
    }));
  }

  [[nodiscard]] bool has_barrier(const ir::Node& node) const {
    bool found = false;
    from.walk(node.region, [&](Id id) { found |= from[id].op == Op::barrier || from[id].op == Op::fold; });
    return found;
  }

  Id or_zero(Id index) { return to.apply(Op::select, {active_, index, to.index(0)}); }

  /// The yields of a region where the condition holds, and `otherwise` elsewhere.
  Ids rewrite_if(Id condition, const ir::Region& region, const Ids& parameters, const Ids& otherwise) {
    const Id outer = std::exchange(active_, to.apply(Op::bit_and, {active_, condition}));
    Ids yields = rewrite_region(region, parameters);
    for (std::size_t k = 0; k < otherwise.size(); ++k) {
      yields[k] = to.apply(Op::select, {active_, yields[k], otherwise[k]});
    }
    active_ = outer;
    return yields;
  }

  void flatten(const ir::Node& node) {
    bind(node.results,
         rewrite_if(value(node.args[0]), node.region, {}, values({node.args.begin() + 1, node.args.end()})));
  }

  void run_once_at_least(Id id) {
    ir::Node head = head_of(id);
    const Id count = head.args[0];
    head.args[0] = to.apply(Op::max, {or_zero(count), to.index(1)});
    bind(from[id].results, to.nest(head, [&](const Ids& state) {
      return rewrite_if(to.apply(Op::less, {to.index(0), count}), from[id].region, state,
                        {state.begin() + 1, state.end()});
    }));
  }

  Id active_;
  bool is_skippable_ = false;
};

}  // namespace

ir::Program make_barriers_unconditional(ir::Module& module, const ir::Program& shared) {
  return ir::rewritten<Predicator>(module, shared);
}

}  // namespace cardumen::codegen
