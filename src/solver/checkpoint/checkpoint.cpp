#include "solver/checkpoint/checkpoint.hpp"

#include <fstream>
#include <utility>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/messages.hpp"

namespace cardumen::solver {
namespace {

constexpr std::string_view kSignature = "cardumen checkpoint ";
constexpr double kUsualSecondsBetween = 60;

/// Only the start of a file that is something else is read, however long it is.
std::string contents_of(const std::filesystem::path& path) {
  std::error_code unknown;
  if (!std::filesystem::exists(path, unknown)) return "";
  std::string start(kSignature.size(), '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == kSignature ? read_bytes(path).value_or(start) : start;
}

}  // namespace

Checkpoint::Checkpoint(std::filesystem::path path, std::optional<double> seconds_between, const Communicator* ranks,
                       Warn warn)
    : path_(std::move(path)),
      seconds_between_(seconds_between),
      writes_(ranks == nullptr || ranks->place.rank == 0),
      warn_(std::move(warn)) {
  if (writes_) {
    check_replaceable(path_);
    lock_.emplace(path_);
  }
  std::string bytes = writes_ ? contents_of(path_) : "";
  if (ranks != nullptr) {
    bytes.resize(static_cast<std::size_t>(ranks->greatest(static_cast<double>(bytes.size()))));
    ranks->broadcast(std::as_writable_bytes(std::span(bytes)), 0);
  }
  if (!bytes.empty()) with_context(printable(path_.string(), kLongestPath), [&] { read(bytes); });
}

void Checkpoint::read(std::string_view bytes) {
  if (!bytes.starts_with(kSignature)) throw InputError("this is not a checkpoint; name another file, or remove it");
  const std::string_view line = bytes.substr(0, bytes.find('\n'));
  const std::string_view body = bytes.substr(std::min(line.size() + 1, bytes.size()));
  const int format = std::atoi(std::string(line.substr(kSignature.size(), 9)).c_str());
  if (format > kFormat) throw InputError("a later release of Cardumen wrote this checkpoint, in format {}", format);
  if (line != fmt::format("{}{} {}", kSignature, format, Hash().add(body).digest())) {
    throw InputError("this checkpoint is cut short or damaged; restore it, or remove it to start again");
  }
  if (format == 1) {
    format_1_body = body;
  } else {
    contents_ = Serializer::from_cbor(body).saver();
  }
}

void Checkpoint::access(const Serialize& action) {
  const std::lock_guard lock(mutex_);
  action(contents_);
}

void Checkpoint::write() {
  const std::lock_guard lock(mutex_);
  if (!writes_) return;
  save_shared(contents_);
  const std::string body = contents_.to_cbor();
  try {
    replace_file(path_, {fmt::format("{}{} {}\n", kSignature, kFormat, Hash().add(body).digest()), body});
    has_failed_ = false;
  } catch (const FileError& error) {
    if (!std::exchange(has_failed_, true)) {
      warn_(fmt::format("{}; the last good checkpoint, if any, stays", error.what()));
    }
  }
  since_writing_ = {};
}

void Checkpoint::write_if_due() {
  const std::lock_guard lock(mutex_);
  if (since_writing_.seconds() >= seconds_between(0)) write();
}

double Checkpoint::seconds_between(double seconds_saving) const {
  return seconds_between_.value_or(std::max(kUsualSecondsBetween, 100 * seconds_saving));
}

bool CheckpointSection::has_state() const {
  bool found = false;
  if (file_ != nullptr) file_->access([&](const Serializer& all) { found = all.part("engine").has(name_); });
  return found;
}

void CheckpointSection::load_state(const Serialize& state) const {
  file_->access([&](const Serializer& all) { state(all.loader().part("engine").part(name_)); });
}

std::optional<RunRecord> CheckpointSection::saved_record() const {
  std::optional<RunRecord> record;
  if (file_ == nullptr) return record;
  file_->access([&](const Serializer& all) {
    const std::string number = std::to_string(first_run_);
    if (all.part("runs").has(number)) record.emplace().serialize(all.loader().part("runs").part(number));
  });
  return record;
}

void CheckpointSection::save(const Search& search) const {
  file_->access([&](const Serializer& all) {
    if (!is_frozen_) {
      all.part("engine").erase(name_);
      search.state(all.part("engine").part(name_));
    }
    for (int run = 0; run < search.runs; ++run) {
      search.record(run).serialize(all.part("runs").part(std::to_string(first_run_ + run)));
    }
  });
}

void CheckpointSection::pause(const Search& search, const Communicator* ranks) {
  if (file_ == nullptr || is_frozen_) return;
  const double overdue = since_saving_.seconds() - file_->seconds_between(seconds_saving_);
  if ((ranks == nullptr ? overdue : ranks->greatest(overdue)) < 0) return;
  const Stopwatch saving;
  save(search);
  file_->write();
  seconds_saving_ = saving.seconds();
  since_saving_ = {};
}

void CheckpointSection::freeze(const Search& search) {
  if (file_ == nullptr) return;
  save({search.state, nullptr, 0});
  is_frozen_ = true;
}

void CheckpointSection::amend(const Serialize& addition) const {
  if (is_frozen_) file_->access([&](const Serializer& all) { addition(all.part("engine").part(name_)); });
}

void CheckpointSection::close(const Search& search) {
  if (file_ == nullptr) return;
  save(search);
  file_->write_if_due();
}

std::string CheckpointSection::exported() const {
  const Serializer own;
  file_->access([&](const Serializer& all) {
    if (!has_state()) return;
    own.put("state", all.part("engine").part(name_));
    own.put("record", all.part("runs").part(std::to_string(first_run_)));
  });
  return own.to_cbor();
}

void CheckpointSection::import(std::string_view bytes) const {
  const Serializer own = Serializer::from_cbor(bytes);
  file_->access([&](const Serializer& all) {
    all.part("engine").put(name_, own.part("state"));
    all.part("runs").put(std::to_string(first_run_), own.part("record"));
  });
}

}  // namespace cardumen::solver
