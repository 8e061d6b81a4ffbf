#include "compiler/trace/value.hpp"

#include <utility>

namespace cardumen::trace {
namespace {

thread_local ir::Builder* current = nullptr;

}  // namespace

Recording::Recording(ir::Module& module, std::string name)
    : builder(module, std::move(name)), outer_(std::exchange(current, &builder)) {}

Recording::~Recording() { current = outer_; }

ir::Builder& builder() { return *current; }

Value constant(Type type, double number) { return Value(builder().constant(type, ir::encode(type, number))); }

Value Value::like(double number) const { return constant(type(), number); }

Value Value::to(Type type) const {
  if (type == this->type()) return *this;
  if (type == Type::boolean) return *this != 0;
  if (this->type() == Type::boolean) return select(*this, constant(type, 1), 0);
  return Value(builder().apply(Op::convert, {id_}, type));
}

Value Value::named(const std::string& name) const {
  builder().suggest_name(id_, name);
  return *this;
}

Value bitcast(Value value) { return operate(Op::bitcast, value); }

}  // namespace cardumen::trace
