#include "problem/file/ode_table.hpp"

#include "support/messages.hpp"

namespace cardumen::problem {
namespace {

/// Numbers need no quotes.
SourceText formula_in(const Document& document, const toml::node& node) {
  if (node.is_number()) return document.at(node.source(), fmt::to_string(document.number(node, "")));
  if (node.is_array()) {
    return document.at(node.source(), fmt::format("[{}]", fmt::join(document.numbers(node, "each element"), ",")));
  }
  return document.text(node, "a formula");
}

void read_state_or_input(const Document& document, const Document::Entry& entry, OdeSpec& ode) {
  const toml::table& table = *entry.value.as_table();
  document.allow_keys(table, {"initial", "rate", "doses", "steps", "linear", "at"});
  auto formula = [&](const char* key) { return formula_in(document, *table.get(key)); };
  auto add_schedule = [&](ScheduleKind kind, const char* key) {
    ode.schedules.push_back(
        {kind, entry.key, formula(key), table.contains("at") ? std::optional(formula("at")) : std::nullopt});
  };
  const std::string name = printable(entry.key.text);
  if (const bool is_linear = table.contains("linear"); is_linear || table.contains("steps")) {
    if (table.size() > 1 + (table.contains("at") ? 1 : 0)) {
      throw document.fault(table, "the input '{}' takes either steps or linear, and perhaps at", name);
    }
    return is_linear ? add_schedule(ScheduleKind::linear, "linear") : add_schedule(ScheduleKind::steps, "steps");
  }
  if (!table.contains("initial") || !table.contains("rate")) {
    throw document.fault(table, "the state '{}' needs both initial and rate", name);
  }
  ode.states.push_back({entry.key, formula("initial"), formula("rate")});
  if (table.contains("doses")) return add_schedule(ScheduleKind::doses, "doses");
  if (table.contains("at")) throw document.fault(table, "'at' gives the times of doses, and '{}' has none", name);
}

}  // namespace

OdeSpec read_ode(const Document& document, const toml::node& table) {
  constexpr int kMostSteps = 1'000'000;
  OdeSpec ode;
  bool has_times = false;
  for (const auto& [key, value] : document.entries(table, "[ode]")) {
    if (value.is_table()) {
      read_state_or_input(document, {key, value}, ode);
    } else if (key.text == "experiments") {
      ode.experiments = document.text(value, "the column of the experiments");
    } else if (key.text == "times") {
      ode.times = formula_in(document, value);
      has_times = true;
    } else if (key.text == "start") {
      ode.start = formula_in(document, value);
    } else if (key.text == "steps") {
      ode.steps = document.count(value, "steps", kMostSteps);
    } else if (key.text == "max_steps") {
      ode.options.max_steps = document.count(value, "max_steps", 100 * kMostSteps);
    } else if (key.text == "rtol" || key.text == "max_step") {
      const double number = document.number(value, key.text);
      if (!(number > 0)) throw document.fault(value, "{} must be positive", key.text);
      (key.text == "rtol" ? ode.options.rtol : ode.options.max_step) = number;
    } else if (key.text == "atol") {
      ode.options.atol =
          value.is_array() ? document.numbers(value, "atol") : std::vector{document.number(value, "atol")};
    } else {
      throw InputError(
          R"({}: {}; a state is written {{ initial = "...", rate = "..." }})", key.position(),
          unknown_word("key", key.text,
                       {"times", "start", "experiments", "steps", "rtol", "atol", "max_step", "max_steps"}));
    }
  }
  for (const char* key : {"rtol", "atol", "max_step", "max_steps"}) {
    const toml::node* const value = table.as_table()->get(key);
    if (ode.steps && value != nullptr && !value->is_table()) {
      throw document.fault(*value, "{} is for error control, and steps turns that off; give one of them", key);
    }
  }
  if (ode.steps && !ode.schedules.empty()) {
    throw InputError("{}: doses and inputs need error control; remove steps", ode.schedules[0].name.position());
  }
  if (!has_times) throw document.fault(table, R"([ode] needs the times of the observations, as in times = "year")");
  if (ode.states.empty()) {
    throw document.fault(table, R"([ode] needs a state, as in y = {{ initial = 1, rate = "-k * y" }})");
  }
  return ode;
}

}  // namespace cardumen::problem
