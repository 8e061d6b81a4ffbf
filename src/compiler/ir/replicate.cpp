#include <algorithm>
#include <cstring>

#include "compiler/ir/passes.hpp"
#include "compiler/ir/rewriter.hpp"

namespace cardumen::ir {
namespace {

/// Parts lie a cache line or more apart, so that threads working on different runs share none.
constexpr std::uint64_t kGap = 32;

class Replicator : public Rewriter {
 public:
  Replicator(const Program& from, Builder& to, BufferId strides) : Rewriter(from, to), strides_(strides) {}

 private:
  void rewrite(Id id) override {
    const Node& node = from[id];
    if (node.op == Op::input && node.literal == static_cast<std::uint64_t>(Input::run)) {
      return bind(id,
                  to.apply(Op::add, {to.input(Input::run), to.load(*to.module().first_run, to.index(0), to.index(0))}));
    }
    if (!names_buffer(node.op) || to.module().buffers[node.literal].space != Space::state) return copy(id);
    Node access = head_of(id);
    const Id stride = to.load(strides_, to.index(0), to.index(static_cast<std::int64_t>(node.literal)));
    Id& coordinate = access.args[to.module().buffers[node.literal].columns > 0 ? 0 : 1];
    coordinate = to.apply(Op::add, {coordinate, to.apply(Op::mul, {to.input(Input::run), stride})});
    bind(id, to.add(access));
  }

  BufferId strides_;
};

}  // namespace

Module replicate(Module module, int runs) {
  module.runs = runs;
  module.first_run =
      module.add({"first_run", Type::i32, Space::constant, 1, 0, std::vector<std::byte>(sizeof(std::int32_t))});
  replicate_additions(module, 0, 0);
  return module;
}

void replicate_additions(Module& module, BufferId first_buffer, std::size_t first_stage) {
  std::vector<std::int32_t> strides;  // in rows, or in the elements of a flat buffer
  for (BufferId id = 0; id < module.buffers.size(); ++id) {
    Buffer& buffer = module.buffers[id];
    const auto columns = static_cast<std::uint64_t>(std::max(buffer.columns, 1));
    if (id >= first_buffer && buffer.space == Space::state) {
      buffer.size = (buffer.size + kGap + columns - 1) / columns * columns * static_cast<std::uint64_t>(module.runs);
    }
    strides.push_back(static_cast<std::int32_t>(module.start_of(id, 1) / columns));
  }
  const auto bytes = std::as_bytes(std::span(strides));
  const BufferId table =
      module.add({"strides", Type::i32, Space::constant, strides.size(), 0, {bytes.begin(), bytes.end()}});
  for (std::size_t stage = first_stage; stage < module.stages.size(); ++stage) {
    module.stages[stage] = rewritten<Replicator>(module, module.stages[stage], table);
  }
}

Module some_runs(Module module, int first, int count) {
  for (BufferId id = 0; id < module.buffers.size(); ++id) {
    if (module.buffers[id].space == Space::state) module.buffers[id].size = module.start_of(id, count);
  }
  first += first_run(module);
  std::memcpy(module.buffers[*module.first_run].contents.data(), &first, sizeof first);
  module.runs = count;
  return module;
}

int first_run(const Module& module) {
  int first = 0;
  std::memcpy(&first, module.buffers[module.first_run.value()].contents.data(), sizeof first);
  return first;
}

}  // namespace cardumen::ir
