#pragma once

#include "cardumen/array.hpp"
#include "compiler/trace/array.hpp"

namespace cardumen {

/// Plain numbers belong to no trace, and so may be made anywhere.
struct Array::State {
  trace::Shape shape;
  std::vector<double> numbers{};
  std::optional<trace::Array> traced{};
  std::uint64_t trace_number = 0;
  int cost = 0;  // of reading an element, in operations
};

namespace api {

/// Tells Arrays on this thread which trace they record into, for as long as it lives.
class Trace {
 public:
  explicit Trace(ir::Type real);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  /// Throws InputError if there is none.
  static const Trace& current();

  const ir::Type real;
  const std::uint64_t number;

  /// An answer from fixed steps is checked by a second trace, in which error control replaces them.
  bool replaces_fixed_steps = false;
  mutable bool has_fixed_steps = false;

 private:
  const Trace* outer_;
};

Array wrapped(const trace::Array& array, int cost = 0);
trace::Array unwrapped(const Array& array);

}  // namespace api
}  // namespace cardumen
