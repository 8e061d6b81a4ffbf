#include "problem/encoding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/trace/buffer.hpp"
#include "compiler/trace/elementary/elementary.hpp"
#include "problem/host_evaluation.hpp"
#include "problem/parts.hpp"
#include "support/error.hpp"

namespace cardumen::problem {
namespace {

using ir::Type;
using trace::Array;
using trace::Numbers;
using trace::Value;
using trace::Vector;
using Decode = std::function<Array(const Array& genes)>;

std::vector<double> for_elements(const Variable& variable, const std::function<double(std::size_t)>& number) {
  std::vector<double> numbers(variable.lower.size());
  for (std::size_t k = 0; k < numbers.size(); ++k) numbers[k] = number(k);
  return numbers;
}

/// The bounds as numbers of `real`, neither outside the given ones unless none lies between those.
std::pair<double, double> rounded_inward(double lower, double upper, Type real) {
  if (real == Type::f64) return {lower, upper};
  constexpr double kLargest = std::numeric_limits<float>::max();
  auto low = static_cast<float>(std::clamp(lower, -kLargest, kLargest));
  auto high = static_cast<float>(std::clamp(upper, -kLargest, kLargest));
  const float nearest = low;
  if (low < lower) low = std::nextafter(low, std::numeric_limits<float>::infinity());
  if (high > upper) high = std::nextafter(high, -std::numeric_limits<float>::infinity());
  return low <= high ? std::pair{low, high} : std::pair{nearest, nearest};
}

/// The genes of values on a log scale, which may be all negative. The project's own `log` makes them the same on every
/// host.
std::vector<double> logarithms(const std::vector<double>& values) {
  return compute([&](ir::Module& /*module*/) {
    return elementwise(constant_array("values", Type::f64, values),
                       [](Value x) { return select(x < 0, -log(-x), log(x)); });
  });
}

Array order_of(const Array& genes, Type real) {
  const Array keys = stored(genes, "keys");
  const Vector order = Vector::local("order", real, keys.size());
  trace::for_each(keys.size(), [&](Value i) {
    const Value key = keys[i];
    const Value rank = trace::sum_over(
        keys.size(), [&](Value j) { return ((keys[j] < key) | ((keys[j] == key) & (j < i))).to(Type::i32); });
    order.put(rank, i.to(real));
  });
  return order.all();
}

Decode from_logarithms(ir::Module& module, const Variable& variable, Type real) {
  auto bounds = [&](std::size_t k) { return rounded_inward(variable.lower[k], variable.upper[k], real); };
  const Numbers lower(module, "least", real, for_elements(variable, [&](std::size_t k) { return bounds(k).first; }));
  const Numbers upper(module, "most", real, for_elements(variable, [&](std::size_t k) { return bounds(k).second; }));
  const Numbers sign(module, "sign", real,
                     for_elements(variable, [&](std::size_t k) { return variable.lower[k] < 0 ? -1 : 1; }));
  return [=](const Array& genes) {
    return clamp(*sign * elementwise(*sign * genes, [](Value gene) { return exp(gene); }), *lower, *upper);
  };
}

Decode from_steps(ir::Module& module, const Variable& variable, Type real) {
  auto numbers = [&](const char* name, const std::function<double(std::size_t)>& number) {
    return Numbers(module, name, real, for_elements(variable, number));
  };
  const Numbers last = numbers("last_step", [&](std::size_t k) { return variable.count(k) - 1; });
  const Numbers first = numbers("first_value", [&](std::size_t k) { return variable.grid(k).first; });
  const Numbers step = numbers("step", [&](std::size_t k) { return variable.grid(k).step; });
  const Numbers unit = numbers("unit", [&](std::size_t k) { return variable.grid(k).unit; });
  const Numbers most = numbers("most", [&](std::size_t k) { return variable.upper[k]; });
  const std::optional<Decode> scaled =
      variable.logarithmic ? std::optional(from_logarithms(module, variable, real)) : std::nullopt;
  return [=, is_whole = variable.is_whole()](const Array& genes) {
    const Array steps = scaled ? rint(((*scaled)(genes) * *unit - *first) / *step) : floor(genes);
    const Array units = *first + lesser(steps, *last) * *step;
    return is_whole ? units : lesser(units / *unit, *most);
  };
}

Decode from_choices(ir::Module& module, const Variable& variable, Type real) {
  const Vector choices = Vector::constant(module, "choices", real, variable.choices);
  return [choices, last = variable.choices.size() - 1](const Array& genes) {
    return elementwise(genes, [=](Value gene) { return choices[lesser(gene.to(Type::i32), last)]; });
  };
}

/// Nothing where the genes are the values.
std::optional<Decode> decoder_of(ir::Module& module, const Variable& variable, Type real,
                                 PermutationEncoding permutations) {
  if (variable.is_permutation && permutations == PermutationEncoding::random_keys) {
    return [real](const Array& genes) { return order_of(genes, real); };
  }
  if (!variable.choices.empty()) return from_choices(module, variable, real);
  if (variable.step > 0) return from_steps(module, variable, real);
  if (variable.logarithmic) return from_logarithms(module, variable, real);
  return std::nullopt;
}

}  // namespace

Array Encoding::Segment::of(const Array& genes) const {
  return {variable->size(), [genes, first = first](Value j) { return genes[j + first]; }};
}

Encoding::Encoding(const std::vector<Variable>& variables, Type real, PermutationEncoding permutations)
    : variables_(&variables), real_(real), permutations_(permutations) {
  for (const Variable& variable : variables) {
    segments_.push_back({&variable, dimension()});
    add_bounds(variable);
  }
}

void Encoding::add_bounds(const Variable& variable) {
  std::vector<double> lower = variable.logarithmic ? logarithms(variable.lower) : variable.lower;
  std::vector<double> upper = variable.logarithmic ? logarithms(variable.upper) : variable.upper;
  for (std::size_t k = 0; k < lower.size(); ++k) {
    const double farthest = std::max(-variable.lower[k], variable.upper[k]);
    const double nearest = std::max(variable.lower[k], -variable.upper[k]);
    const bool too_fine = variable.step > 0 && std::max(farthest / variable.step, variable.count(k)) > 0x1p23;
    if (real_ == Type::f32 && (too_fine || nearest > std::numeric_limits<float>::max() ||
                               (nearest > 0 && farthest < std::numeric_limits<float>::min()))) {
      throw InputError("single precision cannot hold the values of '{}'; use double", variable.label(k));
    }
    if (variable.is_discrete() && !variable.is_permutation && !variable.logarithmic) {
      lower[k] = 0;
      upper[k] = variable.count(k);
    }
    const auto [low, high] = rounded_inward(lower[k], upper[k], real_);
    lower_.push_back(low);
    upper_.push_back(high);
  }
}

Encoding::Decoder Encoding::attach(ir::Module& module) const {
  std::vector<std::optional<Decode>> decoders;
  for (const Segment& segment : segments_) {
    decoders.push_back(decoder_of(module, *segment.variable, real_, permutations_));
  }
  return [decoders, segments = segments_](const Array& genes) {
    std::vector<Array> variables;
    for (std::size_t k = 0; k < segments.size(); ++k) {
      const Variable& variable = *segments[k].variable;
      Array values = segments[k].of(genes);
      if (decoders[k]) values = (*decoders[k])(values);
      values = reshape(values, variable.shape);
      variables.push_back(decoders[k] && !variable.is_permutation ? stored(values, "decoded") : values);
    }
    return variables;
  };
}

Array Encoding::made_valid(const Array& genes) const {
  if (permutations_ == PermutationEncoding::random_keys) return genes;
  const Vector valid = Vector::local("valid", real_, dimension());
  for (const Segment& segment : segments_) {
    const Array own = segment.variable->is_permutation ? order_of(segment.of(genes), real_) : segment.of(genes);
    trace::for_each(own.size(), [&](Value j) { valid.put(j + segment.first, own[j]); });
  }
  return valid.all();
}

std::vector<double> Encoding::spacing() const {
  std::vector<double> spacing;
  for (const Segment& segment : segments_) {
    const Variable& variable = *segment.variable;
    // On a log scale, the steps are closest together at the end farthest from 0.
    for (std::size_t k = 0; k < variable.lower.size(); ++k) {
      const double logarithmic_step = variable.step / std::max(-variable.lower[k], variable.upper[k]);
      spacing.push_back(variable.logarithmic ? logarithmic_step : variable.is_discrete() ? 1 : 0);
    }
  }
  return spacing;
}

Point Encoding::decode(const std::vector<double>& genes) const {
  return point_of(*variables_, decode_rows(genes).costs);
}

pareto::Points Encoding::decode_rows(std::vector<double> genes) const {
  for (const Segment& segment : segments_) {
    const Variable& variable = *segment.variable;
    std::vector<double> values;
    for (auto row = genes.begin(); row != genes.end(); row += dimension()) {
      values.insert(values.end(), row + segment.first, row + segment.first + variable.size());
    }
    if (variable.is_discrete() || variable.logarithmic) {
      values = compute_rows(values, variable.size(), real_, [&](ir::Module& module, const Array& own) {
        const std::optional<Decode> decoder = decoder_of(module, variable, real_, permutations_);
        return decoder ? (*decoder)(own) : own;
      });
    }
    auto value = values.begin();
    for (auto row = genes.begin(); row != genes.end(); row += dimension()) {
      for (int k = 0; k < variable.size(); ++k) {
        row[segment.first + k] = variable.nearest(static_cast<std::size_t>(k), *value++);
      }
    }
  }
  return {dimension(), std::move(genes)};
}

std::vector<double> Encoding::encode_rows(const pareto::Points& points) const {
  std::vector<double> genes;
  for (int k = 0; k < points.size(); ++k) {
    std::ranges::copy(encode(point_of(*variables_, points[k])), std::back_inserter(genes));
  }
  return genes;
}

std::vector<int> Encoding::continuous_genes(bool with_logarithmic) const {
  std::vector<int> genes;
  for (const auto& [variable, first] : segments_) {
    if (variable->is_discrete() || (variable->logarithmic && !with_logarithmic)) continue;
    for (int gene = first; gene < first + variable->size(); ++gene) {
      if (half_width(static_cast<std::size_t>(gene)) > 0) genes.push_back(gene);
    }
  }
  return genes;
}

std::vector<double> Encoding::encode(const Point& point) const {
  std::vector<double> genes;
  for (std::size_t v = 0; v < segments_.size(); ++v) {
    const Variable& variable = *segments_[v].variable;
    const std::vector<double>& values = point[v];
    std::vector<double> own = variable.logarithmic ? logarithms(values) : values;
    for (std::size_t k = 0; k < values.size() && !variable.logarithmic; ++k) {
      if (variable.step > 0) own[k] = std::round((values[k] - variable.lower[k]) / variable.step) + 0.5;
      if (!variable.choices.empty()) {
        own[k] = static_cast<double>(std::find(variable.choices.begin(), variable.choices.end(), values[k]) -
                                     variable.choices.begin()) +
                 0.5;
      }
      if (variable.is_permutation && permutations_ == PermutationEncoding::random_keys) {
        own[static_cast<std::size_t>(values[k])] = static_cast<double>(k);
      }
    }
    for (const double gene : own) genes.push_back(std::clamp(gene, lower_[genes.size()], upper_[genes.size()]));
  }
  return genes;
}

}  // namespace cardumen::problem
