#pragma once

#include "runtime/device.hpp"
#include "support/communicator.hpp"

namespace cardumen::runtime {

/// The devices of all the ranks as one. The runs of a module are shared out; or, in a module of one run, the items of
/// each launch that is expensive. Every rank must make the same calls, and gets the same answers.
class DistributedDevice : public Device {
 public:
  DistributedDevice(Device& own, const Communicator& ranks) : Device(own.info()), own_(own), ranks_(ranks) {}

  std::unique_ptr<Executable> load(std::shared_ptr<const ir::Module> module, const Launches& generation) override;

 private:
  Device& own_;
  const Communicator& ranks_;
};

}  // namespace cardumen::runtime
