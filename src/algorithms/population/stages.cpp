#include "algorithms/population/stages.hpp"

namespace cardumen::population {

runtime::Launch Stages::add(const std::string& name, When when, int count, const Body& body) {
  const int stage = trace::add_stage(
      module_, name,
      [&](Value item) {
        const Value is_running = (stop_flag_[kHalt] == 0) | (trace::generation() <= stop_flag_[kLastGeneration]);
        trace::when(is_running.named("is_running"), [&] { body(item); });
      },
      count);
  append({stage, count}, when);
  return {stage, count};
}

runtime::Launch Stages::add(const std::string& name, When when, const std::function<void()>& body) {
  return add(name, when, 1, [&](Value /*item*/) { body(); });
}

void Stages::append(const runtime::Launch& launch, When when) {
  if (when == When::before) before.push_back(launch);
  if (when == When::ahead) ahead.push_back(launch);
  if (when == When::first || when == When::always) first.push_back(launch);
  if (when == When::later || when == When::always) later.push_back(launch);
}

void Stages::halt_if(Value condition, StopReason reason) const {
  trace::when(condition & (stop_flag_[kHalt] == 0), [&] {
    stop_flag_.put(kHalt, Index(static_cast<int>(reason)));
    stop_flag_.put(kLastGeneration, trace::generation());
  });
}

}  // namespace cardumen::population
