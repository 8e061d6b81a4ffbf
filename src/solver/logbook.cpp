#include "solver/logbook.hpp"

#include <utility>

namespace cardumen::solver {

Logbook::Logbook(SearchState& state, const Monitor& monitor)
    : state_(state), ranks_(monitor.ranks), section_(monitor.section), saved_(section_.saved()) {
  if (saved_.empty()) return;
  const Serializer serializer(saved_, true);
  serializer.serialize("finished", finished_);
  serializer.serialize("has_unfinished", has_unfinished_);
  state.is_replaying = finished_ > 0 || has_unfinished_;
}

void Logbook::keep_state(const Serializer& serializer) {
  state_.serialize(serializer.part("ledger"));
  state_.keep_trail(serializer);
}

std::vector<Individual> Logbook::member(const std::function<std::vector<Individual>()>& work) {
  const bool is_known = members_ < finished_;
  const bool is_idle = state_.stop().has_value();
  std::vector<Individual> finds = is_known ? std::vector<Individual>{} : work();
  if (!section_ || is_idle) return finds;
  if (!is_known) std::erase_if(saved_, [](const auto& field) { return field.first.starts_with("unfinished/"); });
  const Serializer entry(saved_, is_known, fmt::format("members/{}/", members_++));
  state_.keep_finds(entry, finds);
  keep_state(entry);
  finished_ = std::max(finished_, members_);
  state_.is_replaying = members_ < finished_ || has_unfinished_;
  return finds;
}

std::optional<Serializer> Logbook::unfinished() {
  if (!std::exchange(has_unfinished_, false)) return std::nullopt;
  const Serializer serializer(saved_, true, "unfinished/");
  keep_state(serializer);
  state_.is_replaying = false;
  return serializer;
}

bool Logbook::pause(bool must_stop, const Keep& serialize) {
  auto save_all = [&](Serializer::Fields& fields) { save(fields, serialize); };
  must_stop ? section_.close(save_all) : section_.pause(save_all, ranks_);
  return must_stop;
}

void Logbook::close() {
  section_.close([&](Serializer::Fields& fields) { save(fields, nullptr); });
}

void Logbook::save(Serializer::Fields& fields, const Keep& keep_unfinished) {
  fields = saved_;
  const Serializer serializer(fields, false);
  bool has_one = keep_unfinished != nullptr;
  serializer.serialize("finished", finished_);
  serializer.serialize("has_unfinished", has_one);
  if (!has_one) return;
  keep_state(serializer.part("unfinished"));
  keep_unfinished(serializer.part("unfinished"));
}

}  // namespace cardumen::solver
