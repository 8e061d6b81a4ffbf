#pragma once

#include "runtime/device.hpp"

namespace cardumen::compare {

/// The probe's kernels on a device, over four arrays of as many numbers.
class ProbeKernels {
 public:
  /// Steps of each chain, and chains, in an item of `kMultiplyAdds`.
  static constexpr int kSteps = 256;
  static constexpr int kChains = 8;

  enum Stage : std::uint8_t {
    kMultiplyAdds,
    kProduct,   // out = x * y + 1
    kGather,    // out = x[keys]
    kBranches,  // one of two long sums, as the key is odd or even
  };

  ProbeKernels(runtime::Device& device, ir::Type real, int numbers);

  /// And waits.
  void launch(Stage stage, int count, int times = 1, int first = 0) const;

  [[nodiscard]] double seconds_for(Stage stage, int count) const;

  void set_keys(const std::function<std::int32_t(std::int64_t)>& key_at) const;

  int numbers;
  ir::BufferId x = 0;
  ir::BufferId y = 0;
  ir::BufferId out = 0;
  std::unique_ptr<runtime::Executable> executable;

 private:
  ir::BufferId keys_ = 0;
};

}  // namespace cardumen::compare
