#pragma once

#include "runtime/device.hpp"

namespace cardumen::runtime {

/// The most generations in one launch of that stage.
constexpr int kMostFusedGenerations = 256;

/// Whether a generation is so short that its launches would take much of its time. This does not depend on the number
/// of runs, so that more of them never get fewer threads.
bool gains_by_fusing(const ir::Module& module, const Launches& launches, const codegen::Target& target);

/// Adds a last stage of one item that makes all these launches itself, for as many generations as its argument says. On
/// a GPU a run then has a block of threads to itself, and barriers take the place of launches.
void add_whole_generations(ir::Module& module, const Launches& launches);

}  // namespace cardumen::runtime
