#include "measure/stand.hpp"

#include "device/devices.hpp"
#include "ir/passes.hpp"
#include "measure/timing.hpp"

namespace cardumen::measure {
namespace {

/// Enough that no size runs out of generations while it is timed.
constexpr int kEndlessGenerations = 100'000'000;

/// More than any cache holds.
constexpr int kLargestStreamShift = 28;
constexpr int kSmallestStreamShift = 16;

/// What a generation must move at least: the rows of state that each trial reads or writes, and the constants once.
double traffic_of(const run::Blueprint& blueprint) {
  const ir::Module& module = *blueprint.module;
  const ir::Program& step = module.stages[static_cast<std::size_t>(blueprint.step.stage)];
  std::set<std::pair<std::uint64_t, ir::Id>> places;
  double bytes = 0;
  step.walk(step.root, [&](ir::Id id) {
    const ir::Node& node = step[id];
    if (!ir::names_buffer(node.op)) return;
    const ir::Buffer& buffer = module.buffers[node.literal];
    if (buffer.space == ir::Space::state &&
        places.emplace(node.literal, node.args[buffer.columns > 0 ? 0 : 1]).second) {
      bytes += std::max(buffer.columns, 1) * static_cast<double>(ir::size_of(buffer.type));
    }
  });
  return bytes * blueprint.step.count * module.runs + module.bytes_in(ir::Space::constant);
}

/// Makes every later launch return at once.
void set_latches(const run::Blueprint& blueprint, device::Executable& executable) {
  std::vector<std::int32_t> latches(blueprint.module->buffers[blueprint.buffers.latch].size);
  for (std::size_t k = population::Stages::kHalt; k < latches.size(); k += 2) {
    latches[k] = static_cast<int>(population::Halt::converged);
  }
  executable.write(blueprint.buffers.latch, 0, std::as_bytes(std::span(latches)));
}

}  // namespace

Stand::Stand(const std::string& name, const device::DeviceOptions& options, double seconds_finding)
    : seconds_finding(seconds_finding),
      device_(device::open_device(name, options)),
      seconds_opening_(seconds_finding + opening_.seconds()) {}

void Stand::warm_up(const problem::Problem& problem, run::Options options) {
  options.generations = 1;
  const run::Blueprint blueprint(problem, options);
  const auto executable = blueprint.load_on(*device_);
  executable->finish_compiling();
  run::Run run(blueprint, *executable);
  run.complete({});
  run.merit(0);
}

Sample Stand::sample(const problem::Problem& problem, const run::Options& options) {
  run::Options endless = options;
  endless.generations = kEndlessGenerations;
  const Stopwatch setting_up;
  const run::Blueprint blueprint(problem, endless);
  const auto executable = blueprint.load_on(*device_);
  run::Run run(blueprint, *executable);
  auto advance = [&](int generations) {
    run.advance(generations);
    executable->wait();
  };
  advance(1);
  const double opening = setting_up.seconds();
  const Timing timing = time_briefly(advance);
  const Stopwatch reading;
  if (info().has_own_memory) run.fingerprint();

  const auto generations = static_cast<double>(options.generations.value());
  const double trials = 1.0 * blueprint.step.count * run.runs();
  Sample sample{*options.population,
                {.mode = info().kind(),
                 .device = info(),
                 .seconds_setup = seconds_opening_ + std::max(opening - timing.seconds, 0.0),
                 .seconds_compute = timing.seconds * (generations + 1),
                 .seconds_transfer = info().has_own_memory ? reading.seconds() : 0,
                 .seconds_per_generation = timing.seconds,
                 .evaluations_per_second = trials / timing.seconds,
                 .spread = timing.spread,
                 .repeats = timing.laps,
                 .share_timed = std::min(timing.repetitions / (generations + 1), 1.0),
                 .is_interpreted = executable->is_interpreted(),
                 .evaluations = trials * (generations + 1)}};

  set_latches(blueprint, *executable);
  auto launch = [&](int times) {
    executable->advance({blueprint.later, 1, times, times, false});
    executable->wait();
  };
  const double launches = std::min(time_briefly(launch, 0.001).seconds, timing.seconds);
  const ir::Module& module = *blueprint.module;
  const double bandwidth = bytes_per_second(module.bytes_in(ir::Space::state) + module.bytes_in(ir::Space::constant));
  const double memory = std::min(traffic_of(blueprint) / bandwidth, timing.seconds - launches);
  const double copies = sample.row.seconds_transfer / (generations + 1);
  sample.shares = {launches, copies, memory, timing.seconds - launches - memory};
  for (double& share : sample.shares) share /= timing.seconds + copies;
  return sample;
}

/// Of a plain pass over as much memory, less what its launch takes.
double Stand::bytes_per_second(double working_bytes) {
  const int shift = std::clamp(std::ilogb(working_bytes), kSmallestStreamShift, kLargestStreamShift);
  if (bandwidths_.contains(shift)) return bandwidths_[shift];
  const int count = (1 << shift) / (2 * static_cast<int>(sizeof(float)));
  ir::Module module;
  const trace::Vector from(module, "from", ir::Type::f32, count);
  const trace::Vector to(module, "to", ir::Type::f32, count);
  trace::add_stage(module, "stream", [&](trace::Value item) { to.put(item, from[item] + 1); });
  const auto executable = device_->load(std::make_shared<ir::Module>(ir::simplify(std::move(module))), {});
  executable->finish_compiling();
  auto seconds_for = [&](int items) {
    auto pass = [&](int times) {
      executable->run({{.stage = 0, .count = items}}, 0, times);
      executable->wait();
    };
    pass(1);
    return time_briefly(pass, 0.002).seconds;
  };
  const double whole = seconds_for(count);
  return bandwidths_[shift] = (1 << shift) / std::max(whole - seconds_for(1), whole / 10);
}

std::vector<Stand> open_stands(const device::DeviceOptions& options, std::vector<Absence>& absences) {
  std::vector<Stand> stands;
  stands.emplace_back("cpu", options, 0);
  for_each_other_device(absences, [&](const device::DeviceInfo& info, double seconds_finding) {
    stands.emplace_back(info.name, options, seconds_finding);
  });
  return stands;
}

}  // namespace cardumen::measure
