#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/shared_library.hpp"

namespace cardumen::runtime::cuda {

/// NVIDIA's run-time compiler, for one kind of GPU. It needs none.
class Nvrtc {
 public:
  /// For a compute capability such as 90, and a driver's CUDA version such as 12040. CARDUMEN_NVRTC names the library.
  /// Otherwise this takes the newest that suits both. Throws DeviceError, with what to install, if there is none.
  Nvrtc(int architecture, int driver_version);

  /// "13.0".
  [[nodiscard]] std::string version() const;

  /// For a GPU that is newer than the library, the driver compiles PTX.
  [[nodiscard]] bool needs_ptx() const { return architecture_ != gpus_architecture_; }

  /// They keep arithmetic exact.
  [[nodiscard]] std::vector<std::string> options() const;

  /// What the driver loads: a cubin, or PTX.
  [[nodiscard]] std::string compile(const std::string& source) const;

  struct Listing {
    std::string ptx;
    std::string resources;  // what `ptxas -v` says
  };
  [[nodiscard]] Listing inspect(const std::string& source) const;

 private:
  /// Calls a function of the library, and throws if it fails.
  template <class... Arguments>
  void call(const char* symbol, Arguments... arguments) const;

  /// Nothing if the library suits, and otherwise why not.
  std::optional<std::string> choose_architecture(int driver_version);

  /// One text for each of "CUBIN", "PTX" and "ProgramLog" that is wanted.
  [[nodiscard]] std::vector<std::string> build(const std::string& source, const std::vector<std::string>& options,
                                               const std::vector<std::string>& wanted) const;

  std::optional<SharedLibrary> library_;
  int gpus_architecture_;
  int architecture_ = 0;
};

}  // namespace cardumen::runtime::cuda
