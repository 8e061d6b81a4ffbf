#include "solver/run/monitor.hpp"

namespace cardumen::solver {

std::optional<Stop> Monitor::own_reason_to_stop() const {
  if (is_interrupted()) return Stop::interrupted;
  if (seconds && clock.seconds() >= *seconds) return Stop::seconds;
  return std::nullopt;
}

std::optional<Stop> Monitor::reason_to_stop() const {
  const std::optional<Stop> own = own_reason_to_stop();
  const double agreed = greatest(own ? static_cast<double>(*own) : -1);
  return agreed < 0 ? std::nullopt : std::optional(static_cast<Stop>(static_cast<int>(agreed)));
}

void Monitor::report(const std::function<Progress()>& progress) const {
  if (!show_progress || greatest((clock.seconds() - last_report) / seconds_per_progress) < 1) return;
  show_progress(progress());
  last_report = clock.seconds();
}

}  // namespace cardumen::solver
