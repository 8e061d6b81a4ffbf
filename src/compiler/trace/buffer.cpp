#include "compiler/trace/buffer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cardumen::trace {
namespace {

void append(ir::Buffer& buffer, std::uint64_t bits) {
  const auto bytes = std::as_bytes(std::span(&bits, 1)).first(ir::size_of(buffer.type));
  buffer.contents.insert(buffer.contents.end(), bytes.begin(), bytes.end());
  ++buffer.size;
}

ir::BufferId find_or_add(ir::Module& module, const std::string& name, Type type, ir::Space space) {
  const auto found = std::find_if(module.buffers.begin(), module.buffers.end(),
                                  [&](const ir::Buffer& buffer) { return buffer.name == name; });
  if (found != module.buffers.end()) return static_cast<ir::BufferId>(found - module.buffers.begin());
  return module.add({.name = name, .type = type, .space = space, .size = 0});
}

Value load(ir::BufferId buffer, Index row, Index column) {
  return Value(builder().load(buffer, row.id(), column.id()));
}

}  // namespace

Vector::Vector(ir::Module& module, std::string name, Type type, std::int64_t size)
    : id_(module.add({.name = std::move(name),
                      .type = type,
                      .space = ir::Space::state,
                      .size = static_cast<std::uint64_t>(size)})),
      size_(size) {}

Vector Vector::transient(ir::Module& module, std::string name, Type type, std::int64_t size) {
  const Vector vector(module, std::move(name), type, size);
  module.buffers[vector.id()].is_transient = true;
  return vector;
}

Vector Vector::constant(ir::Module& module, std::string name, Type type, std::span<const double> numbers) {
  ir::Buffer buffer{.name = std::move(name), .type = type, .space = ir::Space::constant, .size = 0};
  buffer.contents.reserve(numbers.size() * ir::size_of(type));
  for (const double number : numbers) append(buffer, ir::encode(type, number));
  return {module.add(std::move(buffer)), std::ssize(numbers)};
}

Vector Vector::local(std::string name, Type type, int size) {
  return {builder().allocate(std::move(name), type, static_cast<std::uint64_t>(size)), size};
}

Value Vector::operator[](Index position) const { return load(id_, 0, position); }

void Vector::put(Index position, Value value) const { builder().store(id_, Index(0).id(), position.id(), value.id()); }

Array Vector::all() const {
  return {static_cast<int>(size_), [vector = *this](Value j) { return vector[j]; }};
}

void Vector::put_all(const Array& array) const {
  for_each(size_, [&](Value j) { put(j, array[j]); });
}

Matrix::Matrix(ir::Module& module, std::string name, Type type, std::int64_t rows, int columns)
    : id_(module.add({.name = std::move(name),
                      .type = type,
                      .space = ir::Space::state,
                      .size = static_cast<std::uint64_t>(rows * columns),
                      .columns = columns})),
      columns_(columns) {}

Matrix Matrix::transient(ir::Module& module, std::string name, Type type, std::int64_t rows, int columns) {
  const Matrix matrix(module, std::move(name), type, rows, columns);
  module.buffers[matrix.id()].is_transient = true;
  return matrix;
}

Value Matrix::at(Index row, Index column) const { return load(id_, row, column); }

void Matrix::put(Index row, Index column, Value value) const {
  builder().store(id_, row.id(), column.id(), value.id());
}

Array Matrix::row(Index row) const {
  return {columns_, [matrix = *this, row](Value j) { return matrix.at(row, j); }};
}

void Matrix::put_row(Index row, const Array& array) const {
  for_each(columns_, [&](Value j) { put(row, j, array[j]); });
}

Parameter::Parameter(ir::Module& module, std::string name, Type type, double number)
    : Parameter(of_bits(module, std::move(name), type, ir::encode(type, number))) {}

Parameter Parameter::of_bits(ir::Module& module, std::string name, Type type, std::uint64_t bits) {
  Parameter parameter;
  parameter.name_ = std::move(name);
  parameter.buffer_ = find_or_add(module, fmt::format("settings_{}", ir::name_of(type)), type, ir::Space::constant);
  parameter.position_ = module.buffers[parameter.buffer_].size;
  append(module.buffers[parameter.buffer_], bits);
  return parameter;
}

Value Parameter::operator*() const { return load(buffer_, 0, position_).named(name_); }

Numbers::Numbers(ir::Module& module, const std::string& name, Type type, std::span<const double> numbers)
    : size_(static_cast<int>(numbers.size())) {
  if (std::adjacent_find(numbers.begin(), numbers.end(), std::not_equal_to()) == numbers.end()) {
    same_.emplace(module, name, type, numbers.front());
  } else {
    each_ = Vector::constant(module, name, type, numbers);
  }
}

Array Numbers::operator*() const {
  if (each_) return each_->all();
  return {size_, [number = **same_](Value /*j*/) { return number; }};
}

Value look_up(const std::string& name, std::span<const std::uint32_t> table, Value position) {
  ir::Module& module = builder().module();
  const ir::BufferId buffer = find_or_add(module, name, Type::u32, ir::Space::table);
  if (module.buffers[buffer].size == 0) {
    for (const std::uint32_t word : table) append(module.buffers[buffer], word);
  }
  return load(buffer, 0, position);
}

}  // namespace cardumen::trace
