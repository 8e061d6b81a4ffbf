#include "compiler/ir/rewriter.hpp"

namespace cardumen::ir {

Ids Rewriter::rewrite_region(const Region& region, const Ids& parameters) {
  bind(region.parameters, parameters);
  for (const Id id : region.body) rewrite(id);
  return values(region.yields);
}

Program Rewriter::run() {
  Ids parameters;
  for (const Id id : from.root.parameters) parameters.push_back(to.parameter(from[id].type, from[id].wide));
  Program program = to.finish(rewrite_region(from.root, parameters));
  program.rare = from.rare;
  program.items = from.items;
  program.host = from.host;
  return program;
}

void Rewriter::copy(Id id) {
  const Node& node = from[id];
  if (has_region(node.op)) {
    bind(node.results,
         to.nest(head_of(id), [&](const Ids& parameters) { return rewrite_region(node.region, parameters); }));
  } else if (node.op == Op::call) {
    bind(node.results, to.call(node.literal, values(node.args)));
  } else {
    bind(id, to.add(head_of(id)));
  }
}

Ids Rewriter::values(const Ids& ids) {
  Ids copies;
  copies.reserve(ids.size());
  for (const Id id : ids) copies.push_back(value(id));
  return copies;
}

void Rewriter::bind(Id id, Id copy) {
  copies_[id] = copy;
  if (!from[id].name.empty()) to.suggest_name(copy, from[id].name);
}

void Rewriter::bind(const Ids& ids, const Ids& copies) {
  for (std::size_t k = 0; k < ids.size(); ++k) bind(ids[k], copies.at(k));
}

Node Rewriter::head_of(Id id) {
  const Node& node = from[id];
  return {.op = node.op,
          .type = node.type,
          .args = values(node.args),
          .literal = node.literal,
          .wide = node.wide,
          .combiners = node.combiners};
}

}  // namespace cardumen::ir
