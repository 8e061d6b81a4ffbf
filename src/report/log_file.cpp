#include "report/log_file.hpp"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <utility>

#include "support/messages.hpp"

namespace cardumen::report {

void LogFile::add(std::string_view lines) {
  constexpr double kSecondsBetweenFlushes = 0.2;
  constexpr std::size_t kMostPending = 1U << 20U;
  const std::lock_guard lock(mutex_);
  if (!std::exchange(has_begun_, true)) {
    std::error_code absent;
    if (appends_ && std::filesystem::file_size(path_, absent) > 0 && !absent) pending_.clear();
    file_.open(path_, appends_ ? std::ios::app : std::ios::trunc);
  }
  pending_ += lines;
  if (since_flush_.seconds() > kSecondsBetweenFlushes || pending_.size() > kMostPending) flush();
}

void LogFile::flush() {
  if (!(file_ << pending_ << std::flush) && failure_.empty()) {
    failure_ = fmt::format("cannot write {}: {}", printable(path_, kLongestPath), std::strerror(errno));
  }
  pending_.clear();
  since_flush_ = {};
}

std::vector<std::string> LogFile::finish() {
  if (has_begun_) flush();
  return failure_.empty() ? std::vector<std::string>{} : std::vector{failure_};
}

}  // namespace cardumen::report
