#pragma once

#include "codegen/target.hpp"
#include "ir/module.hpp"

namespace cardumen::codegen {

/// How to launch the code of one stage.
struct Kernel {
  std::string name;
  int lanes = 1;                        // threads to an item, or items to a vector
  int block = 1;                        // threads to a block
  std::vector<ir::BufferId> buffers{};  // in the order of its parameters
  std::uint64_t scratch_bytes = 0;      // for each CPU thread, or for each item of a GPU launch
};

struct Source {
  std::string text;
  std::vector<Kernel> kernels;  // one for each stage
};

/// Source code for a simplified module.
Source generate(const ir::Module& module, const Target& target);

/// A digest of all that this source depends on. It costs far less than the source.
std::string recipe_of(const ir::Module& module, const Target& target);

/// The names of the kernels in it.
std::vector<std::string> kernel_names(const ir::Module& module);

}  // namespace cardumen::codegen
