#include "compare/probe/probe.hpp"

#include <random>

#include "compare/probe/probe_kernels.hpp"
#include "compare/timing.hpp"
#include "runtime/devices.hpp"
#include "support/error.hpp"
#include "support/messages.hpp"

namespace cardumen::compare {
namespace {

double seconds_each(const std::function<void()>& action) {
  action();
  return time_briefly([&](int times) {
           for (int k = 0; k < times; ++k) action();
         })
      .seconds;
}

std::string times(double ratio) { return fmt::format("{:.{}f} times", ratio, ratio < 10 ? 1 : 0); }

class Prober {
 public:
  Prober(runtime::Device& device, int numbers)
      : device_(device), has_bus_(device.info().has_own_memory), kernels_(device, ir::Type::f32, numbers) {}

  Finding launches() {
    const double awaited = seconds_each([&] { kernels_.launch(ProbeKernels::kProduct, 1); });
    const double queued = kernels_.seconds_for(ProbeKernels::kProduct, 1);
    return {"launch",
            "Launch latency",
            {{"launched and awaited", Unit::seconds, awaited}, {"one of a queue", Unit::seconds, queued}},
            fmt::format("No generation can take less than {} here, however small the population.", duration(queued))};
  }

  Finding copies() {
    Finding finding{"copies", "Copy bandwidth"};
    if (!has_bus_) {
      finding.meaning = "The CPU works in the host's own memory, so nothing is copied.";
      return finding;
    }
    const std::size_t most = sizeof(float) * static_cast<std::size_t>(kernels_.numbers);
    std::vector<std::byte> pageable(most);
    const std::span<std::byte> pinned = kernels_.executable->allocate_pinned(most);
    for (std::size_t size = 4'000; size <= most; size *= 100) {
      for (const auto& [kind, memory] : {std::pair{"pageable", std::span(pageable)}, {"pinned", pinned}}) {
        const std::span<std::byte> bytes = memory.first(size);
        const auto amount = static_cast<double>(size);
        finding.figures.push_back({fmt::format("{} in, {}", byte_size(amount), kind), Unit::bytes_per_second,
                                   amount / seconds_each([&] { kernels_.executable->write(kernels_.x, 0, bytes); })});
        finding.figures.push_back({fmt::format("{} out, {}", byte_size(amount), kind), Unit::bytes_per_second,
                                   amount / seconds_each([&] { kernels_.executable->read(kernels_.x, 0, bytes); })});
      }
    }
    const auto largest = finding.figures.end() - 4;
    finding.meaning = fmt::format(
        "The largest copy in is {} as fast as the smallest, and {} as fast again from pinned memory. Few large copies "
        "beat many small ones, and a search makes neither while it runs.",
        times(largest[0].value / finding.figures[0].value), times(largest[2].value / largest[0].value));
    return finding;
  }

  Finding product() {
    const auto size = static_cast<std::size_t>(kernels_.numbers);
    const std::vector<float> x(size, 2);
    const std::vector<float> y(size, 3);
    std::vector<float> out(size);
    auto with_copies = [&] {
      kernels_.executable->write(kernels_.x, 0, std::as_bytes(std::span(x)));
      kernels_.executable->write(kernels_.y, 0, std::as_bytes(std::span(y)));
      kernels_.launch(ProbeKernels::kProduct, kernels_.numbers);
      kernels_.executable->read(kernels_.out, 0, std::as_writable_bytes(std::span(out)));
    };
    with_copies();
    if (std::count(out.begin(), out.end(), 7.0F) != kernels_.numbers) throw DeviceError("2 * 3 + 1 did not give 7");
    const double alone = kernels_.seconds_for(ProbeKernels::kProduct, kernels_.numbers);
    Finding finding{"product",
                    fmt::format("x*y + 1 over {} numbers", fmt::group_digits(kernels_.numbers)),
                    {{"without copies", Unit::seconds, alone}},
                    fmt::format("So little arithmetic waits for memory, which gives {}/s.",
                                byte_size(3.0 * sizeof(float) * kernels_.numbers / alone))};
    if (!has_bus_) return finding;
    finding.figures.push_back({"with copies", Unit::seconds, seconds_each(with_copies)});
    finding.meaning += fmt::format(" Copying in and out makes it take {} as long, so data must stay on the device.",
                                   times(finding.figures[1].value / alone));
    return finding;
  }

  Finding batching() {
    const int count = std::min(kernels_.numbers, 1000);
    const double singly = seconds_each([&] {
      for (int item = 0; item < count; ++item) kernels_.launch(ProbeKernels::kProduct, 1, 1, item);
    });
    const double together = seconds_each([&] { kernels_.launch(ProbeKernels::kProduct, count); });
    return {
        "batching",
        fmt::format("{} items", fmt::group_digits(count)),
        {{"a launch for each", Unit::seconds, singly}, {"one launch", Unit::seconds, together}},
        fmt::format("A batch is {} as fast, so a whole population is evaluated at once.", times(singly / together))};
  }

  Finding reads() {
    kernels_.set_keys([](std::int64_t k) { return k; });
    const double contiguous = kernels_.seconds_for(ProbeKernels::kGather, kernels_.numbers);
    std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same places on every device
    kernels_.set_keys([&](std::int64_t /*k*/) { return random() % static_cast<unsigned>(kernels_.numbers); });
    const double scattered = kernels_.seconds_for(ProbeKernels::kGather, kernels_.numbers);
    return {
        "reads",
        "Contiguous and scattered reads",
        {{"contiguous", Unit::seconds, contiguous}, {"scattered", Unit::seconds, scattered}},
        fmt::format("Scattered reads take {} as long. An objective that looks up a large table at random pays that.",
                    times(scattered / contiguous))};
  }

  Finding branches() {
    constexpr int kNeighbours = 1024;
    kernels_.set_keys([](std::int64_t k) { return k / kNeighbours; });
    const double uniform = kernels_.seconds_for(ProbeKernels::kBranches, heavy_items());
    kernels_.set_keys([](std::int64_t k) { return k; });
    const double divergent = kernels_.seconds_for(ProbeKernels::kBranches, heavy_items());
    return {"branches",
            "Uniform and divergent branches",
            {{"uniform", Unit::seconds, uniform}, {"divergent", Unit::seconds, divergent}},
            fmt::format("When neighbouring candidates take different sides of an `if`, it takes {} as long.",
                        times(divergent / uniform))};
  }

  Finding arithmetic() {
    const double operations = 2.0 * ProbeKernels::kChains * ProbeKernels::kSteps * heavy_items();
    const double single = operations / kernels_.seconds_for(ProbeKernels::kMultiplyAdds, heavy_items());
    Finding finding{"arithmetic", "Single and double precision", {{"single", Unit::operations_per_second, single}}};
    try {
      const ProbeKernels doubles(device_, ir::Type::f64, heavy_items());
      const double rate = operations / doubles.seconds_for(ProbeKernels::kMultiplyAdds, heavy_items());
      finding.figures.push_back({"double", Unit::operations_per_second, rate});
      finding.meaning =
          fmt::format("Where arithmetic is the limit, single precision is {} as fast.", times(single / rate));
    } catch (const DeviceError& error) {
      finding.meaning = error.what();
    }
    return finding;
  }

 private:
  /// Enough to fill a GPU, and soon done on a CPU.
  [[nodiscard]] int heavy_items() const { return kernels_.numbers / (device_.info().is_cpu ? 200 : 5) + 1; }

  runtime::Device& device_;
  bool has_bus_;
  ProbeKernels kernels_;
};

DeviceProbe probe_one(const std::string& name, int threads, int numbers, const ComparisonMonitor& monitor) {
  monitor.announce(name);
  const auto device = runtime::open_device(name, {.threads = threads, .warn = monitor.warn});
  DeviceProbe found{device->info()};
  Prober prober(*device, numbers);
  for (const auto item : {&Prober::launches, &Prober::copies, &Prober::product, &Prober::batching, &Prober::reads,
                          &Prober::branches, &Prober::arithmetic}) {
    if (monitor.is_interrupted()) throw Interrupted();
    found.findings.push_back((prober.*item)());
  }
  return found;
}

double first_figure(const DeviceProbe& probe, const std::string& name) {
  const auto is_named = [&](const Finding& finding) { return finding.name == name; };
  return std::find_if(probe.findings.begin(), probe.findings.end(), is_named)->figures[0].value;
}

std::string summary_of(const std::vector<DeviceProbe>& probes) {
  const DeviceProbe& first = probes[0];
  const auto gpu = std::find_if(probes.begin() + 1, probes.end(), [](const auto& each) { return !each.device.is_cpu; });
  if (gpu == probes.end()) {
    return fmt::format("{}{} does {} in single precision, and a launch takes {}.",
                       first.device.is_cpu ? "No GPU was measured; " : "", first.device.name,
                       flops(first_figure(first, "arithmetic")), duration(first_figure(first, "launch")));
  }
  return fmt::format("{} has {} the CPU's arithmetic and {} its memory bandwidth, and a launch on it takes {}.",
                     gpu->device.name, times(first_figure(*gpu, "arithmetic") / first_figure(first, "arithmetic")),
                     times(first_figure(first, "product") / first_figure(*gpu, "product")),
                     duration(first_figure(*gpu, "launch")));
}

}  // namespace

int read_numbers_to_probe(const std::string& text) {
  return static_cast<int>(with_context("numbers", [&] { return solver::parse_count(text, 1000, 500'000'000); }));
}

Probe probe(const std::string& device, int threads, int numbers, const ComparisonMonitor& monitor) {
  Probe found;
  try {
    found.devices.push_back(probe_one(device == "auto" ? "cpu" : device, threads, numbers, monitor));
    if (device == "auto") {
      for_each_other_device(found.unavailable_devices,
                            [&](const runtime::DeviceInfo& info, double /*seconds_finding*/) {
                              found.devices.push_back(probe_one(info.name, threads, numbers, monitor));
                            });
    }
    found.summary = summary_of(found.devices);
  } catch (const Interrupted&) {
    found.summary.clear();
  }
  return found;
}

}  // namespace cardumen::compare
