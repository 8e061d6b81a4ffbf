#include "problem/file/variables.hpp"

#include <cmath>
#include <set>

#include "support/messages.hpp"

namespace cardumen::problem {
namespace {

class VariableReader {
 public:
  VariableReader(const Document& document, const Document::Entry& entry)
      : document_(document), node_(entry.value), name_(entry.key.text), shown_(printable(name_)) {}

  [[nodiscard]] Variable read() const {
    if (node_.is_array()) return checked(bounded(node_), false);
    if (!node_.is_table()) {
      throw document_.fault(node_, "'{0}' needs bounds, as in {0} = [0, 1]; a fixed number belongs under [define]",
                            shown_);
    }
    document_.allow_keys(*node_.as_table(), {"bounds", "size", "scale", "type", "step", "choices", "permutation"});
    if (const toml::node* length = find("permutation")) {
      refuse_beside("permutation", {"bounds", "size", "scale", "type", "step", "choices"});
      return Variable::permutation(name_, document_.count(*length, part("length"), kLongestPermutation));
    }
    if (const toml::node* choices = find("choices")) {
      refuse_beside("choices", {"bounds", "scale", "type", "step"});
      const std::vector<double> numbers = document_.numbers(*choices, part("choices"));
      const trace::Shape size = shape();
      return at_node([&] { return Variable::one_of(name_, size, numbers); });
    }
    if (find("bounds") == nullptr) throw document_.fault(node_, "'{}' needs bounds, choices or permutation", shown_);
    Variable variable = bounded(*find("bounds"));
    variable.logarithmic =
        find("scale") != nullptr && document_.choice(*find("scale"), "scale", {"linear", "log"}) == 1;
    const bool is_integer =
        find("type") != nullptr && document_.choice(*find("type"), "type", {"real", "integer"}) == 1;
    if (const toml::node* step = find("step")) {
      variable.step = document_.number(*step, part("step"));
      if (!(variable.step > 0 && std::isfinite(variable.step)) ||
          (is_integer && variable.step != std::floor(variable.step))) {
        throw document_.fault(*step, "{} must be a {} above 0", part("step"), is_integer ? "whole number" : "number");
      }
    }
    return checked(std::move(variable), is_integer);
  }

 private:
  [[nodiscard]] const toml::node* find(std::string_view key) const {
    return node_.is_table() ? node_.as_table()->get(key) : nullptr;
  }
  [[nodiscard]] std::string part(std::string_view word) const { return fmt::format("the {} of '{}'", word, shown_); }

  Variable at_node(const std::function<Variable()>& make) const {
    try {
      return make();
    } catch (const InputError& error) {
      throw document_.fault(node_, "{}", error.what());
    }
  }

  [[nodiscard]] Variable checked(Variable variable, bool is_integer) const {
    return at_node([&] {
      if (is_integer) variable.make_integer();
      variable.check();
      return std::move(variable);
    });
  }

  void refuse_beside(std::string_view key, const std::vector<std::string>& others) const {
    for (const std::string& other : others) {
      if (find(other) != nullptr) {
        throw document_.fault(*find(other), "'{}' has {}, and so takes no {}", shown_, key, other);
      }
    }
  }

  [[nodiscard]] trace::Shape shape() const {
    const toml::node* size = find("size");
    if (size == nullptr) return {};
    if (!size->is_array()) return {document_.count(*size, part("size"), kMostVariables)};
    trace::Shape lengths;
    int elements = 1;
    for (const toml::node& length : *size->as_array()) {
      lengths.push_back(document_.count(length, part("size"), kMostVariables / elements));
      elements *= lengths.back();
    }
    if (lengths.size() > 2) throw document_.fault(*size, "{} is one length, or rows and columns", part("size"));
    return lengths;
  }

  /// One pair for all elements, or a pair for each.
  [[nodiscard]] Variable bounded(const toml::node& bounds) const {
    Variable variable{name_, shape()};
    auto add = [&](const toml::node& pair, std::int64_t copies) {
      const std::vector<double> ends = document_.numbers(pair, part("bounds"));
      if (ends.size() != 2) {
        throw document_.fault(pair, "{} must be two numbers, [lower, upper], not {}", part("bounds"), ends.size());
      }
      variable.lower.insert(variable.lower.end(), static_cast<std::size_t>(copies), ends[0]);
      variable.upper.insert(variable.upper.end(), static_cast<std::size_t>(copies), ends[1]);
    };
    const toml::array* pairs = bounds.as_array();
    if (pairs == nullptr || pairs->empty() || !pairs->front().is_array()) {
      add(bounds, trace::size_of(variable.shape));
      return variable;
    }
    for (const toml::node& pair : *pairs) add(pair, 1);
    if (find("size") == nullptr) variable.shape = {variable.size()};
    if (trace::size_of(variable.shape) != variable.size()) {
      throw document_.fault(bounds, "'{}' has {} elements but {} pairs of bounds", shown_,
                            trace::size_of(variable.shape), variable.size());
    }
    return variable;
  }

  const Document& document_;
  const toml::node& node_;
  std::string name_;
  std::string shown_;
};

}  // namespace

std::vector<Variable> read_variables(const Document& document, const toml::node& table) {
  std::vector<Variable> variables;
  std::set<std::string> names;
  int elements = 0;
  for (const Document::Entry& entry : document.entries(table, "[variables]")) {
    if (!names.insert(entry.key.text).second) {
      throw InputError("{}: '{}' is declared twice", entry.key.position(), printable(entry.key.text));
    }
    variables.push_back(VariableReader(document, entry).read());
    elements += variables.back().size();
    if (elements > kMostVariables) {
      throw InputError("{}: the problem is past the limit of {} variables", entry.key.position(), kMostVariables);
    }
  }
  if (variables.empty()) throw document.fault(table, "[variables] is empty; add one, as in a = [0, 1]");
  return variables;
}

}  // namespace cardumen::problem
