#pragma once

namespace cardumen {

/// Of the code generator's source. Cached kernels are found by their IR, and must not outlive a change in it.
const char* generator_digest();

/// Of all the source. Only the same build is sure to trace a problem alike, and to read the engine's saved state.
const char* source_digest();

}  // namespace cardumen
