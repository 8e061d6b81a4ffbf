#include "api/cpp/tracing.hpp"

#include <atomic>
#include <utility>

#include "problem/host_evaluation.hpp"
#include "support/error.hpp"

namespace cardumen::api {
namespace {

thread_local const Trace* open_trace = nullptr;
std::atomic<std::uint64_t> traces_made = 0;

/// A longer chain of lazy arrays is computed and stored, which bounds both repeated work and recursion.
constexpr int kMostCost = 64;

}  // namespace

Trace::Trace(ir::Type real) : real(real), number(++traces_made), outer_(std::exchange(open_trace, this)) {}

Trace::~Trace() { open_trace = outer_; }

const Trace& Trace::current() {
  if (open_trace == nullptr) {
    throw InputError("an Array can be computed with only inside a function that is being traced");
  }
  return *open_trace;
}

Array wrapped(const trace::Array& array, int cost) {
  const bool is_stored = array.rank() == 0 || cost > kMostCost;
  const trace::Array real = array.to(Trace::current().real);
  return Array(std::make_shared<Array::State>(Array::State{
      array.shape(), {}, is_stored ? stored(real, "reused") : real, Trace::current().number, is_stored ? 0 : cost}));
}

trace::Array unwrapped(const Array& array) {
  Array::State& state = array.state();
  const Trace& trace = Trace::current();
  if (state.traced && state.trace_number != trace.number) {
    throw InputError("this Array was left over from another trace");
  }
  if (state.traced) return *state.traced;
  if (state.shape.empty()) return trace::constant(trace.real, state.numbers[0]);
  return problem::constant_array("data", trace.real, state.numbers);
}

}  // namespace cardumen::api
