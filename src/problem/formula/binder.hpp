#pragma once

#include "problem/formula/functions.hpp"
#include "problem/formula/missing_values.hpp"
#include "problem/formula/syntax.hpp"

namespace cardumen::problem {

struct Formula {
  explicit Formula(SourceText text) : source(std::move(text)), syntax(parse_formula(source)) {}

  SourceText source;
  Syntax syntax;
};

/// Turns formulas into terms of a graph. Throws InputError with the position of a mistake.
class Binder {
 public:
  explicit Binder(Graph& graph) : graph_(graph), missing_(graph) {}

  void declare(const std::string& name, TermId term) {
    terms_[name] = term;
    forbidden_.erase(name);
  }

  /// To use the name is then an error. `reason` follows the name in the message.
  void forbid(const std::string& name, const std::string& reason) { forbidden_[name] = reason; }

  MissingValues& missing() { return missing_; }

  /// The formula is bound when the name is first used, so definitions may come in any order. It must outlive this.
  void define(const std::string& name, const Formula& formula) { definitions_[name] = &formula; }

  [[nodiscard]] bool has_bound(const std::string& name) const { return terms_.contains(name); }

  /// For the message about an unknown name.
  void mention_columns(std::string file, std::vector<std::string> names);

  TermId bind(const SourceText& source, const Syntax& syntax);
  TermId bind(const Formula& formula) { return bind(formula.source, formula.syntax); }
  TermId bind_name(const SourceText& source, const Syntax& name);

  /// Applies a function or an operator, and gives its errors the position of `at`.
  TermId call(const SourceText& source, const Syntax& at, const std::string& function, const TermIds& arguments);

 private:
  TermId build(const std::string& function, Arguments arguments);
  TermId bind_call(const SourceText& source, const Syntax& syntax);
  TermId bind_comparison(const SourceText& source, const Syntax& syntax);
  TermId bind_list(const SourceText& source, const Syntax& syntax);
  TermId bind_subscript(const SourceText& source, const Syntax& syntax);
  [[noreturn]] void unknown_name(const SourceText& source, const Syntax& name) const;

  Graph& graph_;
  MissingValues missing_;
  std::map<std::string, TermId> terms_;
  std::map<std::string, std::string> forbidden_;
  std::map<std::string, const Formula*> definitions_;
  std::vector<std::string> being_defined_;
  std::string data_file_;
  std::vector<std::string> columns_;
  int depth_ = 0;
};

/// pi, e, inf and nan. A user's own name comes before them.
const std::map<std::string, double>& named_constants();

}  // namespace cardumen::problem
