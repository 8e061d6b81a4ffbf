#include "device/automatic/policy.hpp"

#include <algorithm>

namespace cardumen::device {
namespace {

/// A GPU's driver, context and kernels are taken to need at least this long.
constexpr double kLeastSetup = 0.4;

/// About what machine code gains on the interpreter.
constexpr double kGainOfCompiling = 10;

/// Paces closer than this are the same.
constexpr double kNoiseBand = 1.1;

}  // namespace

double Outlook::lasting_pace() const { return awaits_compiler ? cpu_pace / kGainOfCompiling : cpu_pace; }

double Outlook::seconds_left() const {
  const double most = std::min(items_left * lasting_pace(), seconds_allowed - seconds_so_far);
  return may_end_sooner ? std::min(most, seconds_so_far) : most;
}

bool Policy::prepares(const Outlook& outlook) const { return outlook.seconds_left() > kLeastSetup; }

bool Policy::moves(const Outlook& outlook, const Audition& gpu) const {
  const double on_gpu = outlook.seconds_left() * gpu.pace / outlook.lasting_pace() + 2 * gpu.seconds_copying;
  return on_gpu * kNoiseBand < outlook.seconds_left();
}

bool Policy::returns(const Outlook& outlook, double gpu_pace) const {
  return gpu_pace > kNoiseBand * outlook.lasting_pace();
}

}  // namespace cardumen::device
