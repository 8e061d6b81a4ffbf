#include "solver/resumption.hpp"

#include "problem/encoding.hpp"
#include "problem/evaluation.hpp"
#include "solver/identity.hpp"
#include "support/hash.hpp"
#include "support/messages.hpp"
#include "support/splitmix64.hpp"

namespace cardumen::solver {
namespace {

using Fields = Checkpoint::Fields;

std::string digest_of(const std::vector<problem::Variable>& variables) {
  Hash hash;
  for (const problem::Variable& each : variables) {
    hash.add(fmt::format("{} {} {} {} {};", each.size(), each.choices.size(), each.logarithmic, each.step,
                         each.is_permutation));
    for (const std::vector<double>* numbers : {&each.lower, &each.upper, &each.choices}) {
      hash.add(std::as_bytes(std::span(*numbers)));
    }
  }
  return hash.short_digest();
}

/// What must not change, as text.
Fields description_of(const problem::Problem& problem, const Options& options) {
  auto or_default = [](const auto& value) { return value ? fmt::to_string(*value) : "the default"; };
  std::string directions = problem.has_several_objectives() ? "" : problem.maximize ? "max " : "min ";
  for (const problem::ObjectiveInfo& goal : problem.goals) directions += goal.maximize ? "max " : "min ";
  std::vector<std::string> settings;
  for (const auto& [name, value] : options.set) {
    const std::optional<double> number = problem::parse_number(value);
    settings.push_back(fmt::format("{}={}", name, number ? fmt::to_string(*number) : value));
  }
  return {{"problem/variables", digest_of(problem.variables)},
          {"problem/objectives", directions},
          {"problem/constraints", fmt::format("{} {}", problem.constraints.size(), problem.layout.size())},
          {"problem/code", problem.external    ? problem.external->identity()
                           : problem.black_box ? "calls of " + problem.name
                                               : "compiled"},
          {"algorithm", *options.algorithm},
          {"set", settings.empty() ? "the defaults" : fmt::to_string(fmt::join(settings, ","))},
          {"population", or_default(options.population)},
          {"precision", std::string(precision_name(options.precision))},
          {"runs", or_default(options.runs)},
          {"seed", fmt::to_string(*options.seed)},
          {"x0", or_default(options.x0)}};
}

/// These recognise a problem that a later release compiles otherwise.
std::vector<double> samples_of(const problem::Problem& problem, ir::Type real) {
  constexpr int kPoints = 3;
  std::vector<double> samples;
  if (problem.black_box) return samples;
  const problem::Encoding encoding(problem.variables, real);
  SplitMix64 generator(0, 0);
  for (int k = 0; k < kPoints; ++k) {
    std::vector<double> genes = encoding.lower();
    for (std::size_t j = 0; j < genes.size(); ++j) {
      const double step = generator.uniform() * encoding.half_width(j);
      genes[j] = genes[j] + step + step;
    }
    const problem::Evaluation found = problem::evaluate(problem, encoding.decode(genes), real);
    samples.insert(samples.end(), found.values.begin(), found.values.end());
    for (const problem::ConstraintState& state : found.constraints) {
      samples.insert(samples.end(), {state.left, state.right});
    }
  }
  return samples;
}

void check_the_same(const Fields& now, Fields& saved, const std::vector<double>& samples, ir::Type real) {
  for (const auto& [name, value] : now) {
    if (saved[name] == value || !name.starts_with("problem/")) continue;
    throw InputError("this checkpoint is of another problem, which differs in its {}; name another file",
                     name.substr(name.find('/') + 1));
  }
  for (const auto& [name, value] : now) {
    if (saved[name] != value) {
      throw InputError("in this checkpoint, {} is {} and not {}", name, printable(saved[name]), printable(value));
    }
  }
  std::vector<double> earlier;
  Serializer(saved, true).serialize("samples", earlier);
  auto is_close = [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) ||
           std::abs(a - b) <= (real == ir::Type::f32 ? 1e-6 : 1e-13) * std::min(std::abs(a), std::abs(b));
  };
  if (!std::equal(samples.begin(), samples.end(), earlier.begin(), earlier.end(), is_close)) {
    throw InputError(
        "this checkpoint is of another problem, whose formulas or data give other values; name another file");
  }
}

/// Notes the identity, and returns whether the one noted before could be compared with it.
bool check_identity(const Identity& now, Fields& saved) {
  const bool is_comparable = saved["identity/tracer"] == now.tracer;
  if (is_comparable && (saved["identity/data"] != now.data || saved["identity/code"] != now.code)) {
    throw InputError("this checkpoint is of another problem, which differs in its {}; name another file",
                     saved["identity/data"] != now.data ? "data or constants" : "formulas or function");
  }
  saved["identity/tracer"] = now.tracer;
  saved["identity/code"] = now.code;
  saved["identity/data"] = now.data;
  return is_comparable;
}

}  // namespace

Entry enter(Checkpoint& checkpoint, const problem::Problem& problem, Options& options, bool has_own_seed) {
  Fields saved = checkpoint.part("search");
  const bool is_new = saved.empty();
  std::vector<double> samples = samples_of(problem, options.precision);
  std::array<std::int64_t, 2> pace{options.generations.value_or(-1), options.evaluations.value_or(-1)};
  bool is_certain = true;
  with_context(printable(*options.checkpoint, kLongestPath), [&] {
    if (!is_new && !has_own_seed) read_option(options, "seed", saved["seed"]);
    if (is_new) saved = description_of(problem, options);
    const Serializer serializer(saved, !is_new);
    if (is_new) serializer.serialize("samples", samples);
    check_the_same(description_of(problem, options), saved, samples, options.precision);
    if (problem.attach)
      is_certain = check_identity(identity_of(problem, options.precision), saved) || problem.black_box;
    serializer.serialize_exactly("pace", std::span<std::int64_t>(pace));
  });
  auto if_given = [](std::int64_t count) { return count < 0 ? std::nullopt : std::optional(count); };
  options.pace = {if_given(pace[0]), if_given(pace[1])};
  checkpoint.put("search", std::move(saved));
  return is_new ? Entry::fresh : is_certain ? Entry::resumed : Entry::resumed_by_samples;
}

}  // namespace cardumen::solver
