#include "solver/run/checkpoint.hpp"

#include <fstream>
#include <utility>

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
    claim_.emplace(path_);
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
  if (const int format = std::atoi(std::string(line.substr(kSignature.size(), 9)).c_str()); format > kFormat) {
    throw InputError("a later release of Cardumen wrote this checkpoint, in format {}", format);
  }
  if (line != fmt::format("{}{} {}", kSignature, kFormat, Hash().add(body).digest())) {
    throw InputError("this checkpoint is cut short or damaged; restore it, or remove it to start again");
  }
  fields_ = decoded(body);
  double seconds = 0;
  Serializer(fields_, true).serialize("seconds", seconds);
  clock = Stopwatch(seconds);
}

std::string Checkpoint::encoded(const Fields& fields) {
  std::size_t total = 0;
  for (const auto& [name, value] : fields) total += 2 * sizeof(std::uint64_t) + name.size() + value.size();
  std::string bytes;
  bytes.reserve(total);
  for (const auto& [name, value] : fields) {
    for (const std::string* text : {&name, &value}) {
      const std::uint64_t size = text->size();
      bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(*text);
    }
  }
  return bytes;
}

Checkpoint::Fields Checkpoint::decoded(std::string_view bytes) {
  auto next_text = [&] {
    std::uint64_t size = 0;
    if (bytes.copy(reinterpret_cast<char*>(&size), sizeof size) < sizeof size || size > bytes.size() - sizeof size) {
      throw InputError("this checkpoint's fields are damaged");
    }
    const std::string_view text = bytes.substr(sizeof size, size);
    bytes.remove_prefix(sizeof size + size);
    return std::string(text);
  };
  Fields fields;
  while (!bytes.empty()) {
    std::string name = next_text();
    fields[std::move(name)] = next_text();
  }
  return fields;
}

Checkpoint::Fields Checkpoint::part(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  Fields own;
  const std::string prefix = name + "/";
  for (auto field = fields_.lower_bound(prefix); field != fields_.end() && field->first.starts_with(prefix); ++field) {
    own.emplace_hint(own.end(), field->first.substr(prefix.size()), field->second);
  }
  return own;
}

void Checkpoint::put(const std::string& name, Fields fields) {
  const std::lock_guard lock(mutex_);
  const std::string prefix = name + "/";
  auto place = fields_.lower_bound(prefix);
  while (place != fields_.end() && place->first.starts_with(prefix)) place = fields_.erase(place);
  while (!fields.empty()) {
    auto field = fields.extract(fields.begin());
    field.key().insert(0, prefix);
    fields_.insert(place, std::move(field));
  }
}

void Checkpoint::write() {
  const std::lock_guard lock(mutex_);
  if (!writes_) return;
  double seconds = clock.seconds();
  Serializer(fields_, false).serialize("seconds", seconds);
  const std::string body = encoded(fields_);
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

void CheckpointSection::pause(const Save& save, const Communicator* ranks) {
  if (file_ == nullptr) return;
  const double overdue = since_saving_.seconds() - file_->seconds_between(seconds_saving_);
  if ((ranks == nullptr ? overdue : ranks->greatest(overdue)) < 0) return;
  const Stopwatch saving;
  Checkpoint::Fields fields;
  save(fields);
  file_->put(part_, std::move(fields));
  file_->write();
  seconds_saving_ = saving.seconds();
  since_saving_ = {};
}

void CheckpointSection::close(const Save& save) {
  Checkpoint* file = std::exchange(file_, nullptr);
  if (file == nullptr) return;
  Checkpoint::Fields fields;
  save(fields);
  file->put(part_, std::move(fields));
  file->write_if_due();
}

}  // namespace cardumen::solver
