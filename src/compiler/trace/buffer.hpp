#pragma once

#include <span>

#include "compiler/trace/array.hpp"

namespace cardumen::trace {

/// A flat buffer of the module being traced.
class Vector {
 public:
  /// State that lasts the run. It starts as zeros.
  Vector(ir::Module& module, std::string name, Type type, std::int64_t size);

  /// State that a checkpoint leaves out, such as what one stage hands to the next.
  static Vector transient(ir::Module& module, std::string name, Type type, std::int64_t size);

  /// Numbers from the host. They are no part of the kernel's text, so changing them compiles nothing.
  static Vector constant(ir::Module& module, std::string name, Type type, std::span<const double> numbers);

  /// An array that lives until the end of the current item or iteration.
  static Vector local(std::string name, Type type, int size);

  Value operator[](Index position) const;
  void put(Index position, Value value) const;

  /// Elements are loaded when they are read, and so see the stores made until then.
  [[nodiscard]] Array all() const;
  void put_all(const Array& array) const;

  [[nodiscard]] ir::BufferId id() const { return id_; }

 private:
  Vector(ir::BufferId id, std::int64_t size) : id_(id), size_(size) {}

  ir::BufferId id_;
  std::int64_t size_;
};

/// State in rows. The number of rows is no part of the kernel's text.
class Matrix {
 public:
  Matrix(ir::Module& module, std::string name, Type type, std::int64_t rows, int columns);

  static Matrix transient(ir::Module& module, std::string name, Type type, std::int64_t rows, int columns);

  [[nodiscard]] Value at(Index row, Index column) const;
  void put(Index row, Index column, Value value) const;

  /// Elements are loaded when they are read, and so see the stores made until then.
  [[nodiscard]] Array row(Index row) const;
  void put_row(Index row, const Array& array) const;

  [[nodiscard]] int columns() const { return columns_; }
  [[nodiscard]] ir::BufferId id() const { return id_; }

 private:
  ir::BufferId id_;
  int columns_;
};

/// A setting that reaches kernels through memory, so that changing it compiles nothing.
class Parameter {
 public:
  Parameter(ir::Module& module, std::string name, Type type, double number);
  static Parameter of_bits(ir::Module& module, std::string name, Type type, std::uint64_t bits);

  Value operator*() const;

 private:
  Parameter() = default;

  std::string name_;
  ir::BufferId buffer_ = 0;
  std::uint64_t position_ = 0;
};

/// A setting for each element of an array. Equal ones are kept as one, which stays in a register.
class Numbers {
 public:
  Numbers(ir::Module& module, const std::string& name, Type type, std::span<const double> numbers);

  Array operator*() const;

 private:
  int size_;
  std::optional<Parameter> same_;
  std::optional<Vector> each_;
};

/// An element of a table that is part of the program, and so may be read inside a function.
Value look_up(const std::string& name, std::span<const std::uint32_t> table, Value position);

}  // namespace cardumen::trace
