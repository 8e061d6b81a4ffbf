#include "bindings.hpp"
#include "support/error.hpp"

namespace cardumen::python {
namespace {

const problem::EvaluationBatch& open_batch(const Batch& handed) {
  if (handed.batch == nullptr) throw std::logic_error("this batch is over");
  return *handed.batch;
}

nb::dlpack::dtype real_of(const problem::EvaluationBatch& batch) {
  const bool is_single = batch.executable->module().buffers[batch.buffers.points.id()].type == ir::Type::f32;
  return is_single ? nb::dtype<float>() : nb::dtype<double>();
}

void read_points(const Batch& handed, const nb::ndarray<double, nb::c_contig, nb::device::cpu>& points) {
  const std::vector<double> numbers = open_batch(handed).read_points();
  if (numbers.size() != points.size()) throw std::logic_error("an array of the wrong size");
  std::copy(numbers.begin(), numbers.end(), points.data());
}

void write_outcomes(Batch& handed, std::span<const double> numbers) {
  const problem::EvaluationBatch& batch = open_batch(handed);
  batch.write_outcomes(numbers);
  handed.statuses.assign(numbers.size() / static_cast<std::size_t>(batch.buffers.outcomes.columns()),
                         problem::Status::done);
  handed.statuses.resize(static_cast<std::size_t>(batch.count));
}

/// The points are complete on return, so a consumer may read them on any stream.
nb::ndarray<> shared_points(const Batch& handed, int gpu) {
  const problem::EvaluationBatch& batch = open_batch(handed);
  batch.executable->wait();
  const std::uint64_t address = batch.executable->shared_place(batch.buffers.points.id()).value().address;
  return {reinterpret_cast<void*>(address),  // NOLINT(performance-no-int-to-ptr): an address on the GPU
          {static_cast<std::size_t>(batch.count), static_cast<std::size_t>(batch.buffers.points.columns())},
          nb::handle(),
          {},
          real_of(batch),
          nb::device::cuda::value,
          gpu};
}

/// The capsule's producer has been given `stream`, and so has made it wait for the outcomes.
void take_shared_outcomes(Batch& handed,
                          const nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cuda>& outcomes) {
  const problem::EvaluationBatch& batch = open_batch(handed);
  if (outcomes.dtype() != real_of(batch) || outcomes.shape(0) != static_cast<std::size_t>(batch.count) ||
      outcomes.shape(1) != static_cast<std::size_t>(batch.buffers.outcomes.columns())) {
    throw InputError("the values on the GPU have the wrong type or shape");
  }
  batch.executable->copy_within_device(batch.buffers.outcomes.id(), reinterpret_cast<std::uint64_t>(outcomes.data()),
                                       outcomes.nbytes());
  handed.statuses.assign(static_cast<std::size_t>(batch.count), problem::Status::done);
}

}  // namespace

void bind_batch(nb::module_& module) {
  nb::class_<Batch>(module, "Batch")
      .def_prop_ro("count", [](const Batch& handed) { return open_batch(handed).count; })
      .def_prop_ro("stream",
                   [](const Batch& handed) {
                     const problem::EvaluationBatch& batch = open_batch(handed);
                     const auto place = batch.executable->shared_place(batch.buffers.outcomes.id());
                     return place ? std::optional(place->stream) : std::nullopt;
                   })
      .def("read", read_points, nb::arg().noconvert())
      .def("write", [](Batch& handed, const Reals& numbers) { write_outcomes(handed, span_of(numbers)); })
      .def("write_list", [](Batch& handed, const std::vector<double>& numbers) { write_outcomes(handed, numbers); })
      .def("mark",
           [](Batch& handed, std::size_t row, bool has_raised) {
             handed.statuses.at(row) = has_raised ? problem::Status::raised : problem::Status::not_run;
           })
      .def("shared_points", shared_points, nb::rv_policy::reference)
      .def("take_shared", take_shared_outcomes, nb::arg().noconvert());
}

}  // namespace cardumen::python
