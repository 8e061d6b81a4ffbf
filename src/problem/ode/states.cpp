#include "problem/ode/states.hpp"

#include <algorithm>

#include "compiler/trace/array_functions.hpp"
#include "compiler/trace/sorting.hpp"
#include "problem/formula/functions.hpp"
#include "problem/host_evaluation.hpp"
#include "problem/ode/experiments.hpp"
#include "support/error.hpp"

namespace cardumen::problem {
namespace {

using Reals = std::vector<double>;
using Rows = std::vector<std::size_t>;

/// A matrix, whose shorter rows are filled with a number or else with their last.
Graph::Term padded(const std::vector<Reals>& rows, std::optional<double> filler = std::nullopt) {
  const std::size_t width = std::max<std::size_t>(std::ranges::max(rows, {}, &Reals::size).size(), 1);
  check_constant_size(static_cast<std::int64_t>(rows.size() * width));
  Reals all;
  for (const Reals& row : rows) {
    all.insert(all.end(), row.begin(), row.end());
    all.insert(all.end(), width - row.size(), filler ? *filler : row.back());
  }
  return {.shape = {static_cast<int>(rows.size()), static_cast<int>(width)}, .numbers = all};
}

class StateBinder : OdeScopes {
 public:
  StateBinder(const OdeSpec& ode, const OdeScopes& scopes)
      : OdeScopes(scopes),
        ode_(ode),
        observed_(times_in(ode.times, 1)),
        operands_(variables),
        system_{.graph = rate_graph, .variables = variables.size(), .steps = ode.steps, .options = ode.options} {}

  void run() {
    if (ode_.options.atol.size() > 1 && ode_.options.atol.size() != ode_.states.size()) {
      throw InputError("atol has {} numbers, and there are {} states", ode_.options.atol.size(), ode_.states.size());
    }
    group_rows();
    const Reals places = lay_out_times();
    for (const OdeSpec::State& state : ode_.states) declare_in_rates(state.name);
    std::vector<std::size_t> targets;
    for (const OdeSpec::Schedule& each : ode_.schedules) {
      targets.push_back(each.kind == ScheduleKind::doses ? numbers_.at(each.name.text) : declare_in_rates(each.name));
      if (each.kind == ScheduleKind::linear) ++system_.states;
    }
    for (std::size_t k = 0; k < targets.size(); ++k) bind_schedule(ode_.schedules[k], targets[k]);
    for (const OdeSpec::State& state : ode_.states) {
      system_.initial.push_back(operand(initial_values(state.initial)));
      system_.rates.push_back(rate_binder.bind(parsed(state.rate)));
      require_one_number((*rate_graph)[system_.rates.back()], state.rate,
                         R"(a rate must be one number; a column becomes an input by u = { linear = "column" })");
    }

    const TermId paths = graph.apply(system_, operands_);
    for (int row = 0; const OdeSpec::State& state : ode_.states) {
      auto view = [row = row++](const std::vector<trace::Array>& all, ir::Type /*real*/) {
        return subscript(all[0], {row});
      };
      const TermId path = graph.apply(view, {paths}, Reading::elsewhere);
      binder.declare(state.name.text, taken(graph, path, places, {static_cast<int>(places.size())}));
    }
  }

 private:
  Reals times_in(const SourceText& source, std::size_t axes) {
    const TermId id = binder.bind(parsed(source));
    binder.missing().refuse(id);
    const Graph::Term& term = graph[id];
    if (!term.numbers || term.numbers->empty() || term.shape.size() != axes) {
      throw InputError("{}: this must be {} that depends on no variable", source.position(),
                       axes == 0 ? "one number" : "a column or a list");
    }
    if (!std::ranges::all_of(*term.numbers, [](double time) { return std::isfinite(time); })) {
      throw InputError("{}: times must be finite", source.position());
    }
    return *term.numbers;
  }

  void group_rows() {
    if (ode_.experiments && observed_.size() != table.rows) {
      throw InputError("{}: with experiments, the times must be a column", ode_.times.position());
    }
    for (std::size_t row = 0; row < observed_.size(); ++row) {
      const std::size_t group = ode_.experiments ? table.groups[row] : 0;
      rows_.resize(std::max(rows_.size(), group + 1));
      rows_[group].push_back(row);
    }
    const int count = static_cast<int>(observed_.size());
    if (ode_.experiments) declare_conditions();
    if (!is_taken("t")) rate_binder.declare("t", rate_graph->input(variables.size() + 1, {}));
    if (is_taken("times")) return;
    if (ode_.experiments) return rate_binder.forbid("times", "differs between the experiments");
    rate_binder.declare("times", rate_graph->constant({count}, observed_, true));
  }

  /// Inside a rate, a column that is constant within each experiment is one number.
  void declare_conditions() {
    const TermId experiment = rate_graph->input(variables.size(), {});
    for (const auto& [name, numbers] : table.columns) {
      Reals conditions;
      bool is_condition = true;
      for (const Rows& rows : rows_) {
        double& own = conditions.emplace_back(std::nan(""));
        for (const std::size_t row : rows) {
          if (std::isnan(own)) own = numbers[row];
          is_condition &= own == numbers[row] || std::isnan(numbers[row]);
        }
        is_condition &= !std::isnan(own);
      }
      auto own = [](const std::vector<trace::Array>& all, ir::Type /*real*/) { return subscript(all[0], {all[1]}); };
      const TermId all = rate_graph->constant({static_cast<int>(rows_.size())}, conditions, true);
      rate_binder.declare(name, rate_graph->apply(own, {all, experiment}, Reading::elsewhere));
      if (!is_condition) {
        rate_binder.forbid(
            name, R"(is not one number in each experiment; make it an input, as in u = { linear = "column" })");
      }
    }
    if (is_taken("experiment")) return;
    if (table.columns.contains("experiment") && ode_.experiments->text != "experiment") return;
    rate_binder.declare("experiment", experiment);
    binder.declare("experiment",
                   graph.constant({static_cast<int>(table.rows)}, {table.groups.begin(), table.groups.end()}, true));
  }

  /// Returns the place of each observation in the paths.
  Reals lay_out_times() {
    std::vector<Reals> times;
    for (const Rows& rows : rows_) {
      Reals& own = times.emplace_back(ode_.start ? times_in(*ode_.start, 0) : Reals{observed_[rows[0]]});
      for (const std::size_t row : rows) {
        if (observed_[row] < own.back() && own.size() == 1) {
          throw InputError("{}: the start, {}, is after the first time, {}", ode_.start->position(), own[0],
                           observed_[row]);
        }
        if (observed_[row] < own.back()) {
          throw InputError("{}: the times must not go back, and {} follows {}; sort the rows{}", ode_.times.position(),
                           observed_[row], own.back(), ode_.experiments ? "" : ", or name a column of experiments");
        }
        own.push_back(observed_[row]);
      }
      latest_start_ = std::max(latest_start_, own[0]);
    }
    const Graph::Term all = padded(times);
    system_.times = operand(graph.constant(all.shape, *all.numbers, true));
    Reals places(observed_.size());
    for (int first = 1; const Rows& rows : rows_) {
      for (int place = first; const std::size_t row : rows) places[row] = place++;
      first += all.shape[1];
    }
    return places;
  }

  std::size_t declare_in_rates(const SourceText& name) {
    rate_binder.declare(name.text, rate_graph->input(variables.size() + 2 + system_.states, {}));
    return numbers_[name.text] = system_.states++;
  }

  std::size_t operand(TermId term) {
    operands_.push_back(term);
    return operands_.size() - 1;
  }

  [[nodiscard]] bool has_rows(TermId term) const {
    return graph[term].shape == trace::Shape{static_cast<int>(observed_.size())};
  }

  /// One for each experiment. Of a column, it is the experiment's first value.
  TermId initial_values(const SourceText& source) {
    const TermId term = binder.bind(parsed(source));
    Reals places(rows_.size());
    if (ode_.experiments && has_rows(term)) {
      for (std::size_t k = 0; k < rows_.size(); ++k) {
        binder.missing().refuse(term, rows_[k][0]);
        places[k] = static_cast<double>(rows_[k][0]);
      }
    } else {
      binder.missing().refuse(term);
      require_one_number(graph[term], source, "an initial value must be one number");
    }
    auto flat = [](const std::vector<trace::Array>& all, ir::Type /*real*/) {
      return reshape(all[0], {all[0].size()});
    };
    return taken(graph, graph.apply(flat, {term}, Reading::elsewhere), places, {static_cast<int>(places.size())});
  }

  void bind_schedule(const OdeSpec::Schedule& spec, std::size_t state) {
    if (!spec.at) return bind_column(spec, state);
    const TermIds given{rate_binder.bind(parsed(*spec.at)), rate_binder.bind(parsed(spec.values))};
    const trace::Shape& shape = (*rate_graph)[given[0]].shape;
    if (const trace::Shape& own = (*rate_graph)[given[1]].shape; shape.size() > 1 || !(own.empty() || own == shape)) {
      throw InputError("{}: this must be one number, or one for each of the {} times in 'at'", spec.values.position(),
                       trace::size_of(shape));
    }
    const TermIds terms = rate_binder.missing().left_out(given);
    if (rate_graph->reads_input(terms, variables.size() + 1)) {
      throw InputError("{}: doses and inputs cannot depend on t or on a state", spec.values.position());
    }
    for (const double time : (*rate_graph)[terms[0]].numbers.value_or(Reals{})) {
      if (!std::isfinite(time)) throw InputError("{}: times must be finite", spec.at->position());
      if (spec.kind == ScheduleKind::doses && time < latest_start_) {
        throw InputError("{0}: the dose at {1} is before the start, {2}; write start = {1}", spec.at->position(), time,
                         latest_start_);
      }
    }
    auto in_order = [](const std::vector<trace::Array>& all, ir::Type /*real*/) {
      const trace::Shape flat{all[0].size()};
      const trace::Array values = elementwise(all, [](const trace::Values& pair) { return pair[1]; });
      return stored(subscript(reshape(values, flat), {argsort(reshape(all[0], flat))}), "schedule");
    };
    system_.schedules.push_back({spec.kind, state, false, rate_graph->apply(in_order, {terms[0], terms[0]}),
                                 rate_graph->apply(in_order, terms)});
  }

  /// The rows that have a value make each experiment's schedule.
  void bind_column(const OdeSpec::Schedule& spec, std::size_t state) {
    const TermId term = binder.bind(parsed(spec.values));
    if (!has_rows(term)) {
      throw InputError("{}: this is no column, so give its times, as in at = [0, 12]", spec.values.position());
    }
    std::vector<Reals> times;
    std::vector<Reals> places;
    for (const Rows& rows : rows_) {
      times.emplace_back();
      places.emplace_back();
      for (const std::size_t row : rows) {
        const bool is_no_dose =
            spec.kind == ScheduleKind::doses && graph[term].numbers && (*graph[term].numbers)[row] == 0;
        if (is_no_dose || binder.missing().has(term, row)) continue;
        times.back().push_back(observed_[row]);
        places.back().push_back(static_cast<double>(row));
      }
      if (times.back().empty() && spec.kind != ScheduleKind::doses) binder.missing().refuse(term, rows[0]);
    }
    const Graph::Term all = padded(times, HUGE_VAL);
    const std::size_t at = operand(graph.constant(all.shape, *all.numbers, true));
    system_.schedules.push_back(
        {spec.kind, state, true, at, operand(taken(graph, term, *padded(places, 0).numbers, all.shape))});
  }

  static void require_one_number(const Graph::Term& term, const SourceText& source, std::string_view rule) {
    if (trace::size_of(term.shape) != 1) {
      throw InputError("{}: this is an array of shape {}, and {}", source.position(), trace::to_string(term.shape),
                       rule);
    }
  }

  const OdeSpec& ode_;
  Reals observed_;
  TermIds operands_;
  Experiments system_;
  std::vector<Rows> rows_;                      // of each experiment
  std::map<std::string, std::size_t> numbers_;  // of the states
  double latest_start_ = -HUGE_VAL;
};

}  // namespace

void declare_states(const OdeSpec& ode, const OdeScopes& scopes) { StateBinder(ode, scopes).run(); }

}  // namespace cardumen::problem
