#pragma once

#include "algorithms/population/score.hpp"
#include "runtime/device.hpp"

namespace cardumen::population {

/// Why a run has stopped itself.
enum class StopReason : std::uint8_t { none, target, converged };

/// Which generations a stage belongs to. It follows the step, but `before` that of generation 0 and `ahead` of later
/// ones.
enum class When : std::uint8_t { before, ahead, first, later, always, on_request };

/// The launches of a generation, and the stop flag that ends a run on its device: once it is set, later generations do
/// nothing.
class Stages {
 public:
  using Body = std::function<void(Value item)>;

  /// The places in the stop flag's buffer.
  static constexpr int kHalt = 0;
  static constexpr int kLastGeneration = 1;

  explicit Stages(ir::Module& module) : module_(module), stop_flag_(module, "latch", Type::i32, 2) {}

  /// For more stages of a module that has its stop flag.
  Stages(ir::Module& module, const trace::Vector& stop_flag) : module_(module), stop_flag_(stop_flag) {}

  /// Traces a stage, and appends its launch.
  runtime::Launch add(const std::string& name, When when, int count, const Body& body);

  /// Traces a stage whose one item is the whole population.
  runtime::Launch add(const std::string& name, When when, const std::function<void()>& body);

  void append(const runtime::Launch& launch, When when);

  /// Makes this generation the last. Only for a stage of one item.
  void halt_if(Value condition, StopReason reason) const;

  [[nodiscard]] ir::Module& module() const { return module_; }
  [[nodiscard]] const trace::Vector& stop_flag() const { return stop_flag_; }

  runtime::Launches before;
  runtime::Launches ahead;
  runtime::Launches first;
  runtime::Launches later;

 private:
  ir::Module& module_;
  trace::Vector stop_flag_;
};

/// Whole-population work is cut into chunks of this many members.
constexpr int kChunk = 256;

constexpr int chunks_of(int count) { return (count - 1) / kChunk + 1; }
inline Value chunks_of(Value count) { return (count - 1) / kChunk + 1; }

/// A count that may change between generations, and so is traced where it is used.
using Count = std::function<Value()>;

}  // namespace cardumen::population
