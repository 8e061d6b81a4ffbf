#pragma once

#include "runtime/device.hpp"

/// Modules that are larger than a device. What does not fit stays in the host's memory. Each of these gives null if it
/// cannot make the module fit in so many bytes.
namespace cardumen::runtime {

using Loader = std::function<std::unique_ptr<Executable>(std::shared_ptr<const ir::Module>)>;

/// The runs go through the device in waves. It holds two, so that one is copied while the other computes.
std::unique_ptr<Executable> in_waves(const std::shared_ptr<const ir::Module>& module, double bytes, const Loader& load);

/// Long constants go through the device in chunks, two at a time for the same reason. They must be read only by long
/// sums and the like, each term from its own row.
std::unique_ptr<Executable> in_chunks(const std::shared_ptr<const ir::Module>& module, double bytes,
                                      const Loader& load);

}  // namespace cardumen::runtime
