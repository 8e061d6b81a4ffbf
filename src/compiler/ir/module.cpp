#include "compiler/ir/module.hpp"

#include <algorithm>

namespace cardumen::ir {

std::optional<double> Program::number(Id id) const {
  const Node& node = nodes[id];
  if (node.op != Op::constant) return std::nullopt;
  return decode(node.type, node.literal);
}

bool Program::has_one_item() const {
  return std::none_of(nodes.begin(), nodes.end(), [](const Node& node) {
    return node.op == Op::input && node.literal == static_cast<std::uint64_t>(Input::item);
  });
}

void Program::walk(const Region& region, const std::function<void(Id)>& visit) const {
  for (const Id id : region.body) {
    visit(id);
    walk(nodes[id].region, visit);
  }
}

void HostStage::call(const Module& module, void* const* memory, int generation, int run_in_module) const {
  auto state = [&](BufferId buffer) -> void* {
    return static_cast<std::byte*>(memory[buffer]) +
           module.start_of(buffer, run_in_module) * size_of(module.buffers[buffer].type);
  };
  const int first_run = module.first_run ? *static_cast<const int*>(memory[*module.first_run]) : 0;
  run({state, generation, first_run + run_in_module});
}

BufferId Module::add(Buffer buffer) {
  buffers.push_back(std::move(buffer));
  return static_cast<BufferId>(buffers.size() - 1);
}

double Module::bytes_in(Space space) const {
  double total = 0;
  for (const Buffer& buffer : buffers) {
    if (buffer.space == space) total += static_cast<double>(buffer.size) * static_cast<double>(size_of(buffer.type));
  }
  return total;
}

std::uint64_t Module::largest_buffer_bytes() const {
  std::uint64_t largest = 0;
  for (const Buffer& buffer : buffers) largest = std::max(largest, buffer.bytes());
  return largest;
}

Module Module::without_stages() const {
  Module copy{.buffers = {}, .functions = functions, .stages = {}, .runs = runs, .real = real, .first_run = first_run};
  for (const Buffer& buffer : buffers) {
    copy.add(
        {buffer.name, buffer.type, buffer.space, buffer.size, buffer.columns, {}, buffer.is_data, buffer.is_transient});
    if (buffer.space == Space::table || buffer.size <= kTermsPerBlock) copy.buffers.back().contents = buffer.contents;
  }
  return copy;
}

Accesses Accesses::of(const Program& program, Id id) {
  Accesses found;
  auto note = [&](Id inner) {
    const Node& node = program[inner];
    if (reads_memory(node.op)) found.reads.insert(static_cast<BufferId>(node.literal));
    if (writes_memory(node.op)) found.writes.insert(static_cast<BufferId>(node.literal));
  };
  note(id);
  program.walk(program[id].region, note);
  return found;
}

void Accesses::merge(const Accesses& other) {
  reads.insert(other.reads.begin(), other.reads.end());
  writes.insert(other.writes.begin(), other.writes.end());
}

bool Accesses::conflicts_with(const Accesses& other) const {
  auto overlap = [](const std::set<BufferId>& a, const std::set<BufferId>& b) {
    return std::any_of(a.begin(), a.end(), [&](BufferId buffer) { return b.contains(buffer); });
  };
  return overlap(writes, other.reads) || overlap(writes, other.writes) || overlap(reads, other.writes);
}

}  // namespace cardumen::ir
