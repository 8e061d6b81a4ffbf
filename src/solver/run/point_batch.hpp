#pragma once

#include "problem/encoding.hpp"
#include "problem/evaluation_record.hpp"
#include "solver/run/run_record.hpp"

namespace cardumen::solver {

/// Evaluates given points on the host. A black box must answer `batch` before they are read.
class PointBatch {
 public:
  PointBatch(const problem::Problem& problem, const problem::Calibration& calibration, ir::Type real,
             const pareto::Points& points, problem::EvaluationLogger logger = {});

  struct Reading {
    EvaluatedPoints evaluated;
    pareto::Points residuals;
    pareto::Points tolerances;  // of each residual, were it an equality's
  };

  [[nodiscard]] problem::EvaluationBatch batch() const { return {executable_.get(), *buffers_, count_}; }
  Reading read();

 private:
  int count_;
  int objectives_;
  int residuals_;
  problem::EvaluationLogger logger_;
  std::optional<problem::EvaluationBuffers> buffers_;
  std::optional<problem::EvaluationRecord> record_;
  std::optional<trace::Matrix> figures_;
  std::unique_ptr<runtime::Device> device_;
  std::unique_ptr<runtime::Executable> executable_;
};

/// Points that are the same for every seed: evenly over the box, or up to `spread` from some genes.
pareto::Points sample_points(const problem::Encoding& encoding, int count, std::span<const double> centre = {},
                             std::optional<double> spread = std::nullopt);

}  // namespace cardumen::solver
