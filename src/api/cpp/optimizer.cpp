#include "cardumen/optimizer.hpp"

#include "api/cpp/translation.hpp"
#include "solver/optimizer.hpp"
#include "support/error.hpp"

namespace cardumen {

struct Optimizer::State {
  State(const Bounds& bounds, const Options& options)
      : engine(api::variables_in(bounds), options.maximize, options.objectives, api::engine_options(options)),
        equalities(options.equalities) {}

  solver::Optimizer engine;
  int equalities;
};

Optimizer::Optimizer(const Bounds& bounds, const Options& options) : state_(std::make_unique<State>(bounds, options)) {}
Optimizer::Optimizer(Optimizer&& other) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&& other) noexcept = default;
Optimizer::~Optimizer() = default;

Optimizer::Rows Optimizer::ask() {
  const std::vector<double> points = state_->engine.ask();
  const int dimension = state_->engine.problem().dimension();
  Rows rows;
  for (auto first = points.begin(); first != points.end(); first += dimension) {
    rows.emplace_back(first, first + dimension);
  }
  return rows;
}

void Optimizer::tell(std::span<const double> values, const Rows& constraints) {
  Rows rows;
  for (const double value : values) rows.push_back({value});
  tell_several(rows, constraints);
}

void Optimizer::tell_several(const Rows& values, const Rows& constraints) {
  if (!constraints.empty() && constraints.size() != values.size()) {
    throw InputError("there are {} values, and {} rows of constraints", values.size(), constraints.size());
  }
  const std::size_t width = constraints.empty() ? 0 : constraints[0].size();
  const std::size_t objectives = values.empty() ? 1 : values[0].size();
  const problem::OutputLayout layout =
      api::output_layout_of(static_cast<int>(width), state_->equalities, static_cast<std::int64_t>(objectives));
  std::vector<double> outcomes;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::span<const double> own = constraints.empty() ? std::span<const double>() : constraints[row];
    if (own.size() != width || values[row].size() != objectives) throw InputError("the rows differ in length");
    outcomes.push_back(values[row][0]);
    outcomes.insert(outcomes.end(), own.begin(), own.end());
    outcomes.insert(outcomes.end(), values[row].begin() + 1, values[row].end());
  }
  state_->engine.tell(outcomes, layout);
}

bool Optimizer::done() { return state_->engine.reason_to_stop().has_value(); }

Result Optimizer::result() { return api::public_result(state_->engine.problem(), state_->engine.result()); }

}  // namespace cardumen
