#include "device/cuda/cuda_device.hpp"

#include "device/cuda/cuda_executable.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/kernel_cache.hpp"
#include "support/error.hpp"
#include "support/words.hpp"

namespace cardumen::device {
namespace {

using cuda::driver;

struct Gpu {
  explicit Gpu(int number) {
    driver().device(&handle, number);
    int minor = 0;
    driver().device_attribute(&architecture, cuda::kComputeCapabilityMajor, handle);
    driver().device_attribute(&minor, cuda::kComputeCapabilityMinor, handle);
    architecture = 10 * architecture + minor;

    std::array<char, 256> name{};
    driver().device_name(name.data(), static_cast<int>(name.size()), handle);
    std::size_t bytes = 0;
    driver().device_memory(&bytes, handle);
    cuda::Uuid uuid{};
    driver().device_uuid(&uuid, handle);
    info = {
        .name = fmt::format("cuda:{}", number),
        .description = fmt::format("{}, {}, sm_{}", name.data(), byte_size(static_cast<double>(bytes)), architecture),
        .is_cpu = false,
        .has_own_memory = true,
        .uuid = uuid};
  }

  /// NVRTC 13 has dropped the GPUs before sm_75.
  [[nodiscard]] cuda::Nvrtc compiler() const {
    int version = 0;
    driver().version(&version);
    return cuda::Nvrtc(architecture >= 75 ? version / 1000 : 12);
  }

  int handle = 0;
  int architecture = 0;
  DeviceInfo info;
};

class CudaDevice : public Hardware {
 public:
  CudaDevice(const Gpu& gpu, const DeviceOptions& options)
      : Hardware(gpu.info, options),
        architecture_(gpu.architecture),
        schedule_(options.schedule),
        compiler_(gpu.compiler()),
        context_(std::make_shared<cuda::PrimaryContext>(gpu.handle)) {}

 private:
  std::unique_ptr<Executable> build(std::shared_ptr<const ir::Module> module) override {
    codegen::Target target = codegen::cuda_target();
    target.schedule = schedule_;
    codegen::Source source = codegen::generate(*module, target);
    const std::vector<std::string> options = cuda::Nvrtc::options(architecture_);
    const CacheEntry cache({source.text, compiler_.version(), fmt::to_string(fmt::join(options, " "))});
    std::optional<std::string> cubin = cache.read();
    const bool cached = cubin.has_value();
    if (!cached) {
      cubin = compiler_.compile_cubin(source.text, options);
      cache.write(*cubin);
    }
    return std::make_unique<cuda::CudaExecutable>(std::move(module), context_, std::move(source), *cubin, cached);
  }

  std::uint64_t free_bytes() override {
    const cuda::PrimaryContext::Use use(*context_);
    std::size_t free = 0;
    std::size_t total = 0;
    driver().memory_info(&free, &total);
    return free;
  }

  int architecture_;
  codegen::Schedule schedule_;
  cuda::Nvrtc compiler_;
  std::shared_ptr<cuda::PrimaryContext> context_;
};

}  // namespace

std::vector<DeviceInfo> list_cuda() {
  driver().init(0U);
  int count = 0;
  driver().device_count(&count);
  if (count == 0) throw DeviceError("the driver finds no GPU");
  std::vector<DeviceInfo> devices;
  for (int number = 0; number < count; ++number) {
    const Gpu gpu(number);
    devices.push_back(gpu.info);
    devices.back().description += ", NVRTC " + gpu.compiler().version();
  }
  return devices;
}

std::unique_ptr<Device> open_cuda(int number, const DeviceOptions& options) {
  driver().init(0U);
  return std::make_unique<CudaDevice>(Gpu(number), options);
}

}  // namespace cardumen::device
