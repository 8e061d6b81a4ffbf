#include "problem/problem_spec.hpp"

#include <cmath>
#include <utility>

#include "compiler/trace/array_functions.hpp"
#include "problem/formula/binder.hpp"
#include "problem/formula/row_use.hpp"
#include "problem/table/table.hpp"
#include "support/error.hpp"
#include "support/messages.hpp"

namespace cardumen::problem {
namespace {

class ProblemBuilder {
 public:
  explicit ProblemBuilder(const ProblemSpec& spec)
      : spec_(spec),
        problem_{.name = spec.name, .variables = spec.variables, .known_front = {spec.reference, spec.true_front}} {}

  Problem run() {
    try {
      return bind_all();
    } catch (const InputError& error) {
      if (problem_.data.rows_left_out == 0) throw;
      throw InputError("{}. The table is without its rows that have a missing value, as at {}", error.what(),
                       first_gap_);
    }
  }

 private:
  Problem bind_all() {
    for (const Objective& objective : spec_.objectives) parse(objective.formula);
    std::vector<const Formula*> constraints;
    for (const SourceText& text : spec_.constraints) constraints.push_back(&parse(text));
    for (const Variable& variable : problem_.variables) names_taken_.emplace(variable.name, "a variable");
    for (const Definition& definition : spec_.definitions) {
      take_name(definition.name, "a definition");
      if (definition.formula) parse(*definition.formula);
    }
    for (const SourceText& name : outputs_named()) take_name(name, "an output");
    if (spec_.ode) parse_ode(*spec_.ode);
    if (spec_.data) read_columns(*spec_.data);

    const TermIds variables = declare_names(*graph_, binder_);
    if (spec_.ode) declare_states(*spec_.ode, variables);
    for (const Objective& objective : spec_.objectives) {
      bind_objective(parse(objective.formula));
      problem_.several_objectives.push_back({std::string(trimmed(objective.formula.text)), objective.maximize});
    }
    if (problem_.several_objectives.size() == 1) {
      problem_.maximize = std::exchange(problem_.several_objectives, {})[0].maximize;
    }
    for (const Formula* constraint : constraints) bind_constraint(*constraint);
    // A mistake in a definition is reported even while nothing uses it.
    for (const Definition& definition : spec_.definitions) {
      if (rate_binder_.has_bound(definition.name.text)) continue;
      binder_.bind_name(definition.name, {.kind = Syntax::Kind::name, .offset = 0, .text = definition.name.text});
    }
    const Attach attach = [graph = graph_, outputs = outputs_, objectives = spec_.objectives.size()](
                              ir::Module& module, ir::Type real) -> Model {
      return [graph, objectives,
              tracer = graph->attach(module, real, outputs)](const std::vector<trace::Array>& variables) {
        const std::vector<trace::Array> arrays = tracer(variables);
        Outcome outcome{arrays[0][0]};
        for (std::size_t k = 1; k < objectives; ++k) outcome.other_objectives.push_back(arrays[k][0]);
        for (std::size_t k = objectives; k < arrays.size(); k += 2) {
          outcome.constraints.push_back({arrays[k], arrays[k + 1]});
        }
        return outcome;
      };
    };
    problem_.function = TracedFunction{attach};
    if (const std::optional<ExternalSpec>& code = spec_.external) {
      problem_.function =
          ExternalFunction{(code->source ? compile_c_function : make_program_pool)(*code, problem_.dimension()),
                           static_cast<int>(code->outputs.size()), attach};
    }
    return std::move(problem_);
  }

  [[nodiscard]] std::span<const SourceText> outputs_named() const {
    return spec_.external ? spec_.external->outputs : std::span<const SourceText>();
  }

  const Formula& parse(const SourceText& text) {
    const auto [entry, is_new] = formulas_.try_emplace(&text, text);
    if (is_new) entry->second.syntax.collect_names(names_used_);
    return entry->second;
  }

  void take_name(const SourceText& name, const char* role) {
    const auto [entry, is_new] = names_taken_.emplace(name.text, role);
    if (!is_new) {
      throw InputError("{}: '{}' is both {} and {}; rename one", name.position(), printable(name.text), entry->second,
                       role);
    }
  }

  void parse_ode(const OdeSpec& ode) {
    parse(ode.times);
    if (ode.start) parse(*ode.start);
    for (const OdeSpec::State& state : ode.states) {
      parse(state.initial);
      parse(state.rate);
    }
  }

  /// Variables and definitions come before the columns, and the columns before `e` and `pi`.
  void read_columns(const std::filesystem::path& path) {
    std::erase_if(names_used_, [&](const std::string& name) { return names_taken_.contains(name); });
    table_ = read_table(path, names_used_, spec_.decimal_mark);
    for (const auto& column : table_.columns) names_taken_.emplace(column.first, "a column of the data");
    if (!table_.first_gaps.empty()) leave_out_gaps();
    problem_.data = {table_.file, path, table_.rows, problem_.data.rows_left_out};
  }

  /// Drops the rows in which the formulas would read a missing cell, if the other rows then mean what they did.
  void leave_out_gaps() {
    std::set<std::string> columns;
    for (const auto& column : table_.columns) columns.insert(column.first);
    std::map<std::string, const Syntax*> definitions;
    for (const Definition& definition : spec_.definitions) {
      if (definition.formula) definitions[definition.name.text] = &parse(*definition.formula).syntax;
    }
    RowAnalysis analysis(columns, definitions);
    RowUse use = spec_.ode ? RowUse{.columns = columns, .needs_positions = true} : RowUse{};
    for (const Objective& objective : spec_.objectives) use.merge(analysis.of(parse(objective.formula).syntax));
    for (const SourceText& text : spec_.constraints) use.merge(analysis.of(parse(text).syntax));

    std::vector<bool> has_gap(table_.rows);
    for (const auto& [name, place] : table_.first_gaps) {
      if (!use.columns.contains(name)) continue;
      if (use.needs_positions) {
        throw InputError(
            "{}: the value is missing, and the problem relates rows to one another; fill it in, or remove the row",
            place);
      }
      for (const SourceText& text : spec_.constraints) {
        if (const RowUse own = analysis.of(parse(text).syntax); !own.columns.empty() && !own.columns.contains(name)) {
          throw InputError(
              "{}: the value is missing, and the constraint at {} still applies to that row; fill it in, or remove the "
              "row",
              place, text.position());
        }
      }
      if (first_gap_.empty()) first_gap_ = place;
      for (std::size_t row = 0; const double number : table_.columns[name]) {
        has_gap[row] = has_gap[row] || std::isnan(number);
        ++row;
      }
    }
    problem_.data.rows_left_out = static_cast<std::size_t>(std::ranges::count(has_gap, true));
    if ((table_.rows -= problem_.data.rows_left_out) == 0) {
      throw InputError("{}: every row has a missing value", table_.file);
    }
    for (auto& [name, numbers] : table_.columns) {
      std::vector<double> kept;
      for (std::size_t row = 0; row < numbers.size(); ++row) {
        if (!has_gap[row]) kept.push_back(numbers[row]);
      }
      numbers = std::move(kept);
    }
  }

  /// Returns the terms of the variables.
  TermIds declare_names(Graph& graph, Binder& binder) {
    TermIds variables;
    for (const Variable& variable : problem_.variables) {
      binder.declare(variable.name, variables.emplace_back(graph.input(variables.size(), variable.shape)));
    }
    for (std::size_t number = variables.size(); const SourceText& name : outputs_named()) {
      binder.declare(name.text, graph.input(number++, {}));
    }
    for (const Definition& definition : spec_.definitions) {
      if (definition.formula) {
        binder.define(definition.name.text, parse(*definition.formula));
      } else {
        binder.declare(definition.name.text, graph.constant(definition.shape, definition.numbers, false));
      }
    }
    for (const auto& [name, numbers] : table_.columns) {
      binder.declare(name, graph.constant({static_cast<int>(table_.rows)}, numbers, true));
    }
    binder.mention_columns(table_.file, table_.column_names);
    return variables;
  }

  /// In a rate a state is one number, at the time `t`. Everywhere else it has an element for each observation.
  void declare_states(const OdeSpec& ode, const TermIds& variables) {
    const std::vector<double> observed = times_in(ode.times, 1);
    std::vector<double> times = ode.start ? times_in(*ode.start, 0) : std::vector{observed.front()};
    if (times[0] > observed[0]) {
      throw InputError("{}: the start, {}, is after the first time, {}", ode.start->position(), times[0], observed[0]);
    }
    const int skipped = times[0] < observed[0] ? 1 : 0;
    times.insert(times.end(), observed.begin() + 1 - skipped, observed.end());

    declare_names(*rate_graph_, rate_binder_);
    auto declare_unless_own = [&](const std::string& name, TermId term) {
      if (!names_taken_.contains(name) || table_.columns.contains(name)) rate_binder_.declare(name, term);
    };
    declare_unless_own("t", rate_graph_->input(variables.size(), {}));
    declare_unless_own("times", rate_graph_->constant({static_cast<int>(observed.size())}, observed, true));
    TermIds initial;
    for (const OdeSpec::State& state : ode.states) {
      take_name(state.name, "a state");
      rate_binder_.declare(state.name.text, rate_graph_->input(variables.size() + 1 + initial.size(), {}));
      initial.push_back(one_number(*graph_, binder_, state.initial, "an initial value must be one number"));
    }
    Rates rates{rate_graph_, {}};
    for (const OdeSpec::State& state : ode.states) {
      rates.outputs.push_back(
          one_number(*rate_graph_, rate_binder_, state.rate,
                     "a rate must be one number; a column at the time t is interp(t, times, column)"));
    }

    const TermId paths = integrate(*graph_, rates, variables, initial,
                                   graph_->constant({static_cast<int>(times.size())}, times, true), ode.steps);
    for (int row = 0; const OdeSpec::State& state : ode.states) {
      auto view = [row = row++, skipped](const std::vector<trace::Array>& all, ir::Type /*real*/) {
        return subscript(all[0], {row, trace::Slice{.start = skipped}});
      };
      binder_.declare(state.name.text, graph_->apply(view, {paths}, Reading::elsewhere));
    }
  }

  std::vector<double> times_in(const SourceText& source, std::size_t axes) {
    const Graph::Term& term = (*graph_)[binder_.bind(parse(source))];
    if (!term.numbers || term.numbers->empty() || term.shape.size() != axes) {
      throw InputError("{}: this must be {} that depends on no variable", source.position(),
                       axes == 0 ? "one number" : "a column or a list");
    }
    const std::vector<double>& times = *term.numbers;
    for (std::size_t k = 0; k < times.size(); ++k) {
      if (!std::isfinite(times[k])) throw InputError("{}: times must be finite", source.position());
      if (k > 0 && times[k] < times[k - 1]) {
        throw InputError("{}: the times must not go back, and {} follows {}; sort the rows", source.position(),
                         times[k], times[k - 1]);
      }
    }
    return times;
  }

  TermId one_number(const Graph& graph, Binder& binder, const SourceText& source, std::string_view rule) {
    const TermId term = binder.bind(parse(source));
    if (trace::size_of(graph[term].shape) != 1) {
      throw InputError("{}: this is an array of shape {}, and {}", source.position(),
                       trace::to_string(graph[term].shape), rule);
    }
    return term;
  }

  void bind_objective(const Formula& objective) {
    outputs_.push_back(binder_.bind(objective));
    const trace::Shape& shape = (*graph_)[outputs_.back()].shape;
    if (trace::size_of(shape) != 1) {
      throw InputError("{}: the objective is an array of shape {}; make it one number, with sum() or mean()",
                       objective.source.position(), trace::to_string(shape));
    }
  }

  /// A chain such as `0 <= a <= b` gives a constraint for each link.
  void bind_constraint(const Formula& formula) {
    const SourceText& source = formula.source;
    if (formula.syntax.kind != Syntax::Kind::comparison) {
      throw InputError("{}: a constraint compares two sides with <=, >= or ==", source.position());
    }
    const std::vector<Syntax>& parts = formula.syntax.parts;
    TermId left = binder_.bind(source, parts[0]);
    for (std::size_t k = 1; k < parts.size(); k += 2) {
      const std::string& sign = parts[k].text;
      if (sign != "<=" && sign != ">=" && sign != "==") {
        throw InputError("{}: a constraint takes <=, >= or ==, not {}", source.position(parts[k].offset), sign);
      }
      const TermId right = binder_.bind(source, parts[k + 1]);
      binder_.call(source, parts[k], sign, {left, right});  // checks the shapes
      outputs_.insert(outputs_.end(), {sign == ">=" ? right : left, sign == ">=" ? left : right});
      const std::string text(trimmed(source.text));
      problem_.constraints.push_back(
          {parts.size() == 3 ? text : fmt::format("{} (part {})", text, k / 2 + 1), sign == "=="});
      left = right;
    }
  }

  const ProblemSpec& spec_;
  Problem problem_;
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  Binder binder_{*graph_};
  std::shared_ptr<Graph> rate_graph_ = std::make_shared<Graph>();
  Binder rate_binder_{*rate_graph_};
  Table table_;
  std::string first_gap_;
  std::map<const SourceText*, Formula> formulas_;
  std::set<std::string> names_used_;
  std::map<std::string, const char*> names_taken_;  // and as what
  TermIds outputs_;                                 // the objectives, then the two sides of each constraint
};

}  // namespace

Problem build_problem(const ProblemSpec& spec) { return ProblemBuilder(spec).run(); }

}  // namespace cardumen::problem
