#pragma once

#include "problem/encoding.hpp"
#include "problem/evaluation_record.hpp"
#include "runtime/device.hpp"
#include "solver/local_search/vectors.hpp"
#include "solver/run/result.hpp"

namespace cardumen::solver {

/// Points for one launch, each some way along a direction from a base. Both are rows of `vectors`, in the coordinates
/// of the folded box; a gene that is not continuous is its own coordinate.
struct Probes {
  Reals vectors{};
  std::vector<std::int32_t> bases{};
  std::vector<std::int32_t> directions{};
  Reals lengths{};

  void clear() {
    vectors.clear();
    bases.clear();
    directions.clear();
    lengths.clear();
  }

  void add(int base, int direction, double length) {
    bases.push_back(base);
    directions.push_back(direction);
    lengths.push_back(length);
  }
};

/// What one probe gave.
struct Reading {
  Fitness fitness;
  std::span<const double> residuals;  // left side less right side, for each element of each constraint
};

/// A problem on a device, for a search that the host steers.
class Evaluator {
 public:
  /// Traces the problem. It is loaded on the device by the first launch.
  Evaluator(const problem::Problem& problem, const problem::Encoding& encoding, const problem::Calibration& calibration,
            runtime::Device& device, problem::EvaluationLogger logger);

  /// What the coordinates of later probes mean: the genes themselves, the folded box, or with a positive depth the
  /// folded box on that LogScale.
  static constexpr int kGenes = -1;
  void use_scale(int depth);

  /// There may be at most `capacity()` probes, and as many vectors.
  void launch(const Probes& probes);

  /// What a black-box problem must answer between `launch` and `read`.
  [[nodiscard]] problem::EvaluationBatch batch() const { return {executable_.get(), *evaluation_buffers_, count_}; }

  /// The readings last until the next call.
  std::span<const Reading> read();

  /// Of some probes of the last launch, one after another.
  Reals genes(std::size_t first, std::size_t count);

  /// For several points, one after another.
  [[nodiscard]] Reals coordinates_of(Reals genes) const;

  [[nodiscard]] ir::Type real() const { return encoding_.real(); }
  [[nodiscard]] int capacity() const { return capacity_; }
  [[nodiscard]] const std::vector<int>& continuous_genes() const { return continuous_; }
  [[nodiscard]] const std::vector<bool>& equalities() const { return equalities_; }

  /// A descent keeps a matrix with a row for each continuous gene, and another for each residual.
  [[nodiscard]] bool suits_descents() const {
    constexpr std::size_t kMostRows = 2000;
    return !continuous_.empty() && continuous_.size() <= kMostRows && equalities_.size() <= kMostRows;
  }

  /// Roughly, in one evaluation.
  [[nodiscard]] double operations() const { return operations_; }

 private:
  struct Buffers {
    ir::BufferId vectors, bases, directions, lengths, scale, genes, costs, violations, residuals;
  };

  /// The rows of the buffer that holds the scale, with a column for each gene.
  enum ScaleRow : std::uint8_t { kIsFolded, kUnit, kOffset, kGain, kRate, kScaleRows };

  [[nodiscard]] double measured_operations() const;
  void write(runtime::Executable& executable, const Probes& probes) const;
  void trace_stages(ir::Module& module, const problem::Calibration& calibration);
  [[nodiscard]] double scale_at(ScaleRow row, std::size_t gene) const { return scale_[row][gene]; }

  const problem::Problem& problem_;
  const problem::Encoding& encoding_;
  runtime::Device& device_;
  problem::EvaluationLogger logger_;
  std::optional<problem::EvaluationRecord> record_;
  std::vector<int> continuous_;
  std::vector<bool> equalities_;
  int capacity_;
  double operations_;
  Buffers buffers_{};
  std::optional<problem::EvaluationBuffers> evaluation_buffers_;
  int depth_ = 0;
  pareto::Points scale_{1};
  bool is_scale_written_ = false;
  int count_ = 0;
  std::shared_ptr<const ir::Module> module_;
  std::unique_ptr<runtime::Executable> executable_;
  Reals residuals_;
  std::vector<Reading> readings_;
};

}  // namespace cardumen::solver
