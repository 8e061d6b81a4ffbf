#include "problem/evaluation_batch.hpp"

#include <cmath>
#include <utility>

#include "compiler/trace/array_functions.hpp"

namespace cardumen::problem {

EvaluationBuffers::EvaluationBuffers(ir::Module& module, const Problem& problem, ir::Type real, int capacity)
    : points(module, "points", real, capacity, problem.dimension()),
      outcomes(module, "outcomes", real, capacity, problem.external ? problem.outputs : 1 + problem.layout.size()),
      problem_(&problem),
      model_(problem.external ? problem.attach(module, real) : nullptr) {}

void EvaluationBuffers::send(trace::Value item, const std::vector<trace::Array>& variables) const {
  int first = 0;
  for (const trace::Array& variable : variables) {
    trace::for_each(variable.size(), [&](trace::Value j) { points.put(item, j + first, variable[j]); });
    first += variable.size();
  }
}

Outcome EvaluationBuffers::receive(trace::Value item) const {
  if (!model_) {
    return problem_->layout.outcome(outcomes.at(item, 0), subscript(outcomes.row(item), {trace::Slice{.start = 1}}));
  }
  std::vector<trace::Array> variables;
  for (int first = 0; const Variable& variable : problem_->variables) {
    variables.push_back(
        reshape(subscript(points.row(item), {trace::Slice{first, first + variable.size()}}), variable.shape));
    first += variable.size();
  }
  return outcome_of_outputs(model_, variables, outcomes.row(item));
}

Outcome outcome_of_outputs(const Model& model, std::vector<trace::Array> variables, const trace::Array& outputs) {
  for (int k = 0; k < outputs.size(); ++k) variables.emplace_back(outputs[k]);
  Outcome outcome = model(variables);
  for (int k = 0; k < outputs.size(); ++k) {
    outcome.objective = select(is_nan(outputs[k]), outputs[k], outcome.objective);
  }
  return outcome;
}

int EvaluationBatch::answer_with(ExternalCode& outside) const {
  const auto first = static_cast<std::size_t>(ranks == nullptr ? 0 : ranks->first_of(count, ranks->place.rank));
  const auto own =
      static_cast<std::size_t>(ranks == nullptr ? count : ranks->first_of(count, ranks->place.rank + 1)) - first;
  const auto dimension = static_cast<std::size_t>(port.points.columns());
  const std::vector<double> points = read_points();
  std::vector<double> numbers(own * static_cast<std::size_t>(port.outcomes.columns()), std::nan(""));
  double done = outside.evaluate(std::span(points).subspan(first * dimension, own * dimension), numbers, must_stop);
  if (ranks != nullptr) {
    numbers.push_back(std::exchange(done, 0));
    const std::vector<std::string> shares =
        ranks->gathered({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double)});
    numbers.clear();
    for (const std::string& share : shares) {
      numbers.resize(numbers.size() + share.size() / sizeof(double));
      share.copy(reinterpret_cast<char*>(numbers.data() + numbers.size()) - share.size(), share.size());
      done += numbers.back();
      numbers.pop_back();
    }
  }
  write_outcomes(numbers);
  return static_cast<int>(done);
}

std::vector<double> EvaluationBatch::read_points() const {
  return executable->read_numbers(port.points.id(), 0, static_cast<std::uint64_t>(count) * port.points.columns());
}

void EvaluationBatch::write_outcomes(std::span<const double> numbers) const {
  std::vector<double> all(numbers.begin(), numbers.end());
  all.resize(static_cast<std::size_t>(count) * port.outcomes.columns(), std::nan(""));
  executable->write_numbers(port.outcomes.id(), all);
}

}  // namespace cardumen::problem
