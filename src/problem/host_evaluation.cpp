#include "problem/host_evaluation.hpp"

#include <algorithm>

#include "compiler/ir/passes.hpp"
#include "compiler/trace/buffer.hpp"
#include "runtime/cpu/cpu_device.hpp"
#include "support/error.hpp"

namespace cardumen::problem {

void check_constant_size(std::int64_t elements) {
  constexpr int kMostElements = 100'000'000;
  if (elements > kMostElements) {
    throw InputError("a constant array of {} elements is past the limit of {}", elements, kMostElements);
  }
}

std::vector<double> compute(const std::function<trace::Array(ir::Module&)>& make) {
  ir::Module module;
  std::optional<double> known;
  ir::BufferId output = 0;
  int size = 0;
  int items = 1;
  trace::add_stage(module, "compute", [&](trace::Value item) {
    const trace::Array array = make(module);
    size = array.size();
    check_constant_size(size);
    if (size == 1) known = array[0].known();
    if (size == 0 || known) return;
    const trace::Vector results(module, "results", ir::Type::f64, size);
    output = results.id();
    // Elements go in separate lanes, unless each lane would repeat a loop that they share.
    const std::vector<ir::Node>& nodes = trace::builder().program().nodes;
    if (std::any_of(nodes.begin(), nodes.end(),
                    [](const ir::Node& node) { return ir::is_loop(node.op) || node.op == ir::Op::store; })) {
      results.put_all(array.to(ir::Type::f64));
    } else {
      items = size;
      results.put(item, array[item].to(ir::Type::f64));
    }
  });
  if (size == 0 || known) return std::vector<double>(static_cast<std::size_t>(size), known.value_or(0));
  const auto executable = runtime::open_interpreter({.threads = 1})
                              ->load(std::make_shared<ir::Module>(ir::simplify(std::move(module))), {});
  executable->run({{.stage = 0, .count = items}}, 0, 1);
  return executable->read_numbers(output, 0, static_cast<std::uint64_t>(size));
}

std::vector<double> compute_rows(const std::vector<double>& rows, int width, ir::Type real,
                                 const std::function<trace::Array(ir::Module&, const trace::Array&)>& make) {
  const auto count = static_cast<int>(std::ssize(rows) / width);
  if (count == 0) return {};
  ir::Module module;
  const trace::Matrix inputs(module, "inputs", real, count, width);
  std::optional<trace::Matrix> outputs;
  trace::add_stage(module, "compute", [&](trace::Value item) {
    const trace::Array result = make(module, inputs.row(item));
    outputs.emplace(module, "outputs", real, count, result.size()).put_row(item, result);
  });
  const auto executable =
      runtime::open_interpreter({.threads = 1})->load(std::make_shared<ir::Module>(std::move(module)), {});
  executable->write_numbers(inputs.id(), rows);
  executable->run({{.stage = 0, .count = count}}, 0, 1);
  return executable->read_numbers(outputs->id(), 0, static_cast<std::uint64_t>(count) * outputs->columns());
}

trace::Array constant_array(const std::string& name, ir::Type type, const std::vector<double>& numbers) {
  return trace::Vector::constant(trace::builder().module(), name, type, numbers).all();
}

}  // namespace cardumen::problem
