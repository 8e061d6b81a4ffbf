#pragma once

#include <memory>

#include "compiler/trace/control.hpp"

namespace cardumen::trace {

using Shape = std::vector<int>;

std::int64_t size_of(const Shape& shape);

/// "(3, 4)", as NumPy writes it.
std::string to_string(const Shape& shape);

/// The shape that two shapes broadcast to. Throws InputError if there is none.
Shape broadcast(const Shape& a, const Shape& b);

/// An axis that may count from the end. Throws InputError if the shape has no such axis.
std::size_t resolve_axis(int axis, const Shape& shape);

/// A shape and a function from index to Value. Nothing is recorded until an element is read, so
/// slices, broadcasts and elementwise chains fuse into the loop that reads them.
class Array {
 public:
  static constexpr bool kTraced = true;
  using Element = std::function<Value(const Values& index)>;

  Array(Shape shape, Element element);
  Array(int size, const Term& element);
  Array(Value scalar);

  [[nodiscard]] const Shape& shape() const { return state_->shape; }
  [[nodiscard]] int rank() const { return static_cast<int>(shape().size()); }
  [[nodiscard]] int size() const { return static_cast<int>(size_of(shape())); }

  [[nodiscard]] Value at(const Values& index) const;

  /// The element at an index of a shape that this array broadcasts to.
  [[nodiscard]] Value broadcast_at(const Values& index) const;

  /// The element at a position in row-major order.
  Value operator[](Index position) const;

  [[nodiscard]] Array to(Type type) const;

 private:
  struct State {
    Shape shape;
    Element element;
    std::map<ir::Ids, Value> already_read{};
  };
  std::shared_ptr<State> state_;
};

/// Applies a function of scalars to broadcast arrays.
Array elementwise(const std::vector<Array>& arrays, const std::function<Value(const Values&)>& function);

Array elementwise(const Array& array, const std::function<Value(Value)>& function);

template <class... T>
requires(!Scalars<T...>) Array operate(Op op, const T&... operands) {
  Shape shape;
  auto widen = [&]<class Operand>(const Operand& operand) {
    if constexpr (std::is_same_v<Operand, Array>) shape = broadcast(shape, operand.shape());
  };
  (widen(operands), ...);
  return {shape, [=](const Values& index) {
            auto element = [&]<class Operand>(const Operand& operand) {
              if constexpr (std::is_same_v<Operand, Array>) {
                return operand.broadcast_at(index);
              } else {
                return operand;
              }
            };
            // Braces fix the order of evaluation, and so the text of the kernel.
            return std::apply([&](const auto&... scalars) { return operate(op, scalars...); },
                              std::tuple{element(operands)...});
          }};
}

/// Computes the elements here and now. For arrays that are costly and read more than once.
Array stored(const Array& array, const std::string& name);

Array reshape(const Array& array, const Shape& shape);

inline Value sum(const Array& array) {
  return sum_over(array.size(), [&](Value j) { return array[j]; });
}

}  // namespace cardumen::trace
