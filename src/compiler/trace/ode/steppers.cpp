#include "compiler/trace/ode/steppers.hpp"

#include <algorithm>

#include "compiler/ir/passes.hpp"
#include "compiler/trace/buffer.hpp"
#include "compiler/trace/derivatives.hpp"
#include "compiler/trace/ode/runge_kutta.hpp"
#include "compiler/trace/sparse_lu.hpp"

namespace cardumen::trace {
namespace {

using Row = std::vector<double>;
using Table = std::vector<Row>;

/// The vectors of a step's stages. A small system has its stages unrolled, and keeps them in registers. A larger one
/// loops over them, so that the compiler meets its rates only once.
class Stages {
 public:
  Stages(const Closure& rates, const Values& state, int count)
      : real_(state[0].type()), size_(static_cast<int>(state.size())), count_(count), is_unrolled_(is_small(rates)) {
    if (!is_unrolled_) memory_ = Vector::local("stages", real_, count * size_);
  }

  Values each_from(int first, Values state, const std::function<Values(Value stage, const Values& state)>& body) const {
    if (!is_unrolled_) {
      return loop(count_ - first, state, [&](Value k, const Values& now) { return body(k + first, now); });
    }
    for (int stage = first; stage < count_; ++stage) state = body(Index(stage), state);
    return state;
  }

  void put(Index stage, const Values& vector) {
    if (is_unrolled_) return registers_.push_back(vector);
    for (int i = 0; const Value element : vector) memory_->put(stage * size_ + i++, element);
  }

  [[nodiscard]] Values operator[](Index stage) const {
    if (is_unrolled_) return registers_[static_cast<std::size_t>(stage.known().value())];
    Values vector;
    for (int i = 0; i < size_; ++i) vector.push_back((*memory_)[stage * size_ + i]);
    return vector;
  }

  [[nodiscard]] Value at(const Row& row, Index place) const {
    if (const auto known = place.known()) return constant(real_, row[static_cast<std::size_t>(*known)]);
    return Vector::constant(builder().module(), "tableau", real_, row)[place];
  }

  /// The sum of the stages before one, with the weights in that stage's row of the table.
  [[nodiscard]] Values combined(const Table& table, Index stage) const {
    if (const auto known = stage.known()) return combined(table[static_cast<std::size_t>(*known)]);
    Row square(table.size() * table.size());
    for (std::size_t i = 0; i < table.size(); ++i) std::ranges::copy(table[i], &square[i * table.size()]);
    return loop(stage, zeros(),
                [&](Value j, const Values& sum) { return moved(sum, (*this)[j], at(square, stage * count_ + j)); });
  }

  [[nodiscard]] Values combined(const Row& weights) const {
    Values sum = zeros();
    for (std::size_t j = 0; j < weights.size(); ++j) {
      if (weights[j] != 0) sum = moved(sum, (*this)[j], constant(real_, weights[j]));
    }
    return sum;
  }

 private:
  [[nodiscard]] bool is_small(const Closure& rates) const {
    constexpr int kMostOperations = 100;
    return ir::count_operations(builder().module(), rates.program(), rates.region()) + 12 * size_ <= kMostOperations;
  }

  [[nodiscard]] Values zeros() const { return Values(static_cast<std::size_t>(size_), constant(real_, 0)); }

  Type real_;
  int size_;
  int count_;
  bool is_unrolled_;
  std::optional<Vector> memory_;
  std::vector<Values> registers_;
};

}  // namespace

Values values_at(const Closure& function, Value time, Values state, Value& fault) {
  state.insert(state.begin(), time);
  Values found = function(state);
  if (found.back().known() != 0) fault = fault + found.back();
  found.pop_back();
  return found;
}

ExplicitStep dormand_prince_step(const Closure& rates, Value time, const Values& state, const Values& slopes,
                                 Value span, const Values& weights) {
  static const Row kNodes{0, 1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1};
  static const Table kStates{{},
                             {1.0 / 5},
                             {3.0 / 40, 9.0 / 40},
                             {44.0 / 45, -56.0 / 15, 32.0 / 9},
                             {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
                             {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
                             {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}};
  static const Row kError{71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40};
  static const Row kQuartic{-12715105075.0 / 11282082432,  0,
                            87487479700.0 / 32700410799,   -10690763975.0 / 1880347072,
                            701980252875.0 / 199316789632, -1453857185.0 / 822651844,
                            69997945.0 / 29380423};
  constexpr double kEdgeOfStability = 3.25;

  Stages stages(rates, state, 7);
  stages.put(0, slopes);
  const Value fault = stages.each_from(1, {time.like(0)}, [&](Value stage, Values so_far) {
    const Values point = moved(state, stages.combined(kStates, stage), span);
    stages.put(stage, values_at(rates, fma(stages.at(kNodes, stage), span, time), point, so_far[0]));
    return so_far;
  })[0];

  // The last two stages are at one time, so their differences estimate the largest eigenvalue.
  const Values mean_slopes = stages.combined(kStates[6]);
  const Values rough_slopes = stages.combined(kStates[5]);
  const Values last = stages[6];
  const Values before_last = stages[5];
  Value change = time.like(0);
  Value distance = change;
  Values errors = stages.combined(kError);
  for (std::size_t i = 0; i < state.size(); ++i) {
    change = change + abs(last[i] - before_last[i]) * weights[i];
    distance = distance + abs(mean_slopes[i] - rough_slopes[i]) * weights[i];
    errors[i] = errors[i] * span;
  }

  auto between = [=](Value share) {
    Values found = stages.combined(kQuartic);
    const Value rest = 1 - share;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const Value quadratic = slopes[i] - mean_slopes[i];
      const Value cubic = fma(rest, found[i], mean_slopes[i] - last[i] - quadratic);
      found[i] = fma(rest, fma(share, cubic, quadratic), mean_slopes[i]);
    }
    return moved(state, found, share * span);
  };
  return {{moved(state, mean_slopes, span), errors, fault}, last, change > kEdgeOfStability * distance, between};
}

OdeStep rosenbrock_step(const Closure& rates, Value time, const Values& state, Value span) {
  constexpr double kGamma = 0.21193756319429014;
  static const Row kNodes{0, 0.6358126895828704, 0.4095798393397535, 0.9769306725060716, 0.4288403609558664, 1, 1, 1};
  static const Row kOfTime{
      kGamma, -0.42387512638858027, -0.3384627126235924, 1.8046452872882734, 2.325825639765069, 0, 0, 0};
  static const Row kSolution{
      -7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946, 1, 1, 1};
  static const Table kStates{{},
                             {3},
                             {2.849394379747939, 0.45842242204463923},
                             {-6.954028509809101, 2.489845061869568, -10.358996098473584},
                             {2.8029986275628964, 0.5072464736228206, -0.3988312541770524, -0.04721187230404641},
                             {kSolution.begin(), kSolution.begin() + 5},
                             {kSolution.begin(), kSolution.begin() + 6},
                             {kSolution.begin(), kSolution.begin() + 7}};
  static const Table kSides{
      {},
      {-14.155112264123755},
      {-17.97296035885952, -2.859693295451294},
      {147.12150275711716, -1.41221402718213, 71.68940251302358},
      {165.43517024871676, -0.4592823456491126, 42.90938336958603, -5.961986721573306},
      {24.854864614690072, -3.0009227002832186, 47.4931110020768, 5.5814197821558125, -0.6610691825249471},
      {30.91273214028599, -3.1208243349937974, 77.79954646070892, 34.28646028294783, -19.097331116725623,
       -28.087943162872662},
      {37.80277123390563, -3.2571969029072276, 112.26918849496327, 66.9347231244047, -40.06618937091002,
       -54.66780262877968, -9.48861652309627}};
  constexpr int kTime = -1;

  const Value one = time.like(1);
  std::vector<Dual> arguments{{time, {{kTime, one}}}};
  for (int i = 0; const Value element : state) arguments.push_back({element, {{i++, one}}});
  const std::vector<Dual> jacobian = differentiate(rates, arguments);

  const Value reciprocal = 1 / span;
  std::vector<SparseLu::Row> matrix(state.size());
  Values drifts(state.size(), time.like(0));
  for (std::size_t i = 0; i < state.size(); ++i) {
    SparseLu::Row& row = matrix[i] = {{static_cast<int>(i), reciprocal * (1 / kGamma)}};
    for (const auto& [j, exact] : jacobian[i].tangents) {
      // A root has no finite derivative at 0, where a state often starts.
      const Value entry = select(abs(exact) < HUGE_VAL, exact, 0);
      if (j == kTime) {
        drifts[i] = entry * span;
      } else {
        row.insert_or_assign(j, row.contains(j) ? row.at(j) - entry : -entry);
      }
    }
  }
  const SparseLu factors(matrix);

  Stages stages(rates, state, 8);
  const Value fault = stages.each_from(0, {time.like(0)}, [&](Value stage, Values so_far) {
    const Values point = moved(state, stages.combined(kStates, stage), one);
    const Values slopes = values_at(rates, fma(stages.at(kNodes, stage), span, time), point, so_far[0]);
    const Values sides = moved(slopes, stages.combined(kSides, stage), reciprocal);
    stages.put(stage, factors.solve(moved(sides, drifts, stages.at(kOfTime, stage))));
    return so_far;
  })[0];
  return {moved(state, stages.combined(kSolution), one), stages[7], fault};
}

}  // namespace cardumen::trace
