#include "runtime/interpreter/instructions.hpp"

#include <utility>

#include "compiler/ir/passes.hpp"

namespace cardumen::runtime::interpreter {
namespace {

using ir::Id;
using ir::Op;

/// Registers are used again as soon as they are free, which keeps a block's values in the first-level cache.
class Assembler {
 public:
  Assembler(const ir::Module& module, const ir::Program& program, Routine& routine)
      : module_(module),
        program_(program),
        routine_(routine),
        slots_(program.nodes.size()),
        uniform_(program.nodes.size()) {}

  std::vector<Instruction> assemble(const ir::Region& region) {
    const std::map<Id, std::size_t> last_uses = last_uses_in(region);
    std::vector<ir::Ids> expiring(region.body.size() + 1);
    std::vector<Instruction> instructions;
    for (std::size_t position = 0; position < region.body.size(); ++position) {
      const Id id = region.body[position];
      const ir::Node& node = program_[id];
      if (node.op == Op::constant || node.op == Op::input || node.op == Op::allocate) {
        declare(id);
      } else {
        instructions.push_back(ir::has_region(node.op) ? control(node) : simple(id));
        for (const Id defined : node.type == ir::Type::none ? node.results : ir::Ids{id}) {
          const bool lasts = node.op == Op::reduce;  // its result is the first of 32 registers in a row
          if (!lasts) expiring[last_uses.contains(defined) ? last_uses.at(defined) : position].push_back(defined);
        }
      }
      for (const Id value : expiring[position]) free_.push_back(slots_[value]);
    }
    return instructions;
  }

 private:
  [[nodiscard]] std::map<Id, std::size_t> last_uses_in(const ir::Region& region) const {
    std::map<Id, std::size_t> last;
    for (std::size_t position = 0; position < region.body.size(); ++position) {
      auto note = [&](Id user) {
        for (const Id arg : program_[user].args) last[arg] = position;
        for (const Id yield : program_[user].region.yields) last[yield] = position;
      };
      note(region.body[position]);
      program_.walk(program_[region.body[position]].region, note);
    }
    for (const Id yield : region.yields) last[yield] = region.body.size();
    return last;
  }

  Slot take() {
    if (free_.empty()) return routine_.registers++;
    const Slot slot = free_.back();
    free_.pop_back();
    return slot;
  }

  void declare(Id id) {
    const ir::Node& node = program_[id];
    if (node.op == Op::allocate) {
      routine_.local_offsets[static_cast<ir::BufferId>(node.literal)] = routine_.local_bytes;
      routine_.local_bytes += module_.buffers[node.literal].size * sizeof(std::uint64_t);
      return;
    }
    slots_[id] = routine_.registers++;
    const auto input = static_cast<ir::Input>(node.literal);
    uniform_[id] = node.op == Op::constant || input != ir::Input::item;
    if (node.op == Op::constant) {
      routine_.constants.push_back({slots_[id], node.type, node.literal});
    } else {
      routine_.inputs[input] = slots_[id];
    }
  }

  Instruction simple(Id id) {
    const ir::Node& node = program_[id];
    Instruction instruction{.op = node.op, .uniform = true};
    std::vector<ir::Type> types;
    for (const Id arg : node.args) {
      instruction.in[types.size()] = slots_[arg];
      instruction.uniform &= uniform_[arg];
      types.push_back(program_[arg].type);
    }
    if (ir::is_arithmetic(node.op)) {
      instruction.kernel = ir::find_overload(node.op, types, node.type)->kernel;
      instruction.type = node.type;
    } else {
      instruction.buffer = static_cast<ir::BufferId>(node.literal);
      instruction.uniform = uniform_[node.args[0]] && uniform_[node.args[1]];
    }
    uniform_[id] =
        instruction.uniform && !(ir::names_buffer(node.op) && ir::is_local(module_.buffers[node.literal].space));
    if (node.op != Op::store) instruction.out = slots_[id] = take();
    return instruction;
  }

  Instruction control(const ir::Node& node) {
    const ir::Region& region = node.region;
    Instruction instruction{
        .op = node.op, .out = take(), .in = {slots_[node.args[0]]}, .uniform = uniform_[node.args[0]]};
    if (node.op != Op::when) {
      slots_[region.parameters[0]] = instruction.out;
      uniform_[region.parameters[0]] = true;
    }
    for (std::size_t k = 0; k < node.results.size(); ++k) {
      const ir::Type type = program_[node.results[k]].type;
      Channel channel{.type = type, .start = 0, .yield = 0, .result = 0, .spare = take()};
      if (node.op == Op::reduce) {
        channel.result = std::exchange(routine_.registers, routine_.registers + ir::kSlots);
        channel.combine = ir::find_overload(node.combiners[k], std::array{type, type})->kernel;
        channel.combiner = node.combiners[k];
        channel.identity = ir::identity_of(node.combiners[k], type);
      } else {
        channel.result = take();
        channel.start = slots_[node.args[k + 1]];
      }
      slots_[node.results[k]] = channel.result;
      if (node.op == Op::serial) slots_[region.parameters[k + 1]] = channel.result;
      instruction.channels.push_back(channel);
    }
    instruction.body = assemble(region);
    for (std::size_t k = 0; k < node.results.size(); ++k) {
      instruction.channels[k].yield = slots_[region.yields[k]];
      free_.push_back(instruction.channels[k].spare);
    }
    if (region.yields.size() > node.results.size()) instruction.stop = slots_[region.yields.back()];
    free_.push_back(instruction.out);
    return instruction;
  }

  const ir::Module& module_;
  const ir::Program& program_;
  Routine& routine_;
  Slots slots_;
  std::vector<bool> uniform_;
  Slots free_;
};

}  // namespace

Routine::Routine(const ir::Module& module, const ir::Program& stage) {
  ir::Module declarations = module.without_stages();
  const ir::Program inlined = ir::inline_calls(declarations, ir::fuse_loops(declarations, stage));
  const ir::Program program = ir::remove_dead_code(declarations, inlined);
  body = Assembler(module, program, *this).assemble(program.root);
}

}  // namespace cardumen::runtime::interpreter
