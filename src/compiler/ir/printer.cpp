#include <fmt/format.h>

#include <array>

#include "compiler/ir/passes.hpp"

namespace cardumen::ir {
namespace {

std::string buffer_name(const Module& module, std::uint64_t id) {
  return fmt::format("@{}.{}", module.buffers[id].name, id);
}

class Printer {
 public:
  Printer(const Module& module, const Program& program) : module_(module), program_(program) {}

  [[nodiscard]] std::string region(const Region& region, std::size_t depth) const {
    const std::string indent(2 * depth, ' ');
    std::string text = region.parameters.empty() ? " {\n" : fmt::format(" |{}| {{\n", declared(region.parameters));
    for (const Id id : region.body) {
      const Op op = program_[id].op;
      if (op != Op::constant && op != Op::input) text += indent + "  " + statement(id, depth + 1) + "\n";
    }
    if (!region.yields.empty()) text += fmt::format("{}  yield {}\n", indent, used(region.yields));
    return text + indent + "}";
  }

 private:
  [[nodiscard]] std::string statement(Id id, std::size_t depth) const {
    const Node& node = program_[id];
    const Ids defined = node.type == Type::none ? node.results : Ids{id};
    std::string text = defined.empty() ? "" : declared(defined) + " = ";
    text += describe(node.op).name;
    for (const Op combiner : node.combiners) text += fmt::format(".{}", describe(combiner).name);
    if (names_buffer(node.op) || node.op == Op::allocate) text += " " + buffer_name(module_, node.literal);
    if (node.op == Op::call) text += " " + module_.functions[node.literal].name;
    if (!node.args.empty()) text += " " + used(node.args);
    return has_region(node.op) ? text + region(node.region, depth) : text;
  }

  [[nodiscard]] std::string name(Id id) const {
    constexpr std::array kInputs{"item", "generation", "argument", "run", "first", "end", "thread", "lane", "part"};
    const Node& node = program_[id];
    if (node.op == Op::input) return kInputs.at(node.literal);
    if (node.op != Op::constant) return fmt::format("%{}{}", node.name, id);
    if (node.type == Type::u64) return fmt::to_string(node.literal);
    const double number = decode(node.type, node.literal);
    return node.type == Type::f32 ? fmt::to_string(static_cast<float>(number)) : fmt::to_string(number);
  }

  [[nodiscard]] std::string used(const Ids& ids) const {
    std::vector<std::string> names;
    for (const Id id : ids) names.push_back(name(id));
    return fmt::to_string(fmt::join(names, ", "));
  }

  [[nodiscard]] std::string declared(const Ids& ids) const {
    std::vector<std::string> names;
    for (const Id id : ids) names.push_back(fmt::format("{}: {}", name(id), name_of(program_[id].type)));
    return fmt::to_string(fmt::join(names, ", "));
  }

  const Module& module_;
  const Program& program_;
};

}  // namespace

std::string print(const Module& module) {
  constexpr std::array kSpaces{"state", "constant", "table", "local", "shared", "carried"};
  std::string text;
  for (std::size_t id = 0; id < module.buffers.size(); ++id) {
    const Buffer& buffer = module.buffers[id];
    text += fmt::format("{} {}: {}[{}]", kSpaces.at(static_cast<std::size_t>(buffer.space)), buffer_name(module, id),
                        name_of(buffer.type), buffer.size);
    text += buffer.columns > 0 ? fmt::format(" in rows of {}\n", buffer.columns) : "\n";
  }
  for (const Program& function : module.functions) {
    text += fmt::format("\nfunction {}{}\n", function.name, Printer(module, function).region(function.root, 0));
  }
  for (const Program& stage : module.stages) {
    text += fmt::format("\nstage {}{}\n", stage.name,
                        stage.host ? " on the host" : Printer(module, stage).region(stage.root, 0));
  }
  return text;
}

}  // namespace cardumen::ir
