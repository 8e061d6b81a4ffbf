#include "ir/module.hpp"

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

Module Module::without_stages() const {
  Module copy{.buffers = {}, .functions = functions, .stages = {}, .runs = runs, .first_run = first_run};
  for (const Buffer& buffer : buffers) {
    copy.add(
        {buffer.name, buffer.type, buffer.space, buffer.size, buffer.columns, {}, buffer.is_data, buffer.is_transient});
    if (buffer.space == Space::table) copy.buffers.back().contents = buffer.contents;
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
