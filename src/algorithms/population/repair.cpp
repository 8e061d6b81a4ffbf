#include "algorithms/population/repair.hpp"

#include "compiler/trace/linear_algebra.hpp"
#include "problem/evaluation.hpp"

namespace cardumen::population {
namespace {

using Method = RepairPlan::Method;
using trace::Values;
using trace::Vector;

/// A step costs the square of the residuals times the genes, and with finite differences an evaluation for each gene.
constexpr std::size_t kMostResiduals = 32;
constexpr int kMostDifferencedGenes = 128;
constexpr int kMostSteps = 12;

std::vector<double> units_of(const problem::Encoding& encoding, Method method) {
  std::vector<double> units(encoding.lower().size());
  for (const int gene : encoding.continuous_genes(method == Method::newton)) {
    units[static_cast<std::size_t>(gene)] = encoding.half_width(static_cast<std::size_t>(gene));
  }
  return units;
}

std::vector<double> slopes_in(const std::vector<double>& units, const RepairPlan& plan,
                              const problem::Calibration& calibration) {
  std::vector<double> slopes;
  for (const double row : plan.residuals) {
    std::ranges::transform(calibration.slopes_of(static_cast<std::size_t>(row)), units, std::back_inserter(slopes),
                           std::multiplies());
  }
  return slopes;
}

}  // namespace

RepairPlan::RepairPlan(const problem::Problem& problem, const problem::Encoding& encoding,
                       const problem::Calibration& calibration, Wishes wishes)
    : leaves_equalities(problem.has_equality()) {
  if (calibration.slopes.empty()) return;
  const std::vector<bool> flags = problem::equality_flags(problem, encoding.real());
  const std::vector<int> plain = encoding.continuous_genes(false);
  const bool is_small = encoding.dimension() <= kMostDifferencedGenes;
  const bool takes_curves = is_small && (problem.is_compiled() || wishes.secant);
  const std::vector<int> movable = encoding.continuous_genes(is_small && problem.is_compiled());
  // All that is wished for, or else the equalities, or else the linear ones.
  for (const auto& [inequalities, curves] :
       {std::pair{wishes.inequalities, takes_curves}, {false, takes_curves}, {false, false}}) {
    residuals = is_equality = {};
    method = Method::projection;
    for (std::size_t row = 0; row < flags.size(); ++row) {
      auto depends_on = [&](int gene) { return calibration.slopes_of(row)[static_cast<std::size_t>(gene)] != 0; };
      const auto free = std::ranges::count_if(curves ? movable : plain, depends_on);
      const bool is_curved = calibration.is_linear[row] == 0 || free > std::ranges::count_if(plain, depends_on);
      if (free == 0 || (!flags[row] && !inequalities) || (is_curved && !curves)) continue;
      residuals.push_back(static_cast<double>(row));
      is_equality.push_back(flags[row] ? 1 : 0);
      if (is_curved) method = problem.is_compiled() ? Method::newton : Method::secant;
    }
    if (residuals.size() <= kMostResiduals) break;
    residuals = is_equality = {};
  }
  leaves_equalities = std::ranges::count(is_equality, 1) < std::ranges::count(flags, true);
}

Repair::Repair(ir::Module& module, const RepairPlan& plan, const problem::Calibration& calibration,
               const problem::Encoding& encoding, const Box& box, int capacity)
    : plan_(plan),
      box_(box),
      real_(encoding.real()),
      n_(encoding.dimension()),
      rows_(static_cast<int>(plan.residuals.size())),
      all_rows_(static_cast<int>(calibration.typical.size())),
      numbers_(Vector::constant(module, "repaired", Type::i32, plan.residuals)),
      is_equality_(Vector::constant(module, "is_equality", Type::i32, plan.is_equality)),
      units_(Vector::constant(module, "units", real_, units_of(encoding, plan.method))),
      slopes_(
          Vector::constant(module, "slopes", real_, slopes_in(units_of(encoding, plan.method), plan, calibration))) {
  if (plan.method != Method::secant) return;
  secant_ = {{module, "secant_genes", real_, capacity, n_},
             {module, "secant_residuals", real_, capacity, rows_},
             {module, "secant_slopes", real_, capacity, rows_ * n_},
             {module, "secant_steps", Type::i32, capacity}};
}

Vector Repair::filled(const char* name, int size, double number) const {
  const Vector vector = Vector::local(name, real_, size);
  trace::for_each(size, [&](Value j) { vector.put(j, trace::constant(real_, number)); });
  return vector;
}

Array Repair::chosen(const std::vector<Array>& residuals) const {
  const Vector all = Vector::local("residuals", real_, all_rows_);
  problem::for_each_element(residuals, [&](Value i, Value residual) { all.put(i, residual); });
  return {rows_, [all, numbers = numbers_](Value i) { return all[numbers[i]]; }};
}

Array Repair::repaired(Value member, const Array& genes, Value is_wanted, const Residuals& residuals_at) const {
  const Vector x = Vector::local("repaired", real_, n_);
  x.put_all(genes);
  if (!secant_) {
    iterate(x, is_wanted, residuals_at);
    return x.all();
  }
  trace::when(secant_->steps[member] > 0, [&] {
    x.put_all(secant_->genes.row(member));
    const Vector freedom = filled("freedom", n_, 1);
    freedom.put_all(select((x.all() == *box_.lower) | (x.all() == *box_.upper), 1e-2, freedom.all()));
    step(
        x, freedom, [&](Value i, Value j) { return secant_->slopes.at(member, i * n_ + j); },
        secant_->residuals.row(member), is_equality_.all() != 0);
  });
  return x.all();
}

void Repair::note(Value member, const Array& genes, const std::vector<Array>& residuals, Value is_feasible) const {
  if (!secant_) return;
  const Array now = stored(chosen(residuals), "now");
  const Array move = stored(select(units_.all() > 0, (genes - secant_->genes.row(member)) / units_.all(), 0), "move");
  const Value length = sum(move * move);
  trace::in_order(rows_, [&](Value i) {
    const Array slopes(n_, [&](Value j) { return secant_->slopes.at(member, i * n_ + j); });
    const Value surprise = (now[i] - secant_->residuals.at(member, i) - sum(slopes * move)) / length;
    const Array updated = select(abs(surprise) < HUGE_VAL, fma(move, surprise, slopes), slopes);
    trace::for_each(n_, [&](Value j) {
      secant_->slopes.put(member, i * n_ + j, select(trace::generation() == 0, known_slope(i, j), updated[j]));
    });
  });
  secant_->genes.put_row(member, genes);
  secant_->residuals.put_row(member, now);
  const Value steps = secant_->steps[member];
  secant_->steps.put(member, select(is_feasible | (steps >= kMostSteps), 0, steps + 1));
}

/// An inequality counts as an equality from when it is first broken, and is aimed just inside.
void Repair::iterate(const Vector& x, Value is_wanted, const Residuals& residuals_at) const {
  const bool is_single = real_ == Type::f32;
  const bool differences = plan_.method == Method::newton;
  const Vector freedom = filled("freedom", n_, 1);
  const Vector scales = filled("scales", rows_, 0);
  const Vector was_broken = filled("was_broken", rows_, 0);
  const Vector residuals = filled("residuals", rows_, 0);
  const Vector measured = filled("measured", differences ? rows_ * n_ : 1, 0);
  const Slope slope = [&](Value i, Value j) { return differences ? measured[i * n_ + j] : known_slope(i, j); };
  auto holds = [&] {
    const Value misses = trace::sum_over(rows_, [&](Value i) {
      const Value allowed = scales[i] * (problem::equality_tolerance(real_) / 8);
      return select(is_equality_[i] != 0, abs(residuals[i]) > allowed, residuals[i] > 0).to(Type::i32);
    });
    return misses == 0;
  };

  trace::loop(select(is_wanted, kMostSteps, Index(0)), Values{}, [&](Value /*step*/, const Values& /*none*/) {
    // One loop serves the point and each gene's difference, so that the constraints are compiled once.
    trace::loop(differences ? n_ + 1 : 1, Values{}, [&](Value probe, const Values& /*none*/) {
      const Value gene = greater(probe - 1, 0);
      const Value size = greater(abs(x[gene]), units_[gene] * (is_single ? 5e-2 : 1e-4)) * (is_single ? 1e-3 : 1e-7);
      const Value span = lesser(size, units_[gene]);
      const Value other = select(x[gene] + span <= (*box_.upper)[gene], x[gene] + span, x[gene] - span);
      const Array found = chosen(residuals_at(
          differences ? stored(Array(n_, [&](Value j) { return select(j == probe - 1, other, x[j]); }), "probe")
                      : x.all()));
      trace::when(probe == 0, [&] { residuals.put_all(found); });
      if (differences) {
        const Array slopes = (found - residuals.all()) / ((other - x[gene]) / units_[gene]);
        trace::for_each(rows_,
                        [&](Value i) { measured.put(i * n_ + gene, select(abs(slopes[i]) < HUGE_VAL, slopes[i], 0)); });
      }
      return Values{holds()};
    });
    const Value is_done = holds();
    trace::when(!is_done, [&] {
      const Array sizes = select(units_.all() > 0, abs(x.all()) / units_.all() + problem::kLeastShareOfRange, 0);
      trace::in_order(rows_, [&](Value i) {
        scales.put(i, trace::sum_over(n_, [&](Value j) { return abs(slope(i, j)) * sizes[j]; }));
        was_broken.put(i, select(residuals[i] > 0, 1, was_broken[i]));
      });
      const Array margins = select(is_equality_.all() != 0, 0, scales.all() * (is_single ? 3e-7 : 1e-13));
      step(x, freedom, slope, residuals.all() + margins, (is_equality_.all() != 0) | (was_broken.all() != 0));
    });
    return Values{is_done};
  });
}

/// A gene that meets a bound all but loses its freedom, so that the others make up for it in the next step.
void Repair::step(const Vector& x, const Vector& freedom, const Slope& slope, const Array& residuals,
                  const Array& is_active) const {
  const bool is_single = real_ == Type::f32;
  // Each row is scaled to a largest entry of 1, or to 0 if it is left out.
  const Vector factors = Vector::local("factors", real_, rows_);
  trace::in_order(rows_, [&](Value i) {
    const Value largest = trace::max_over(n_, [&](Value j) { return greater(abs(slope(i, j)) * freedom[j], 0); });
    factors.put(i, select(is_active[i] & (largest > 0) & (abs(residuals[i]) < HUGE_VAL), 1 / largest, 0));
  });
  auto entry = [&](Value i, Value j) { return slope(i, j) * factors[i] * freedom[j]; };
  const Array products({rows_, rows_}, [&](const Values& at) {
    const Value product = trace::sum_over(n_, [&](Value j) { return entry(at[0], j) * entry(at[1], j); });
    return select(at[0] == at[1], product + (is_single ? 1e-6 : 1e-14), product);
  });
  const Array multipliers = trace::solve(products, select(factors.all() > 0, residuals * factors.all(), 0));
  const Vector move = filled("move", n_, 0);
  trace::in_order(rows_, [&](Value i) {
    trace::for_each(n_, [&](Value j) { move.put(j, fma(entry(i, j) * freedom[j], multipliers[i], move[j])); });
  });
  const Value longest = trace::max_over(n_, [&](Value j) { return greater(abs(move[j]), 2); });
  trace::for_each(n_, [&](Value j) {
    const Value aim = x[j] - move[j] * (2 / longest) * units_[j];
    const Value inside = select(is_nan(aim), x[j], clamp(aim, (*box_.lower)[j], (*box_.upper)[j]));
    freedom.put(j, select(inside == aim, freedom[j], is_single ? 1e-2 : 1e-4));
    x.put(j, inside);
  });
}

}  // namespace cardumen::population
