#include "cardumen/simulation.hpp"

#include "api/cpp/tracing.hpp"
#include "compiler/trace/array_functions.hpp"
#include "compiler/trace/ode/ode.hpp"
#include "compiler/trace/random.hpp"
#include "problem/host_evaluation.hpp"
#include "support/error.hpp"

namespace cardumen {
namespace {

using trace::Value;
using trace::Values;

/// A larger state is kept in memory.
constexpr int kMostCarried = 32;

Array shaped(const Values& elements, const trace::Shape& shape) {
  std::vector<Array> numbers;
  for (const Value element : elements) numbers.push_back(api::wrapped(element));
  return shape.empty() ? numbers[0] : Array(numbers).reshape(shape);
}

Values elements_of(const trace::Array& array) {
  Values elements;
  for (int k = 0; k < array.size(); ++k) elements.push_back(array[k]);
  return elements;
}

Value drawn(std::uint64_t seed, Value index, bool is_normal) {
  const Value key(trace::builder().constant(ir::Type::u64, seed));
  return trace::addressed_draw(key, index.to(ir::Type::i32), index.type(), is_normal);
}

}  // namespace

Array detail::loop(int count, const Array& state, const std::function<Array(const Array&, const Array&)>& step) {
  const trace::Array start = api::unwrapped(state);
  auto stepped = [&](Value index, const Array& now) {
    trace::Array next = api::unwrapped(step(api::wrapped(index), now));
    if (next.shape() != start.shape()) {
      throw InputError("a step turned a state of shape {} into one of {}", trace::to_string(start.shape()),
                       trace::to_string(next.shape()));
    }
    return next;
  };
  if (start.size() <= kMostCarried) {
    return shaped(trace::loop(count, elements_of(start),
                              [&](Value index, const Values& now) {
                                return elements_of(stepped(index, shaped(now, start.shape())));
                              }),
                  start.shape());
  }
  const trace::Vector memory = trace::Vector::local("state", api::Trace::current().real, start.size());
  auto contents = [&] { return api::wrapped(reshape(memory.all(), start.shape())); };
  memory.put_all(start);
  trace::in_order(count, [&](Value index) { memory.put_all(stored(stepped(index, contents()), "next")); });
  return contents();
}

namespace {

Array integrated(const Rates& rates, const Array& initial, const Array& times, std::optional<int> steps,
                 const OdeOptions& given) {
  if (steps.value_or(1) < 1 || initial.size() == 0 || times.size() == 0) {
    throw InputError("odeint needs a state, a time and at least one step");
  }
  auto rates_at = [&](Value time, const Values& state) {
    Values slopes = elements_of(api::unwrapped(rates(shaped(state, initial.shape()), api::wrapped(time))));
    if (slopes.size() != state.size()) {
      throw InputError("there are {} rates, and the state has {} elements", slopes.size(), state.size());
    }
    return slopes;
  };
  const trace::OdeOptions options{
      .rtol = given.rtol, .atol = given.atol, .max_step = given.max_step, .max_steps = given.max_steps};
  return api::wrapped(transpose(trace::integrate(
      {rates_at, elements_of(api::unwrapped(initial)), stored(api::unwrapped(times), "times")}, steps, options)));
}

}  // namespace

Array odeint(const Rates& rates, const Array& initial, const Array& times, const OdeOptions& options) {
  return integrated(rates, initial, times, std::nullopt, options);
}

Array odeint(const Rates& rates, const Array& initial, const Array& times, int steps) {
  const api::Trace& trace = api::Trace::current();
  trace.has_fixed_steps = true;
  return integrated(rates, initial, times, trace.replaces_fixed_steps ? std::nullopt : std::optional(steps), {});
}

Array detail::draw(std::uint64_t seed, const Array& index, bool is_normal) {
  return api::wrapped(
      stored(elementwise(api::unwrapped(index), [=](Value at) { return drawn(seed, at, is_normal); }), "draws"));
}

double detail::draw(std::uint64_t seed, int index, bool is_normal) {
  return problem::compute(
      [&](ir::Module& /*module*/) { return drawn(seed, trace::constant(ir::Type::f64, index), is_normal); })[0];
}

}  // namespace cardumen
