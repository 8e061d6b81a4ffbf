#include "compiler/trace/derivatives.hpp"

#include <stdexcept>

#include "compiler/ir/dependence.hpp"
#include "compiler/trace/derivative_rules.hpp"

namespace cardumen::trace {
namespace {

using Duals = std::vector<Dual>;
using ir::Dependence;

/// `sum` + `tangents` * `factor`.
Tangents chained(Tangents sum, const Tangents& tangents, Value factor) {
  if (factor.known() == 0) return sum;
  for (const auto& [direction, tangent] : tangents) {
    if (const auto known = sum.find(direction); known == sum.end()) {
      sum.emplace(direction, tangent * factor);
    } else {
      known->second = tangent.known() == 1 ? known->second + factor : fma(tangent, factor, known->second);
    }
  }
  return sum;
}

Value tangent_of(const Dual& dual, int direction) {
  const auto found = dual.tangents.find(direction);
  return found == dual.tangents.end() ? dual.value.like(0) : found->second;
}

Tangents chosen(Value test, const Dual& a, const Dual& b) {
  Tangents found;
  for (const Dual* side : {&a, &b}) {
    for (const auto& [direction, unused] : side->tangents) {
      found.emplace(direction, select(test, tangent_of(a, direction), tangent_of(b, direction)));
    }
  }
  return found;
}

Tangents tangents_of(Op op, const Duals& x, Value result) {
  const Value one = result.like(1);
  auto linear = [&](Value first, Value second) {
    return chained(chained({}, x[0].tangents, first), x[1].tangents, second);
  };
  switch (op) {
    case Op::add:
      return linear(one, one);
    case Op::sub:
      return linear(one, -one);
    case Op::mul:
      return linear(x[1].value, x[0].value);
    case Op::div:
      return linear(1 / x[1].value, -result * (1 / x[1].value));
    case Op::fma:
      return chained(linear(x[1].value, x[0].value), x[2].tangents, one);
    case Op::neg:
      return chained({}, x[0].tangents, -one);
    case Op::abs:
      return chained({}, x[0].tangents, select(x[0].value < 0, -one, one));
    case Op::sqrt:
      return chained({}, x[0].tangents, 0.5 / result);
    case Op::min:
      return chosen(x[0].value < x[1].value, x[0], x[1]);
    case Op::max:
      return chosen(x[0].value > x[1].value, x[0], x[1]);
    case Op::select:
      return chosen(x[0].value, x[1], x[2]);
    case Op::convert: {
      Tangents converted = x[0].tangents;
      for (auto& [direction, tangent] : converted) tangent = tangent.to(result.type());
      return converted;
    }
    default:
      throw std::logic_error("an operation has no derivative");
  }
}

std::vector<Dependence::Sources> directions_of(const Duals& duals) {
  std::vector<Dependence::Sources> all;
  for (const Dual& dual : duals) {
    Dependence::Sources& own = all.emplace_back();
    for (const auto& [direction, unused] : dual.tangents) own.insert(direction);
  }
  return all;
}

/// A loop carries, and memory holds, every direction that the analysis says may reach it.
class Differentiator : Closure::Copier {
 public:
  Differentiator(const ir::Program& from, const ir::Region& region, bool is_in_this_program, const Duals& arguments)
      : Copier(from, region, is_in_this_program),
        dependence_(from, region, directions_of(arguments), Dependence::Kind::smooth) {}

  Duals through(const ir::Region& region, const Duals& parameters) {
    set(region.parameters, parameters);
    for (const ir::Id id : region.body) rewrite(id);
    return duals(region.yields);
  }

 private:
  void rewrite(ir::Id id) override {
    const ir::Node& node = from[id];
    if (node.op == Op::call) return call(id);
    if (node.op == Op::reduce) return reduce(node);
    if (ir::has_region(node.op)) return nest(id);
    Copier::rewrite(id);
    if (node.op == Op::allocate || ir::names_buffer(node.op)) return access(id);
    if (node.op == Op::bitcast && !dependence_.of(node.args[0]).empty()) {
      throw std::logic_error("a function that reads a number's bits needs a rule for its derivative");
    }
    if (!dependence_.of(id).empty()) tangents_[id] = tangents_of(node.op, duals(node.args), Value(value(id)));
  }

  /// Each direction has a buffer of its own.
  void access(ir::Id id) {
    const ir::Node& node = from[id];
    for (const int direction : dependence_.of_buffer(node.literal)) {
      ir::BufferId& shadow = shadows_[{node.literal, direction}];
      if (node.op == Op::allocate) {
        shadow = allocate_like(node.literal);
      } else if (node.op == Op::load) {
        tangents_[id].insert_or_assign(direction, Value(to.load(shadow, value(node.args[0]), value(node.args[1]))));
      } else {
        to.store(shadow, value(node.args[0]), value(node.args[1]), tangent_of(dual(node.args[2]), direction).id());
      }
    }
  }

  void call(ir::Id id) {
    copy(id);
    const ir::Node& node = from[id];
    const ir::Program& callee = to.module().functions[node.literal];
    const Duals arguments = duals(node.args);
    Dual result{Value(value(node.results[0]))};
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      if (arguments[k].tangents.empty()) continue;
      const auto partial = partial_derivative(callee.name, values_of(values(node.args)), result.value, k);
      if (!partial) {
        return set(node.results, Differentiator(callee, callee.root, false, arguments).through(callee.root, arguments));
      }
      result.tangents = chained(result.tangents, arguments[k].tangents, *partial);
    }
    tangents_[node.results[0]] = result.tangents;
  }

  void nest(ir::Id id) {
    const ir::Node& node = from[id];
    ir::Node head = head_of(id);
    head.args = ids_of(packed(duals({node.args.begin() + 1, node.args.end()}), node.results));
    head.args.insert(head.args.begin(), value(node.args[0]));
    const ir::Ids results = to.nest(head, [&](const ir::Ids& parameters) {
      Duals state;
      if (node.op == Op::serial) state = unpacked({parameters.begin() + 1, parameters.end()}, node.results);
      if (node.op != Op::when) state.insert(state.begin(), {Value(parameters[0])});
      const Duals yields = through(node.region, state);
      Values next = packed(yields, node.results);
      if (yields.size() > node.results.size()) next.push_back(yields.back().value);
      return ids_of(next);
    });
    set(node.results, unpacked({results.begin(), results.end()}, node.results));
  }

  void reduce(const ir::Node& node) {
    Duals starts;
    for (std::size_t k = 0; k < node.results.size(); ++k) {
      const Type type = from[node.results[k]].type;
      starts.push_back({Value(to.constant(type, ir::identity_of(node.combiners[k], type)))});
    }
    auto step = [&](Value index, const Values& state) {
      Duals totals = unpacked(state, node.results);
      const Duals terms = through(node.region, {{index}});
      for (std::size_t k = 0; k < totals.size(); ++k) {
        const Value total = operate(node.combiners[k], totals[k].value, terms[k].value);
        totals[k] = {total, tangents_of(node.combiners[k], {totals[k], terms[k]}, total)};
      }
      return packed(totals, node.results);
    };
    set(node.results, unpacked(loop(Value(value(node.args[0])), packed(starts, node.results), step), node.results));
  }

  /// Each value, followed by its tangents in all the directions of the result that it becomes.
  Values packed(const Duals& duals, const ir::Ids& results) {
    Values flat;
    for (std::size_t k = 0; k < results.size(); ++k) {
      flat.push_back(duals[k].value);
      for (const int direction : dependence_.of(results[k])) flat.push_back(tangent_of(duals[k], direction));
    }
    return flat;
  }

  Duals unpacked(const Values& flat, const ir::Ids& results) {
    Duals duals;
    for (auto next = flat.begin(); const ir::Id result : results) {
      duals.push_back({*next++});
      for (const int direction : dependence_.of(result)) duals.back().tangents.emplace(direction, *next++);
    }
    return duals;
  }

  Dual dual(ir::Id id) { return {Value(value(id)), tangents_[id]}; }

  Duals duals(const ir::Ids& ids) {
    Duals found;
    for (const ir::Id id : ids) found.push_back(dual(id));
    return found;
  }

  void set(const ir::Ids& ids, const Duals& duals) {
    for (std::size_t k = 0; k < ids.size(); ++k) {
      bind(ids[k], duals[k].value.id());
      tangents_[ids[k]] = duals[k].tangents;
    }
  }

  Dependence dependence_;
  std::map<ir::Id, Tangents> tangents_;
  std::map<std::pair<std::uint64_t, int>, ir::BufferId> shadows_;
};

}  // namespace

Duals differentiate(const Closure& closure, const Duals& arguments) {
  return Differentiator(closure.program(), closure.region(), true, arguments).through(closure.region(), arguments);
}

}  // namespace cardumen::trace
