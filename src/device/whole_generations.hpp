#pragma once

#include "device/device.hpp"

namespace cardumen::device {

/// Adds a last stage of one item that makes all these launches itself, for as many generations as its argument says. On
/// a GPU a run then has a block of threads to itself, and barriers take the place of launches.
ir::Module with_whole_generations(ir::Module module, const Launches& launches);

}  // namespace cardumen::device
