#include "device/opencl/opencl_device.hpp"

#include <algorithm>

#include "device/opencl/opencl_executable.hpp"
#include "support/error.hpp"
#include "support/words.hpp"

namespace cardumen::device {
namespace {

using opencl::check;
using opencl::cl;

/// For the properties that are 64 bits wide: sizes and sets of flags. One that a device lacks reads as 0.
cl_ulong property(cl_device_id device, cl_device_info which) {
  cl_ulong value = 0;
  cl().clGetDeviceInfo(device, which, sizeof value, &value, nullptr);
  return value;
}

bool is_cpu(cl_device_id device) { return (property(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0; }

bool has_doubles(cl_device_id device) { return property(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0; }

bool has_single(cl_device_id device, cl_device_fp_config feature) {
  return (property(device, CL_DEVICE_SINGLE_FP_CONFIG) & feature) != 0;
}

/// Why single precision may give other bits here, or nothing.
std::string inexactness(cl_device_id device) {
  if (!has_single(device, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)) return "rounds division loosely";
  return has_single(device, CL_FP_DENORM) ? "" : "flushes subnormal numbers to zero";
}

std::vector<cl_device_id> all_devices() {
  cl_uint count = 0;
  if (cl().clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) {
    throw DeviceError("no OpenCL driver is installed");
  }
  std::vector<cl_platform_id> platforms(count);
  check(cl().clGetPlatformIDs(count, platforms.data(), nullptr), "listing the platforms");
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (cl().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    devices.resize(devices.size() + count);
    check(cl().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &devices[devices.size() - count], nullptr),
          "listing the devices");
  }
  if (devices.empty()) throw DeviceError("the OpenCL drivers find no device");
  std::stable_partition(devices.begin(), devices.end(), [](cl_device_id device) { return !is_cpu(device); });
  return devices;
}

DeviceInfo describe(cl_device_id device, int number) {
  std::string text = fmt::format("{}, {}", opencl::text_of(cl().clGetDeviceInfo, device, cl_uint{CL_DEVICE_NAME}),
                                 byte_size(static_cast<double>(property(device, CL_DEVICE_GLOBAL_MEM_SIZE))));
  if (is_cpu(device)) text += ", this is the CPU";
  if (!has_doubles(device)) text += ", no double precision";
  if (!inexactness(device).empty()) text += ", single precision " + inexactness(device);

  constexpr cl_device_info kDeviceUuid = 0x106A;  // of cl_khr_device_uuid
  Uuid uuid{};
  const std::string extensions = opencl::text_of(cl().clGetDeviceInfo, device, cl_uint{CL_DEVICE_EXTENSIONS});
  const bool has_uuid = extensions.find("cl_khr_device_uuid") != std::string::npos &&
                        cl().clGetDeviceInfo(device, kDeviceUuid, uuid.size(), uuid.data(), nullptr) == CL_SUCCESS;
  return {fmt::format("opencl:{}", number), text, is_cpu(device), true, has_uuid ? std::optional(uuid) : std::nullopt};
}

bool uses(const ir::Module& module, ir::Type type) {
  return std::any_of(module.buffers.begin(), module.buffers.end(),
                     [&](const ir::Buffer& buffer) { return buffer.type == type; });
}

class OpenClDevice : public Hardware {
 public:
  OpenClDevice(cl_device_id device, int number, DeviceOptions options)
      : Hardware(describe(device, number), options), device_(device), options_(std::move(options)) {}

 private:
  std::unique_ptr<Executable> build(std::shared_ptr<const ir::Module> module) override {
    if (uses(*module, ir::Type::f64) && !has_doubles(device_)) {
      throw DeviceError("{} has no double precision, which this run needs", info().name);
    }
    if (uses(*module, ir::Type::f32) && !inexactness(device_).empty()) {
      options_.warn(fmt::format("{} {} in single precision, so its bits may differ from other devices'", info().name,
                                inexactness(device_)));
    }
    codegen::Target target = codegen::opencl_target();
    // A CPU has no groups of threads: its driver imitates them with loops, slowly, and compiles their barriers more
    // slowly still.
    const bool prefers_lanes = info().is_cpu && options_.schedule == codegen::Schedule::automatic;
    target.schedule = prefers_lanes ? codegen::Schedule::lane : options_.schedule;
    codegen::Source source = codegen::generate(*module, target);
    std::string flags = "-cl-std=CL1.2 -w";
    if (has_single(device_, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)) flags += " -cl-fp32-correctly-rounded-divide-sqrt";
    return std::make_unique<opencl::OpenClExecutable>(std::move(module), device_, std::move(source), flags);
  }

  /// OpenCL tells only the total.
  std::uint64_t free_bytes() override { return property(device_, CL_DEVICE_GLOBAL_MEM_SIZE); }

  cl_device_id device_;
  DeviceOptions options_;
};

}  // namespace

std::vector<DeviceInfo> list_opencl() {
  std::vector<DeviceInfo> devices;
  for (cl_device_id device : all_devices()) devices.push_back(describe(device, static_cast<int>(devices.size())));
  return devices;
}

std::unique_ptr<Device> open_opencl(int number, const DeviceOptions& options) {
  return std::make_unique<OpenClDevice>(all_devices().at(static_cast<std::size_t>(number)), number, options);
}

}  // namespace cardumen::device
