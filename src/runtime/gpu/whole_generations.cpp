#include "runtime/gpu/whole_generations.hpp"

#include "compiler/codegen/cost.hpp"
#include "compiler/codegen/generate.hpp"
#include "compiler/ir/passes.hpp"
#include "compiler/ir/rewriter.hpp"
#include "compiler/trace/buffer.hpp"

namespace cardumen::runtime {
namespace {

using ir::Input;
using trace::Value;

/// A launch in a graph takes about as long as so many instructions that wait for one another: 2 µs.
constexpr double kLaunchCost = 700;

/// Each launch is a copy of its stage, and a longer kernel would take too long to compile.
constexpr std::size_t kMostFusedLaunches = 24;

constexpr double kShareWorthFusing = 0.7;

/// Copies a stage with some of its inputs replaced, and with local arrays of its own.
class StageInliner : public ir::Rewriter {
 public:
  StageInliner(const ir::Program& stage, std::map<Input, Value> inputs)
      : Rewriter(stage, trace::builder()), inputs_(std::move(inputs)) {}

 private:
  void rewrite(ir::Id id) override {
    const ir::Node& node = from[id];
    if (node.op == ir::Op::input && inputs_.contains(static_cast<Input>(node.literal))) {
      bind(id, inputs_.at(static_cast<Input>(node.literal)).id());
    } else if (node.op == ir::Op::allocate) {
      const ir::Buffer local = to.module().buffers[node.literal];
      locals_[node.literal] = to.allocate(local.name, local.type, local.size);
    } else if (ir::names_buffer(node.op) && locals_.contains(node.literal)) {
      ir::Node access = head_of(id);
      access.literal = locals_[node.literal];
      bind(id, to.add(access));
    } else {
      copy(id);
    }
  }

  std::map<Input, Value> inputs_;
  std::map<std::uint64_t, ir::BufferId> locals_;
};

}  // namespace

bool gains_by_fusing(const ir::Module& module, const Launches& launches, const codegen::Target& target) {
  if (launches.size() > kMostFusedLaunches || target.schedule == codegen::Schedule::lane) return false;
  double apart = 0;
  double fused = 0;
  for (const Launch& launch : launches) {
    const ir::Program& stage = module.stages[static_cast<std::size_t>(launch.stage)];
    if (stage.host || launch.count > target.widest_group) return false;
    const double latency = codegen::latency_of(module, stage, target);
    apart += kLaunchCost + latency;
    // In the fused kernel an item has one thread, unless it is the only one.
    fused += stage.has_one_item() ? latency : codegen::CostModel(module, stage).work();
  }
  return fused < kShareWorthFusing * apart;
}

void add_whole_generations(ir::Module& module, const Launches& launches) {
  trace::add_stage(module, "generations", [&](Value /*item*/) {
    trace::in_order(lesser(trace::launch_argument(), kMostFusedGenerations), [&](Value done) {
      const Value generation = (trace::generation() + done).named("now");
      for (const Launch& launch : launches) {
        const ir::Program& stage = module.stages[static_cast<std::size_t>(launch.stage)];
        auto work_on = [&](Value item) {
          StageInliner(
              stage,
              {{Input::item, item}, {Input::generation, generation}, {Input::argument, trace::Index(launch.argument)}})
              .rewrite_region(stage.root, {});
        };
        if (stage.has_one_item()) {
          work_on(trace::Index(0));
        } else {
          trace::for_each(*trace::Parameter(module, "items", ir::Type::i32, launch.count), work_on);
        }
      }
    });
  });
  module.stages.back().items = 1;
  module.stages.back() = ir::remove_dead_code(module, module.stages.back());
  ir::verify(module, module.stages.back());
}

}  // namespace cardumen::runtime
