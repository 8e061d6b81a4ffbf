#include "compiler/trace/array.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace cardumen::trace {
namespace {

constexpr std::int64_t kMostElements = 1'000'000'000;
constexpr std::size_t kMostAxes = 8;

Value position_of(const Values& index, const Shape& shape) {
  Value position = Index(0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) position = position * shape[axis] + index[axis];
  return position;
}

}  // namespace

std::int64_t size_of(const Shape& shape) {
  if (shape.size() > kMostAxes) throw InputError("an array may have at most {} axes", kMostAxes);
  std::int64_t size = 1;
  for (const int length : shape) {
    size *= std::max(length, 1);
    if (size > kMostElements) {
      throw InputError("an array of shape {} is past the limit of {} elements", to_string(shape), kMostElements);
    }
  }
  return std::count(shape.begin(), shape.end(), 0) > 0 ? 0 : size;
}

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

Shape broadcast(const Shape& a, const Shape& b) {
  Shape longer = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  auto length = longer.rbegin();
  for (auto other = shorter.rbegin(); other != shorter.rend(); ++other, ++length) {
    if (*length == 1) *length = *other;
    if (*other != *length && *other != 1) {
      throw InputError("arrays of shapes {} and {} do not match", to_string(a), to_string(b));
    }
  }
  return longer;
}

std::size_t resolve_axis(int axis, const Shape& shape) {
  const auto rank = static_cast<int>(shape.size());
  if (axis < -rank || axis >= rank) throw InputError("an array of shape {} has no axis {}", to_string(shape), axis);
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

Array::Array(Shape shape, Element element) {
  size_of(shape);  // refuses a shape past the limit
  state_ = std::make_shared<State>(State{std::move(shape), std::move(element)});
}

Array::Array(int size, const Term& element)
    : Array(Shape{size}, [element](const Values& index) { return element(index[0]); }) {}

Array::Array(Value scalar) : Array(Shape{}, [scalar](const Values& /*index*/) { return scalar; }) {}

Value Array::at(const Values& index) const {
  ir::Ids key;
  for (const Value coordinate : index) key.push_back(coordinate.id());
  const auto found = state_->already_read.find(key);
  if (found != state_->already_read.end() && builder().visible(found->second.id())) return found->second;
  const Value element = state_->element(index);
  state_->already_read.insert_or_assign(key, element);
  return element;
}

Value Array::broadcast_at(const Values& index) const {
  Values own(index.end() - rank(), index.end());
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    if (shape()[axis] == 1) own[axis] = Index(0);
  }
  return at(own);
}

Value Array::operator[](Index position) const {
  Values index(shape().size(), position);
  for (std::size_t axis = index.size(); axis-- > 1;) {
    const int length = std::max(shape()[axis], 1);
    index[axis - 1] = index[axis] / length;
    index[axis] = index[axis] - index[axis - 1] * length;
  }
  return at(index);
}

Array Array::to(Type type) const {
  return elementwise(*this, [type](Value x) { return x.to(type); });
}

Array elementwise(const std::vector<Array>& arrays, const std::function<Value(const Values&)>& function) {
  Shape shape;
  for (const Array& array : arrays) shape = broadcast(shape, array.shape());
  return {shape, [=](const Values& index) {
            Values elements;
            for (const Array& array : arrays) elements.push_back(array.broadcast_at(index));
            return function(elements);
          }};
}

Array elementwise(const Array& array, const std::function<Value(Value)>& function) {
  return {array.shape(), [=](const Values& index) { return function(array.at(index)); }};
}

Array stored(const Array& array, const std::string& name) {
  if (array.rank() == 0) return array.at({});
  if (array.size() == 0) return array;
  const ir::BufferId buffer = builder().allocate(name, Type::none, static_cast<std::uint64_t>(array.size()));
  bool holds_truths = false;
  for_each(array.size(), [&](Value position) {
    Value element = array[position];
    holds_truths = element.type() == Type::boolean;
    if (holds_truths) element = element.to(Type::i32);
    builder().module().buffers[buffer].type = element.type();  // known only once an element is traced
    builder().store(buffer, Index(0).id(), position.id(), element.id());
  });
  return {array.shape(), [=, shape = array.shape()](const Values& index) {
            const Value position = position_of(index, shape);
            const Value element(builder().load(buffer, Index(0).id(), position.id()));
            return holds_truths ? element.to(Type::boolean) : element;
          }};
}

Array reshape(const Array& array, const Shape& shape) {
  if (size_of(shape) != array.size()) {
    throw InputError("{} elements cannot take the shape {}", array.size(), to_string(shape));
  }
  return {shape, [=](const Values& index) { return array[position_of(index, shape)]; }};
}

}  // namespace cardumen::trace
