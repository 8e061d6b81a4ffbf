#pragma once

#include "compiler/ir/module.hpp"

namespace cardumen::codegen {

/// Which values of a scheduled program differ between the lanes of a vector. Lanes are items, except
/// inside a `together`, where they share one item and every value from outside is that item's alone.
class Divergence {
 public:
  Divergence(const ir::Module& module, const ir::Program& program, const std::vector<bool>& wide_parameters);

  [[nodiscard]] bool is_wide(ir::Id id) const { return wide_[id]; }
  [[nodiscard]] bool is_inside_together(ir::Id id) const { return inside_[id]; }

  /// Whether some lanes may leave a serial loop before others.
  [[nodiscard]] bool diverges(ir::Id loop) const;

  /// Whether lanes that share an item each go to a different place in this local array of the item.
  [[nodiscard]] bool is_spread(std::uint64_t local) const { return spread_locals_.contains(local); }

  /// Whether a local array belongs to one iteration of a spread loop.
  [[nodiscard]] bool is_per_iteration(std::uint64_t local) const { return iteration_locals_.contains(local); }

 private:
  void visit(const ir::Region& region, bool inside);
  void visit_control(ir::Id id, bool inside);
  void set(ir::Id id, bool wide, bool inside);
  [[nodiscard]] bool seen_wide(ir::Id id, bool inside) const { return wide_[id] && inside_[id] == inside; }

  const ir::Module& module_;
  const ir::Program& program_;
  std::vector<bool> wide_;
  std::vector<bool> inside_;
  std::set<std::uint64_t> spread_locals_;
  std::set<std::uint64_t> iteration_locals_;
  bool changed_ = false;
};

}  // namespace cardumen::codegen
