#include "problem/formula/graph.hpp"

#include <algorithm>

#include "compiler/trace/array_functions.hpp"
#include "problem/formula/syntax.hpp"
#include "problem/host_evaluation.hpp"
#include "support/error.hpp"

namespace cardumen::problem {
namespace {

using ir::Type;
using trace::Array;
using Term = Graph::Term;

bool is_literal(const Term& term) { return term.numbers && term.numbers->size() == 1 && !term.is_data; }

Array literal(const Term& term, Type real) { return reshape(trace::constant(real, term.numbers->front()), term.shape); }

struct Use {
  Reading heaviest = Reading::in_step;
  std::int64_t reads = 0;  // of its elements, by the user that reads most
  std::int64_t total_reads = 0;
  bool is_computed = false;  // it costs arithmetic to read, unlike memory or a view of memory
  bool is_stored = false;
  bool is_copied = false;
};

}  // namespace

TermId Graph::add(Term term) {
  terms_.push_back(std::move(term));
  return terms_.size() - 1;
}

TermId Graph::constant(trace::Shape shape, std::vector<double> numbers, bool is_data) {
  return add({.shape = std::move(shape), .numbers = std::move(numbers), .is_data = is_data});
}

TermId Graph::input(std::size_t position, trace::Shape shape) {
  return add({.shape = std::move(shape), .input = position});
}

TermId Graph::apply(const Function& function, const TermIds& operands, Reading reading) {
  Term term{.shape = {}, .function = function, .operands = operands, .reading = reading};
  bool is_constant = true;
  for (const TermId id : operands) {
    is_constant &= terms_[id].numbers.has_value();
    term.is_data |= terms_[id].is_data;
    term.depth = std::max(term.depth, terms_[id].depth + 1);
  }
  if (term.depth > kLongestChain) {
    throw InputError("more than {} operations in a row; use arrays and sum()", kLongestChain);
  }

  // Tracing the function once checks it and gives its shape. On constants, running that trace gives its value.
  auto trace_once = [&](ir::Module& module) {
    std::vector<Array> arrays;
    for (const TermId id : operands) {
      const Term& operand = terms_[id];
      if (is_constant && operand.numbers->size() == 1) {
        arrays.push_back(literal(operand, Type::f64));
      } else if (is_constant) {
        arrays.push_back(reshape(constant_array("operand", Type::f64, *operand.numbers), operand.shape));
      } else {
        arrays.push_back(
            reshape(trace::Vector(module, "operand", Type::f64, trace::size_of(operand.shape)).all(), operand.shape));
      }
    }
    Array result = function(arrays, Type::f64);
    term.shape = result.shape();
    term.is_truth = result.size() > 0 && result[0].type() == Type::boolean;
    return result;
  };
  if (is_constant) {
    term.numbers = compute(trace_once);
    term.operands.clear();
    term.depth = 0;
  } else {
    ir::Module module;
    const trace::Recording recording(module, "check");
    trace_once(module);
  }
  if (reading == Reading::elsewhere) term.is_truth |= terms_[operands[0]].is_truth;
  return add(std::move(term));
}

bool Graph::reads_input(const TermIds& terms, std::size_t first) const {
  for (std::set<TermId> waiting(terms.begin(), terms.end()); !waiting.empty();) {
    const Term& term = terms_[waiting.extract(*waiting.rbegin()).value()];
    if (term.input >= first) return true;
    waiting.insert(term.operands.begin(), term.operands.end());
  }
  return false;
}

Graph::Tracer Graph::attach(ir::Module& module, Type real, const TermIds& outputs) const {
  std::map<TermId, Use> uses;
  for (const TermId id : outputs) uses[id].total_reads += trace::size_of(terms_[id].shape);
  for (auto use = uses.rbegin(); use != uses.rend(); ++use) {
    const Term& term = terms_[use->first];
    for (const TermId operand : term.operands) {
      uses[operand].heaviest = std::max(uses[operand].heaviest, term.reading);
      // A view passes on all its reads. Anything else that is read many times over is stored, and reads once.
      const std::int64_t reads =
          std::max(trace::size_of(term.shape),
                   term.reading == Reading::elsewhere ? use->second.reads : trace::size_of(terms_[operand].shape));
      uses[operand].reads = std::max(uses[operand].reads, reads);
      uses[operand].total_reads +=
          term.reading == Reading::elsewhere ? std::max(reads, use->second.total_reads) : reads;
    }
  }
  std::map<TermId, trace::Vector> buffers;
  for (auto& [id, use] : uses) {
    const Term& term = terms_[id];
    if (term.numbers && !is_literal(term)) {
      buffers.emplace(id, trace::Vector::constant(module, "data", real, *term.numbers));
      module.buffers.back().is_data = true;
    }
    use.is_computed =
        !term.operands.empty() && (term.reading != Reading::elsewhere || uses[term.operands[0]].is_computed);
    const std::int64_t size = trace::size_of(term.shape);
    const bool is_much_read = use.heaviest == Reading::repeatedly || use.reads >= 2 * size;
    const bool is_reread = is_much_read || (use.heaviest == Reading::elsewhere && use.total_reads > size);
    use.is_copied = term.input && is_much_read && size > 1 && size <= trace::kLongestCopy;
    use.is_stored = term.shape.empty() || (use.is_computed && is_reread);
    use.is_computed &= !use.is_stored;
  }

  return [this, real, outputs, uses, buffers](const std::vector<Array>& inputs) {
    std::map<TermId, Array> arrays;
    auto arrays_of = [&](const TermIds& ids) {
      std::vector<Array> found;
      for (const TermId id : ids) found.push_back(arrays.at(id));
      return found;
    };
    for (const auto& [id, use] : uses) {
      const Term& term = terms_[id];
      const Array array = term.input         ? inputs[*term.input]
                          : is_literal(term) ? literal(term, real)
                          : term.numbers     ? reshape(buffers.at(id).all(), term.shape)
                                             : term.function(arrays_of(term.operands), real).to(real);
      arrays.emplace(id, use.is_copied ? copied_in_order(array) : use.is_stored ? stored(array, "reused") : array);
    }
    return arrays_of(outputs);
  };
}

}  // namespace cardumen::problem
