#include "problem/assignments.hpp"

#include <algorithm>

#include "problem/parts.hpp"
#include "problem/text.hpp"
#include "support/error.hpp"
#include "support/messages.hpp"

namespace cardumen::problem {
namespace {

std::vector<double> parse_numbers(std::string_view text) {
  constexpr std::string_view kSeparators = ",;[] \t\n";
  std::vector<double> numbers;
  for (std::size_t start = text.find_first_not_of(kSeparators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(kSeparators, start);
    const std::string_view word = text.substr(start, end - start);
    const std::optional<double> number = parse_number(word);
    if (!number) throw InputError("'{}' is not a number; write a=1,b=2 or x=[0,1,2]", printable(word));
    numbers.push_back(*number);
    start = text.find_first_not_of(kSeparators, end);
  }
  return numbers;
}

Point in_order(const std::vector<Variable>& variables, const std::vector<double>& numbers) {
  std::size_t needed = 0;
  for (const Variable& variable : variables) needed += variable.lower.size();
  if (numbers.size() != needed) {
    throw InputError("the problem has {} numbers to choose, not {}", needed, numbers.size());
  }
  return point_of(variables, numbers);
}

}  // namespace

Point parse_point(const std::vector<Variable>& variables, std::string_view text) {
  if (text.find('=') == std::string_view::npos) return in_order(variables, parse_numbers(text));
  std::vector<std::string> names;
  for (const Variable& variable : variables) names.push_back(variable.name);
  Point point(variables.size());
  for (std::size_t sign = text.find('='); sign != std::string_view::npos; sign = text.find('=')) {
    const std::string name = composed(trimmed(text.substr(0, sign))).value_or("");
    const auto number = static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin());
    if (number == names.size()) throw InputError("{}", unknown_word("variable", name, names));
    if (!point[number].empty()) throw InputError("'{}' is given twice", printable(name));
    text.remove_prefix(sign + 1);
    // The numbers run up to the comma before the next name.
    const std::size_t next_sign = text.find('=');
    const std::size_t end =
        next_sign == std::string_view::npos ? text.size() : std::min(text.find_last_of(",;", next_sign), text.size());
    std::vector<double>& values = point[number] = parse_numbers(text.substr(0, end));
    const std::size_t size = variables[number].lower.size();
    if (values.size() == 1) values.resize(size, double{values[0]});
    if (values.size() != size) {
      throw InputError("'{}' takes {} number{}, not {}", printable(name), size, size == 1 ? "" : "s", values.size());
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  for (std::size_t k = 0; k < point.size(); ++k) {
    if (point[k].empty()) throw InputError("no value is given for '{}'", printable(names[k]));
  }
  return point;
}

}  // namespace cardumen::problem
