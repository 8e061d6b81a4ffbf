#include "solver/optimizer.hpp"

#include "bindings.hpp"

namespace cardumen::python {

void bind_optimizer(nb::module_& module) {
  using solver::Optimizer;
  nb::class_<Optimizer>(module, "Optimizer")
      .def(
          "__init__",
          [](Optimizer* self, const Task& task, std::optional<int> objectives) {
            new (self) Optimizer(task.problem.variables, task.problem.maximize, objectives, task.options);
          },
          nb::arg(), nb::arg().none())
      .def("ask",
           [](Optimizer& self) {
             const std::vector<double> points = self.ask();
             return nb::bytearray(points.data(), points.size() * sizeof(double));
           })
      .def("pending", &Optimizer::pending)
      .def("tell",
           [](Optimizer& self, const Reals& outcomes, int inequalities, int equalities, int other_objectives) {
             self.tell(span_of(outcomes), {inequalities, equalities, other_objectives});
           })
      .def("stop",
           [](Optimizer& self) {
             const std::optional<solver::Stop> stop = self.reason_to_stop();
             return stop ? std::optional(name_of(*stop)) : std::nullopt;
           })
      .def("result", [](Optimizer& self) { return describe(self.problem(), self.result()); })
      .def("save",
           [](Optimizer& self) {
             const std::string bytes = self.save();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("load",
           [](Optimizer& self, const nb::bytes& saved) { self.load(std::string_view(saved.c_str(), saved.size())); })
      .def("load_format_1", [](Optimizer& self, const std::map<std::string, nb::bytes>& saved) {
        solver::Format1::Fields fields;
        for (const auto& [name, bytes] : saved) fields[name].assign(bytes.c_str(), bytes.size());
        self.load(solver::Format1(std::move(fields)));
      });
}

}  // namespace cardumen::python
