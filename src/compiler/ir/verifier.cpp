#include <fmt/format.h>

#include <stdexcept>

#include "compiler/ir/passes.hpp"

namespace cardumen::ir {
namespace {

class Verifier {
 public:
  Verifier(const Module& module, const Program& program)
      : module_(module), program_(program), defined_(program.nodes.size()) {}

  void check(const Region& region) {
    define(region.parameters, true);
    for (const Id id : region.body) {
      current_ = id;
      check(program_[id]);
      defined_[id] = true;
      define(program_[id].results, true);
    }
    require_defined(region.yields);
    define(region.parameters, false);
    for (const Id id : region.body) {
      defined_[id] = false;
      define(program_[id].results, false);
    }
  }

 private:
  void check(const Node& node) {
    require_defined(node.args);
    if (is_arithmetic(node.op)) check_arithmetic(node);
    if (node.op == Op::load || node.op == Op::store) check_access(node);
    if (node.op == Op::call) {
      require(node.literal < module_.functions.size(), "no such function");
      const Program& callee = module_.functions[node.literal];
      require(types(program_, node.args) == types(callee, callee.root.parameters), "arguments of the wrong types");
    }
    if (has_region(node.op)) {
      const Id id = current_;
      check(node.region);
      current_ = id;
      if (node.op != Op::together) check_control(node);
    }
  }

  void check_arithmetic(const Node& node) const {
    require(find_overload(node.op, types(program_, node.args), node.type) != nullptr, "operands of the wrong types");
    if (node.op == Op::div && !is_float(node.type) && !node.wide) {
      require(program_.number(node.args[1]).value_or(0) > 0, "an integer divisor must be a positive constant");
    }
  }

  void check_access(const Node& node) const {
    require(node.literal < module_.buffers.size(), "no such buffer");
    const Buffer& buffer = module_.buffers[node.literal];
    std::vector<Type> expected{Type::i32, Type::i32};
    if (node.op == Op::store) {
      expected.push_back(buffer.type);
      require(!is_read_only(buffer.space), "the buffer is read-only");
    }
    require(types(program_, node.args) == expected, "operands of the wrong types");
    require(buffer.columns > 0 || program_.number(node.args[0]) == 0, "a flat buffer has only row 0");
  }

  void check_control(const Node& node) const {
    std::vector<Type> starts = types(program_, node.args);
    require(!starts.empty() && starts[0] == (node.op == Op::when ? Type::boolean : Type::i32),
            "a count or condition of the wrong type");
    starts.erase(starts.begin());
    const std::vector<Type> yields = types(program_, node.region.yields);
    if (is_parallel(node.op)) {
      require(yields.size() == node.combiners.size(), "each term needs one combiner");
      for (const Type type : yields) require(is_float(type) || type == Type::i32, "terms are floats or indices");
      return;
    }
    if (node.op == Op::serial && yields.size() > starts.size()) starts.push_back(Type::boolean);
    require(yields == starts, "yields differ from the starting values in type or number");
  }

  static std::vector<Type> types(const Program& program, const Ids& ids) {
    std::vector<Type> found;
    for (const Id id : ids) found.push_back(program[id].type);
    return found;
  }

  void define(const Ids& ids, bool defined) {
    for (const Id id : ids) defined_[id] = defined;
  }

  void require_defined(const Ids& ids) const {
    for (const Id id : ids) require(id < defined_.size() && defined_[id], "a value is used outside its region");
  }

  void require(bool holds, std::string_view rule) const {
    if (holds) return;
    throw std::logic_error(
        fmt::format("{}: %{} ({}): {}", program_.name, current_, describe(program_[current_].op).name, rule));
  }

  const Module& module_;
  const Program& program_;
  std::vector<bool> defined_;
  Id current_ = 0;
};

}  // namespace

void verify(const Module& module, const Program& program) { Verifier(module, program).check(program.root); }

}  // namespace cardumen::ir
