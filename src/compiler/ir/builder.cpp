#include "compiler/ir/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "support/scope_exit.hpp"

namespace cardumen::ir {

Builder::Builder(Module& module, std::string name)
    : module_(module), program_{.name = std::move(name)}, scopes_{Scope{.id = 0, .is_loop = false}} {}

void Builder::reserve(std::size_t nodes) {
  program_.nodes.reserve(nodes);
  places_.reserve(nodes);
  known_.reserve(nodes);
}

Id Builder::constant(Type type, std::uint64_t bits) { return add({.op = Op::constant, .type = type, .literal = bits}); }

Id Builder::input(Input which) {
  return add({.op = Op::input, .type = Type::i32, .literal = static_cast<std::uint64_t>(which)});
}

Id Builder::parameter(Type type, bool wide) {
  return program_.root.parameters.emplace_back(define({.op = Op::parameter, .type = type, .wide = wide}, 0));
}

Id Builder::apply(Op op, Ids args, Type result) {
  std::array<Type, 3> all_types{};
  const std::span<Type> types = std::span(all_types).first(args.size());
  bool wide = false;
  for (std::size_t k = 0; k < args.size(); ++k) {
    types[k] = program_[args[k]].type;
    wide |= program_[args[k]].wide;
  }
  const Overload* overload = find_overload(op, types, result);
  if (overload == nullptr) {
    std::string names;
    for (const Type type : types) names += fmt::format(" {}", name_of(type));
    throw std::logic_error(fmt::format("{}: no {} of{}", program_.name, describe(op).name, names));
  }
  return add({.op = op, .type = overload->result, .args = std::move(args), .wide = wide});
}

Id Builder::load(BufferId buffer, Id row, Id column) {
  return add({.op = Op::load, .type = module_.buffers[buffer].type, .args = {row, column}, .literal = buffer});
}

void Builder::store(BufferId buffer, Id row, Id column, Id value) {
  add({.op = Op::store, .args = {row, column, value}, .literal = buffer});
}

BufferId Builder::allocate(std::string name, Type type, std::uint64_t size) {
  const BufferId buffer = module_.add({.name = std::move(name), .type = type, .space = Space::local, .size = size});
  add({.op = Op::allocate, .literal = buffer});
  return buffer;
}

Ids Builder::call(std::uint64_t function, Ids args) {
  const Id id = add({.op = Op::call, .args = std::move(args), .literal = function});
  if (program_[id].results.empty()) {
    const Program& callee = module_.functions[function];
    for (const Id yield : callee.root.yields) {
      const Id result =
          define({.op = Op::result, .type = callee[yield].type, .wide = callee[yield].wide}, places_[id].depth);
      program_.nodes[id].results.push_back(result);
    }
  }
  return program_[id].results;
}

Id Builder::add(Node node) {
  if (is_arithmetic(node.op)) {
    if (const std::optional<Id> simpler = fold(*this, node)) return *simpler;
  }
  const std::size_t innermost = scopes_.size() - 1;
  if (writes_memory(node.op)) {
    last_store_[node.literal] = ++clock_;
    if (node.op == Op::store) {
      const Id value = node.args[2];
      const Node reload{
          .op = Op::load, .type = program_[value].type, .args = {node.args[0], node.args[1]}, .literal = node.literal};
      known_[key_of(reload)] = value;
    }
    return place(std::move(node), innermost);
  }
  if (node.op == Op::barrier) last_boundary_ = ++clock_;
  if (node.op == Op::barrier || node.op == Op::allocate) return place(std::move(node), innermost);

  const auto [entry, is_new] = known_.try_emplace(key_of(node));
  if (is_new || !visible(entry->second)) {
    const std::size_t depth = depth_for(node);
    entry->second = place(std::move(node), depth);
  }
  return entry->second;
}

Region Builder::filled(const std::vector<Node>& parameters, bool is_loop, const Body& body) {
  last_boundary_ = ++clock_;
  scopes_.push_back({.id = clock_, .is_loop = is_loop});
  const ScopeExit leave([&] {
    scopes_.pop_back();
    last_boundary_ = ++clock_;
  });
  Region region;
  for (Node parameter : parameters) region.parameters.push_back(define(std::move(parameter), depth()));
  region.yields = body(region.parameters);
  region.body = std::move(scopes_.back().body);
  return region;
}

Region Builder::detached(const std::vector<Type>& parameters, const Body& body) {
  std::vector<Node> nodes;
  for (const Type type : parameters) nodes.push_back({.op = Op::parameter, .type = type});
  return filled(nodes, true, body);
}

Ids Builder::nest(Node head, const Body& body) {
  if (std::optional<Ids> results = without_region(head, body)) return *results;

  std::vector<Node> parameters;
  if (head.op != Op::when) parameters.push_back({.op = Op::parameter, .type = Type::i32});
  for (std::size_t k = 1; head.op == Op::serial && k < head.args.size(); ++k) {
    const Node& start = program_[head.args[k]];
    parameters.push_back({.op = Op::parameter, .type = start.type, .wide = start.wide});
  }
  Region region = filled(parameters, is_loop(head.op), body);

  const std::size_t count = head.op == Op::serial ? head.args.size() - 1 : region.yields.size();
  Ids results;
  for (std::size_t k = 0; k < count; ++k) {
    const Node& yield = program_[region.yields.at(k)];
    results.push_back(define({.op = Op::result, .type = yield.type, .wide = yield.wide}, depth()));
  }
  head.region = std::move(region);
  head.results = results;
  place(std::move(head), depth());
  return results;
}

void Builder::outside(std::size_t depth, const std::function<void()>& body) {
  const auto first = scopes_.begin() + static_cast<std::ptrdiff_t>(depth) + 1;
  std::vector<Scope> inner(std::make_move_iterator(first), std::make_move_iterator(scopes_.end()));
  scopes_.erase(first, scopes_.end());
  last_boundary_ = ++clock_;
  const ScopeExit resume([&] {
    std::move(inner.begin(), inner.end(), std::back_inserter(scopes_));
    last_boundary_ = ++clock_;
  });
  body();
}

/// A region that is known to run once is built in line, and one that never runs is left out.
std::optional<Ids> Builder::without_region(const Node& head, const Body& body) {
  const std::optional<double> count = head.args.empty() ? std::nullopt : program_.number(head.args[0]);
  if (!count) return std::nullopt;
  const Ids starts(head.args.begin() + 1, head.args.end());
  if (*count <= 0) return head.op == Op::reduce ? std::nullopt : std::optional(starts);
  if (head.op == Op::when) return body({});
  if (*count > (head.op == Op::serial ? static_cast<double>(head.literal) : 1)) return std::nullopt;
  Ids parameters = head.args;
  parameters[0] = index(0);
  Ids yields = body(parameters);
  if (head.op == Op::serial) yields.resize(starts.size());
  return yields;
}

bool Builder::visible(Id id) const {
  const Place& place = places_[id];
  return place.depth < scopes_.size() && scopes_[place.depth].id == place.scope;
}

void Builder::suggest_name(Id id, const std::string& name) {
  if (program_[id].name.empty()) program_.nodes[id].name = name;
}

Program Builder::finish(Ids yields) {
  program_.root.body = std::move(scopes_[0].body);
  program_.root.yields = std::move(yields);
  return std::move(program_);
}

bool Builder::is_movable(const Node& node) const {
  if (reads_memory(node.op)) return is_read_only(module_.buffers[node.literal].space);
  return node.op != Op::fold && node.op != Op::prefetch;
}

Builder::Key Builder::key_of(const Node& node) const {
  std::uint64_t time = 0;
  if (!is_movable(node)) {
    const auto stored = last_store_.find(node.literal);
    time = std::max(last_boundary_, stored == last_store_.end() ? 0 : stored->second);
  }
  Key key{(node.args.size() << 16U) | (static_cast<unsigned>(node.op) << 8U) | static_cast<unsigned>(node.type),
          node.literal, time};
  for (std::size_t k = 0; k < node.args.size(); ++k) key.at(3 + k / 2) |= std::uint64_t{node.args[k]} << (k % 2 * 32);
  return key;
}

std::size_t Builder::depth_for(const Node& node) const {
  auto is_constant = [&](Id id) { return program_[id].op == Op::constant; };
  if (node.args.empty() || (node.op == Op::splat && is_constant(node.args[0]))) return 0;
  std::size_t needed = 0;
  for (const Id arg : node.args) needed = std::max(needed, places_[arg].depth);
  // Nothing leaves a `when`: its condition may be what makes the work safe, or seldom needed.
  std::size_t depth = scopes_.size() - 1;
  while (is_movable(node) && depth > needed && scopes_[depth].is_loop) --depth;
  return depth;
}

Id Builder::define(Node&& node, std::size_t depth) {
  program_.nodes.push_back(std::move(node));
  places_.push_back({depth, scopes_[depth].id});
  return static_cast<Id>(program_.nodes.size() - 1);
}

Id Builder::place(Node&& node, std::size_t depth) {
  const Id id = define(std::move(node), depth);
  scopes_[depth].body.push_back(id);
  return id;
}

}  // namespace cardumen::ir
