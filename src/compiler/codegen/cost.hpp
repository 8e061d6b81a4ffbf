#pragma once

#include "compiler/ir/module.hpp"

namespace cardumen::codegen {

/// Estimates what one item of a stage costs on a GPU, in instructions that follow one another. Unlike
/// `ir::count_operations` it reads the module's settings, and so knows the loops over a population.
class CostModel {
 public:
  CostModel(const ir::Module& module, const ir::Program& stage) : module_(module), stage_(stage) {}

  /// How many iterations a loop has at most, or a guess.
  [[nodiscard]] double length_of(ir::Id loop) const;

  /// For a group of `lanes` threads that shares the `spread` loops, and repeats the rest.
  [[nodiscard]] double depth_of(ir::Id id, int lanes, const std::set<ir::Id>& spread) const;
  [[nodiscard]] double depth(int lanes, const std::set<ir::Id>& spread) const {
    return depth_of(stage_.root, lanes, spread);
  }

  [[nodiscard]] double work() const { return depth(1, {}); }

 private:
  [[nodiscard]] double upper_bound(ir::Id id) const;
  [[nodiscard]] double depth_of(const ir::Region& region, int lanes, const std::set<ir::Id>& spread) const;

  const ir::Module& module_;
  const ir::Program& stage_;
};

}  // namespace cardumen::codegen
