#pragma once

#include <map>

#include "compiler/ir/module.hpp"

namespace cardumen::runtime {

/// A module whose long constants hold two chunks each, and whose stages that read them have become several.
///
/// A long reduction is one over the totals of blocks. For each there is a pass: the stage up to that point, which then
/// stores the totals of the blocks of one chunk, and ends. Later passes and the stage itself read those totals, in the
/// same order as before, so the bits do not change. What a stage stores before its objective, it may store again.
struct PassesOverData {
  /// Nothing if the constants are read in any other way. The totals have room for a window of so many items, a power
  /// of 2. A pass's argument is its chunk, which lies in the half that its lowest bit names.
  static std::optional<PassesOverData> of(const ir::Module& whole, int blocks_per_chunk, int window);

  ir::Module module;
  std::vector<ir::BufferId> columns;
  std::map<int, std::vector<int>> passes;  // that come before each stage
};

}  // namespace cardumen::runtime
