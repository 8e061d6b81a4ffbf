#pragma once

#include "compiler/codegen/generate.hpp"

namespace cardumen::codegen {

/// Writes a scheduled module in the target's dialect, with a kernel for each of its programs, and fills in their names
/// and buffers. They come from so many `stages`.
Source emit(const ir::Module& module, const Target& target, std::vector<Kernel> kernels, std::size_t stages);

}  // namespace cardumen::codegen
