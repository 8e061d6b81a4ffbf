#include "solve/logbook.hpp"

#include <utility>

namespace cardumen::solve {

Logbook::Logbook(Ledger& ledger, const run::Watch& watch)
    : ledger_(ledger), ranks_(watch.ranks), bookmark_(watch.bookmark), saved_(bookmark_.saved()) {
  if (saved_.empty()) return;
  const Snapshot snapshot(saved_, true);
  snapshot.keep("finished", finished_);
  snapshot.keep("has_unfinished", has_unfinished_);
  ledger.is_replaying = finished_ > 0 || has_unfinished_;
}

void Logbook::keep_ledger(const Snapshot& snapshot) {
  ledger_.keep(snapshot.part("ledger"));
  ledger_.keep_trail(snapshot);
}

std::vector<Find> Logbook::member(const std::function<std::vector<Find>()>& work) {
  const bool is_known = members_ < finished_;
  const bool is_idle = ledger_.stop().has_value();
  std::vector<Find> finds = is_known ? std::vector<Find>{} : work();
  if (!bookmark_ || is_idle) return finds;
  if (!is_known) std::erase_if(saved_, [](const auto& field) { return field.first.starts_with("unfinished/"); });
  const Snapshot entry(saved_, is_known, fmt::format("members/{}/", members_++));
  ledger_.keep_finds(entry, finds);
  keep_ledger(entry);
  finished_ = std::max(finished_, members_);
  ledger_.is_replaying = members_ < finished_ || has_unfinished_;
  return finds;
}

std::optional<Snapshot> Logbook::unfinished() {
  if (!std::exchange(has_unfinished_, false)) return std::nullopt;
  const Snapshot snapshot(saved_, true, "unfinished/");
  keep_ledger(snapshot);
  ledger_.is_replaying = false;
  return snapshot;
}

bool Logbook::pause(bool must_stop, const Keep& keep) {
  auto save_all = [&](Snapshot::Fields& fields) { save(fields, keep); };
  must_stop ? bookmark_.close(save_all) : bookmark_.pause(save_all, ranks_);
  return must_stop;
}

void Logbook::close() {
  bookmark_.close([&](Snapshot::Fields& fields) { save(fields, nullptr); });
}

void Logbook::save(Snapshot::Fields& fields, const Keep& keep_unfinished) {
  fields = saved_;
  const Snapshot snapshot(fields, false);
  bool has_one = keep_unfinished != nullptr;
  snapshot.keep("finished", finished_);
  snapshot.keep("has_unfinished", has_one);
  if (!has_one) return;
  keep_ledger(snapshot.part("unfinished"));
  keep_unfinished(snapshot.part("unfinished"));
}

}  // namespace cardumen::solve
