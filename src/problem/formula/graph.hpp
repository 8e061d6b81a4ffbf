#pragma once

#include <deque>

#include "compiler/trace/buffer.hpp"

namespace cardumen::problem {

using TermId = std::size_t;
using TermIds = std::vector<TermId>;

/// How a function reads its operands. That decides which arrays are worth storing.
enum class Reading : std::uint8_t {
  in_step,     // each element once, for the element of the result at the same place
  elsewhere,   // each element once, for some other place: a view
  repeatedly,  // the same element for many of the result's
};

/// Formulas with their names resolved and their shapes checked. What depends on no variable is
/// computed here, once and in double precision; the rest is traced into each kernel.
class Graph {
 public:
  /// Operands are real. A function may return truths or indices, which become real.
  using Function = std::function<trace::Array(const std::vector<trace::Array>& operands, ir::Type real)>;

  struct Term {
    trace::Shape shape;
    std::optional<std::vector<double>> numbers{};  // of a constant
    bool is_data = false;                          // kept out of the kernel's text
    bool is_truth = false;
    std::optional<std::size_t> input{};
    Function function{};
    TermIds operands{};
    Reading reading = Reading::in_step;
    int depth = 0;
  };

  TermId number(double value) { return constant({}, {value}, false); }
  TermId constant(trace::Shape shape, std::vector<double> numbers, bool is_data);

  /// The array that stands at `position` among the inputs of a trace.
  TermId input(std::size_t position, trace::Shape shape);

  /// Throws InputError if the operands do not suit the function.
  TermId apply(const Function& function, const TermIds& operands, Reading reading = Reading::in_step);

  const Term& operator[](TermId id) const { return terms_[id]; }

  /// Whether any of the terms depends on an input at `first` or after it.
  [[nodiscard]] bool reads_input(const TermIds& terms, std::size_t first) const;

  using Tracer = std::function<std::vector<trace::Array>(const std::vector<trace::Array>& inputs)>;

  /// Adds the constants that `outputs` need to a module, and returns what traces them. The graph must outlive it.
  [[nodiscard]] Tracer attach(ir::Module& module, ir::Type real, const TermIds& outputs) const;

 private:
  TermId add(Term term);

  std::deque<Term> terms_;
};

}  // namespace cardumen::problem
