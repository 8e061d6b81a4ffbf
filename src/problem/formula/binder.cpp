#include "problem/formula/binder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "compiler/trace/array_functions.hpp"
#include "problem/host_evaluation.hpp"
#include "support/error.hpp"
#include "support/messages.hpp"

namespace cardumen::problem {
namespace {

using Kind = Syntax::Kind;

/// Gives a position to the errors of code that knows none.
auto at_position(const SourceText& source, const Syntax& syntax, const auto& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError("{}: {}", source.position(syntax.offset), error.what());
  }
}

void append_keys(std::vector<std::string>& keys, const auto& map) {
  for (const auto& entry : map) keys.push_back(entry.first);
}

/// Indices that are known now are checked now.
void check_indices(const Graph::Term& indices, int length) {
  if (indices.is_truth) throw InputError("a comparison cannot be an index; use where(condition, a, b)");
  for (const double index : indices.numbers.value_or(std::vector<double>{})) {
    if (index != std::floor(index)) throw InputError("the index {} is not a whole number", index);
    if (index < -length || index >= length) {
      throw InputError("index {} is outside an array of {}, which counts from 0", index, length);
    }
  }
}

/// Those that have been checked need no more checks in the kernel.
auto known_indices(const Graph::Term& indices, int length) {
  std::vector<double> positions = *indices.numbers;
  for (double& position : positions) position += position < 0 ? length : 0;
  return [positions, shape = indices.shape](const std::vector<trace::Array>& /*operands*/) {
    return reshape(constant_array("indices", ir::Type::i32, positions), shape);
  };
}

}  // namespace

const std::map<std::string, double>& named_constants() {
  static const std::map<std::string, double> kConstants{{"pi", std::numbers::pi},
                                                        {"π", std::numbers::pi},
                                                        {"e", std::numbers::e},
                                                        {"inf", std::numeric_limits<double>::infinity()},
                                                        {"nan", std::numeric_limits<double>::quiet_NaN()}};
  return kConstants;
}

void Binder::mention_columns(std::string file, std::vector<std::string> names) {
  data_file_ = std::move(file);
  columns_ = std::move(names);
}

TermId Binder::bind(const SourceText& source, const Syntax& syntax) {
  if (++depth_ > 2 * kLongestChain) {
    throw InputError("{}: more than {} operations in a row; use arrays and sum()", source.position(syntax.offset),
                     kLongestChain);
  }
  const TermId term = syntax.kind == Kind::number       ? graph_.number(syntax.number)
                      : syntax.kind == Kind::name       ? bind_name(source, syntax)
                      : syntax.kind == Kind::comparison ? bind_comparison(source, syntax)
                      : syntax.kind == Kind::list       ? bind_list(source, syntax)
                      : syntax.kind == Kind::subscript  ? bind_subscript(source, syntax)
                                                        : bind_call(source, syntax);
  --depth_;
  return term;
}

TermId Binder::bind_name(const SourceText& source, const Syntax& name) {
  if (forbidden_.contains(name.text)) {
    throw InputError("{}: '{}' {}", source.position(name.offset), printable(name.text), forbidden_[name.text]);
  }
  if (terms_.contains(name.text)) return terms_[name.text];
  if (!definitions_.contains(name.text)) {
    if (!named_constants().contains(name.text)) unknown_name(source, name);
    return graph_.number(named_constants().at(name.text));
  }
  if (const auto start = std::find(being_defined_.begin(), being_defined_.end(), name.text);
      start != being_defined_.end()) {
    throw InputError("{}: '{}' is defined in terms of itself, through {}", source.position(name.offset),
                     printable(name.text), listed({start, being_defined_.end()}));
  }
  being_defined_.push_back(name.text);
  const TermId term = bind(*definitions_[name.text]);
  being_defined_.pop_back();
  return terms_[name.text] = term;
}

void Binder::unknown_name(const SourceText& source, const Syntax& name) const {
  const std::string position = source.position(name.offset);
  if (formula_functions().contains(name.text)) {
    throw InputError("{0}: '{1}' is a function; write {1}(...)", position, name.text);
  }
  std::vector<std::string> known = columns_;
  append_keys(known, terms_);
  append_keys(known, definitions_);
  append_keys(known, named_constants());
  std::string hint = suggestion(name.text, known);
  if (!data_file_.empty()) {
    hint += fmt::format("{}he columns of {} are {}", hint.empty() ? "; t" : " T", data_file_, listed(columns_));
  }
  throw InputError("{}: unknown name '{}'{}", position, printable(name.text), hint);
}

TermId Binder::call(const SourceText& source, const Syntax& at, const std::string& function, const TermIds& arguments) {
  Arguments given(arguments.begin(), arguments.end());
  given.resize(formula_functions().at(function).parameters.size());
  return at_position(source, at, [&] { return build(function, given); });
}

TermId Binder::build(const std::string& function, Arguments arguments) {
  TermIds given;
  for (const std::optional<TermId>& argument : arguments) {
    if (argument) given.push_back(*argument);
  }
  const Reach reach = reach_of(function);
  if (reach == Reach::all_in_any_order && given.size() == 1) {
    arguments[0] = missing_.left_out(given)[0];
  } else if (reach != Reach::each) {
    for (const TermId term : given) missing_.refuse(term);
  }
  const TermId result = formula_functions().at(function).build(graph_, arguments);
  if (reach == Reach::each) missing_.pass_on(given, result);
  return result;
}

TermId Binder::bind_call(const SourceText& source, const Syntax& syntax) {
  const auto found = formula_functions().find(syntax.text);
  if (found == formula_functions().end()) {
    std::vector<std::string> known;
    append_keys(known, formula_functions());
    const bool is_value = terms_.contains(syntax.text) || definitions_.contains(syntax.text);
    throw InputError("{}: unknown function '{}'{}", source.position(syntax.offset), printable(syntax.text),
                     is_value ? "; a product needs its *, and an index its [ ]" : suggestion(syntax.text, known));
  }
  const FormulaFunction& function = found->second;
  const std::vector<std::string>& names = function.parameters;
  auto misuse = [&](const Syntax& at, const std::string& fault) {
    return InputError("{}: {}; the function is {}({})", source.position(at.offset), fault, syntax.text, listed(names));
  };
  Arguments arguments(names.size());
  for (std::size_t k = 0; k < syntax.parts.size(); ++k) {
    const Syntax& part = syntax.parts[k];
    const bool is_named = part.kind == Kind::keyword;
    const auto slot =
        is_named ? static_cast<std::size_t>(std::find(names.begin(), names.end(), part.text) - names.begin()) : k;
    if (slot >= names.size()) {
      throw misuse(part, is_named ? fmt::format("unknown argument '{}'", printable(part.text)) : "too many arguments");
    }
    if (arguments[slot]) throw misuse(part, fmt::format("'{}' is given twice", names[slot]));
    arguments[slot] = bind(source, is_named ? part.parts[0] : part);
  }
  for (std::size_t k = 0; k < function.required; ++k) {
    if (!arguments[k]) throw misuse(syntax, fmt::format("'{}' is missing", names[k]));
  }
  return at_position(source, syntax, [&] { return build(syntax.text, arguments); });
}

TermId Binder::bind_comparison(const SourceText& source, const Syntax& syntax) {
  std::optional<TermId> all;
  TermId left = bind(source, syntax.parts[0]);
  for (std::size_t k = 1; k < syntax.parts.size(); k += 2) {
    const Syntax& sign = syntax.parts[k];
    const TermId right = bind(source, syntax.parts[k + 1]);
    const TermId link = call(source, sign, sign.text, {left, right});
    all = all ? call(source, sign, "and", {*all, link}) : link;
    left = right;
  }
  return *all;
}

TermId Binder::bind_list(const SourceText& source, const Syntax& syntax) {
  TermIds rows;
  for (const Syntax& part : syntax.parts) missing_.refuse(rows.emplace_back(bind(source, part)));
  return at_position(source, syntax, [&] { return stack_terms(graph_, rows); });
}

TermId Binder::bind_subscript(const SourceText& source, const Syntax& syntax) {
  TermIds operands{bind(source, syntax.parts[0])};
  const trace::Shape shape = graph_[operands[0]].shape;
  using Part = std::function<trace::Subscript(const std::vector<trace::Array>& operands)>;
  std::vector<Part> parts;
  auto add_fixed = [&](const trace::Subscript& fixed) {
    parts.emplace_back([fixed](const auto& /*operands*/) { return fixed; });
  };
  std::size_t axis = 0;
  for (auto part = syntax.parts.begin() + 1; part != syntax.parts.end(); ++part) {
    auto slice_end = [&](std::size_t k) -> std::optional<int> {
      if (part->parts[k].kind == Kind::none) return std::nullopt;
      const TermId end = bind(source, part->parts[k]);
      return at_position(source, *part, [&] { return whole_number(graph_, end, "each part of a slice"); });
    };
    if (part->kind == Kind::none) {
      add_fixed(trace::NewAxis{});
      continue;
    }
    if (part->kind == Kind::slice) {
      add_fixed(trace::Slice{slice_end(0), slice_end(1), slice_end(2).value_or(1)});
    } else {
      const TermId id = bind(source, *part);
      missing_.refuse(id);
      const Graph::Term& index = graph_[id];
      at_position(source, *part,
                  [&] { check_indices(index, axis < shape.size() ? shape[axis] : std::numeric_limits<int>::max()); });
      if (index.numbers && index.shape.empty()) {
        add_fixed(static_cast<int>(index.numbers->front()));
      } else if (index.numbers && axis < shape.size()) {
        parts.emplace_back(known_indices(index, shape[axis]));
      } else {
        parts.emplace_back([position = operands.size()](const auto& arrays) { return arrays[position]; });
        operands.push_back(id);
      }
    }
    ++axis;
  }
  auto view = [parts](const std::vector<trace::Array>& arrays, ir::Type /*real*/) {
    std::vector<trace::Subscript> filled;
    for (const auto& part : parts) filled.push_back(part(arrays));
    return subscript(arrays[0], filled);
  };
  const TermId result = at_position(source, syntax, [&] { return graph_.apply(view, operands, Reading::elsewhere); });
  // A part of a column, such as its first value, may have no missing cell.
  const auto& numbers = graph_[result].numbers;
  if (!numbers || std::ranges::any_of(*numbers, [](double number) { return std::isnan(number); })) {
    missing_.refuse(operands[0]);
  }
  return result;
}

}  // namespace cardumen::problem
