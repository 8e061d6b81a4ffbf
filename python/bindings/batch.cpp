#include "bindings.hpp"
#include "support/error.hpp"

namespace cardumen::python {
namespace {

const problem::EvaluationBatch& open_exchange(const Batch& batch) {
  if (batch.exchange == nullptr) throw std::logic_error("this batch is over");
  return *batch.exchange;
}

nb::dlpack::dtype real_of(const problem::EvaluationBatch& exchange) {
  const bool is_single = exchange.executable->module().buffers[exchange.port.points.id()].type == ir::Type::f32;
  return is_single ? nb::dtype<float>() : nb::dtype<double>();
}

void read_points(const Batch& batch, const nb::ndarray<double, nb::c_contig, nb::device::cpu>& points) {
  const std::vector<double> numbers = open_exchange(batch).read_points();
  if (numbers.size() != points.size()) throw std::logic_error("an array of the wrong size");
  std::copy(numbers.begin(), numbers.end(), points.data());
}

void write_outcomes(Batch& batch, std::span<const double> numbers) {
  const problem::EvaluationBatch& exchange = open_exchange(batch);
  exchange.write_outcomes(numbers);
  batch.done = std::min(static_cast<int>(numbers.size()) / exchange.port.outcomes.columns(), exchange.count);
}

/// The points are complete on return, so a consumer may read them on any stream.
nb::ndarray<> shared_points(const Batch& batch, int gpu) {
  const problem::EvaluationBatch& exchange = open_exchange(batch);
  exchange.executable->wait();
  const std::uint64_t address = exchange.executable->shared_place(exchange.port.points.id()).value().address;
  return {reinterpret_cast<void*>(address),  // NOLINT(performance-no-int-to-ptr): an address on the GPU
          {static_cast<std::size_t>(exchange.count), static_cast<std::size_t>(exchange.port.points.columns())},
          nb::handle(),
          {},
          real_of(exchange),
          nb::device::cuda::value,
          gpu};
}

/// The capsule's producer has been given `stream`, and so has made it wait for the outcomes.
void take_shared_outcomes(Batch& batch,
                          const nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cuda>& outcomes) {
  const problem::EvaluationBatch& exchange = open_exchange(batch);
  if (outcomes.dtype() != real_of(exchange) || outcomes.shape(0) != static_cast<std::size_t>(exchange.count) ||
      outcomes.shape(1) != static_cast<std::size_t>(exchange.port.outcomes.columns())) {
    throw InputError("the values on the GPU have the wrong type or shape");
  }
  exchange.executable->copy_within_device(exchange.port.outcomes.id(), reinterpret_cast<std::uint64_t>(outcomes.data()),
                                          outcomes.nbytes());
  batch.done = exchange.count;
}

}  // namespace

void bind_batch(nb::module_& module) {
  nb::class_<Batch>(module, "Batch")
      .def_prop_ro("count", [](const Batch& batch) { return open_exchange(batch).count; })
      .def_prop_ro("stream",
                   [](const Batch& batch) {
                     const problem::EvaluationBatch& exchange = open_exchange(batch);
                     const auto place = exchange.executable->shared_place(exchange.port.outcomes.id());
                     return place ? std::optional(place->stream) : std::nullopt;
                   })
      .def("read", read_points, nb::arg().noconvert())
      .def("write", [](Batch& batch, const Reals& numbers) { write_outcomes(batch, span_of(numbers)); })
      .def("write_list", [](Batch& batch, const std::vector<double>& numbers) { write_outcomes(batch, numbers); })
      .def("shared_points", shared_points, nb::rv_policy::reference)
      .def("take_shared", take_shared_outcomes, nb::arg().noconvert());
}

}  // namespace cardumen::python
