#include "runtime/split/passes_over_data.hpp"

#include "compiler/ir/passes.hpp"
#include "compiler/ir/rewriter.hpp"

namespace cardumen::runtime {
namespace {

using ir::Id;
using ir::Ids;
using ir::kTermsPerBlock;
using ir::Op;

bool is_long_constant(const ir::Buffer& buffer) {
  return buffer.space == ir::Space::constant && buffer.is_data && buffer.size > kTermsPerBlock;
}

/// Whether a position is the block's start plus the index of the loop within the block.
bool is_own_row(const ir::Program& stage, Id position, Id block, const std::set<Id>& indices) {
  auto either_way = [&](Id id, Op op, const auto& test) {
    const ir::Node& node = stage[id];
    return node.op == op && (test(node.args[0], node.args[1]) || test(node.args[1], node.args[0]));
  };
  return either_way(position, Op::add, [&](Id start, Id index) {
    return indices.contains(index) &&
           either_way(start, Op::mul, [&](Id a, Id b) { return a == block && stage.number(b) == kTermsPerBlock; });
  });
}

/// Appends the reductions that read long constants. Returns false if anything else does.
bool find_reductions(const ir::Module& module, const ir::Program& stage, const ir::Region& region, Ids& found) {
  for (const Id id : region.body) {
    const ir::Node& node = stage[id];
    if (node.op == Op::when) {
      if (!find_reductions(module, stage, node.region, found)) return false;
      continue;
    }
    const bool is_blocked = node.op == Op::reduce && node.literal == ir::kOuterLoop;
    std::set<Id> indices;
    for (const Id inner : node.region.body) {
      if (stage[inner].op == Op::reduce) indices.insert(stage[inner].region.parameters[0]);
    }
    bool reads = false;
    bool is_sound = true;
    stage.walk({.parameters = {}, .body = {id}, .yields = {}}, [&](Id each) {
      const ir::Node& load = stage[each];
      if (load.op != Op::load || !is_long_constant(module.buffers[load.literal])) return;
      reads = true;
      is_sound = is_sound && is_blocked && is_own_row(stage, load.args[1], node.region.parameters[0], indices);
    });
    if (!is_sound) return false;
    if (reads) found.push_back(id);
  }
  return true;
}

struct Totals {
  int blocks_per_chunk;
  int window;
  std::map<Id, std::vector<ir::BufferId>> buffers{};  // for each result of each reduction
};

class PassWriter : public ir::Rewriter {
 public:
  /// With no `own` reduction, it writes the stage itself.
  PassWriter(const ir::Program& from, ir::Builder& to, const Totals& totals, std::optional<Id> own)
      : Rewriter(from, to), totals_(totals), own_(own) {}

 private:
  void rewrite(Id id) override {
    const ir::Node& node = from[id];
    if (has_ended_ && ir::writes_memory(node.op)) return;
    if (totals_.buffers.contains(id)) {
      if (id == own_) store_totals(id);
      return bind(node.results, to.nest(head_of(id), [&](const Ids& block) {
        Ids terms;
        for (const ir::BufferId buffer : totals_.buffers.at(id)) terms.push_back(to.load(buffer, row(), block[0]));
        return terms;
      }));
    }
    if (node.op == Op::allocate) {
      const ir::Buffer local = to.module().buffers[node.literal];
      locals_[node.literal] = to.allocate(local.name, local.type, local.size);
      return;
    }
    if (!ir::names_buffer(node.op)) return copy(id);
    ir::Node access = head_of(id);
    if (locals_.contains(node.literal)) access.literal = locals_[node.literal];
    if (is_long_constant(to.module().buffers[node.literal])) {
      access.args[1] = to.apply(Op::sub, {access.args[1], shift_});
    }
    bind(id, to.add(access));
  }

  void store_totals(Id id) {
    const Id chunk = to.input(ir::Input::argument);
    const Id size = to.index(totals_.blocks_per_chunk);
    const Id first = to.apply(Op::mul, {chunk, size});
    shift_ = to.apply(Op::mul, {to.apply(Op::bit_and, {chunk, to.index(-2)}),
                                to.index(std::int64_t{totals_.blocks_per_chunk} * kTermsPerBlock)});
    const Id blocks = to.apply(Op::min, {to.apply(Op::sub, {value(from[id].args[0]), first}), size});
    to.nest({.op = Op::serial, .args = {blocks}, .literal = 1}, [&](const Ids& index) {
      const Id block = to.apply(Op::add, {first, index[0]});
      for (std::size_t k = 0; const Id total : rewrite_region(from[id].region, {block})) {
        to.store(totals_.buffers.at(id)[k++], row(), block, total);
      }
      return Ids{};
    });
    has_ended_ = true;
  }

  Id row() {
    const Id place = to.apply(Op::bit_and, {to.input(ir::Input::item), to.index(totals_.window - 1)});
    return to.apply(Op::add, {to.apply(Op::mul, {to.input(ir::Input::run), to.index(totals_.window)}), place});
  }

  const Totals& totals_;
  std::optional<Id> own_;
  std::map<std::uint64_t, ir::BufferId> locals_;
  Id shift_ = 0;
  bool has_ended_ = false;
};

}  // namespace

std::optional<PassesOverData> PassesOverData::of(const ir::Module& whole, int blocks_per_chunk, int window) {
  PassesOverData made{whole.without_stages(), {}, {}};
  ir::Module& module = made.module;
  module.stages = whole.stages;
  for (std::size_t number = 0; number < whole.stages.size(); ++number) {
    const ir::Program& stage = whole.stages[number];
    Ids reductions;
    if (!find_reductions(whole, stage, stage.root, reductions)) return std::nullopt;
    Totals totals{blocks_per_chunk, window};
    for (const Id id : reductions) {
      const auto blocks = static_cast<int>(stage.number(stage[id].args[0]).value());
      for (const Id result : stage[id].results) {
        const std::uint64_t size = std::uint64_t{1} * whole.runs * window * blocks;
        totals.buffers[id].push_back(module.add({"totals", stage[result].type, ir::Space::state, size, blocks}));
      }
    }
    auto written = [&](std::optional<Id> own) {
      return ir::remove_dead_code(module, ir::rewritten<PassWriter>(module, stage, totals, own));
    };
    for (const Id id : reductions) {
      made.passes[static_cast<int>(number)].push_back(static_cast<int>(module.stages.size()));
      module.stages.push_back(written(id));
    }
    if (!reductions.empty()) module.stages[number] = written(std::nullopt);
  }
  for (ir::BufferId id = 0; id < whole.buffers.size(); ++id) {
    if (is_long_constant(whole.buffers[id])) {
      made.columns.push_back(id);
      module.buffers[id].size = std::uint64_t{2} * blocks_per_chunk * kTermsPerBlock;
    } else {
      module.buffers[id].contents = whole.buffers[id].contents;
    }
  }
  return made.columns.empty() ? std::nullopt : std::optional(std::move(made));
}

}  // namespace cardumen::runtime
