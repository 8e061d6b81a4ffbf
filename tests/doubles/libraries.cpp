// An NVRTC whose "cubin" is the source, with each kernel exported for the driver's double, and an NVML.
#include <chrono>
#include <cstring>
#include <sstream>
#include <string>

#include "gpu.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter)
extern "C" {

int nvrtcVersion(int* major, int* minor) { return *major = 99, *minor = 0; }
int nvrtcCreateProgram(std::string** program, const char* source, const char*, int, const char* const*,
                       const char* const*) {
  return *program = new std::string(source), 0;
}
int nvrtcDestroyProgram(std::string** program) { return delete *program, 0; }
int nvrtcGetCUBINSize(std::string* program, std::size_t* size) { return *size = program->size() + 1, 0; }
int nvrtcGetCUBIN(std::string* program, char* cubin) {
  return std::memcpy(cubin, program->c_str(), program->size() + 1), 0;
}

int nvrtcCompileProgram(std::string* program, int, const char**) {
  std::istringstream words(*program);
  for (std::string word; words >> word;) {
    if (word.starts_with("stage_")) *program += "EXPORT_KERNEL(" + word.substr(0, word.find('(')) + ")\n";
  }
  return 0;
}

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }
int nvmlDeviceGetHandleByUUID(const char* name, const void** device) {
  *device = gpu_double::kNvmlName;
  return std::strcmp(name, gpu_double::kNvmlName) == 0 ? 0 : 1;
}
int nvmlDeviceGetUtilizationRates(void*, unsigned* percents) { return percents[0] = 87, percents[1] = 12, 0; }

/// A steady 250 W.
int nvmlDeviceGetTotalEnergyConsumption(void*, unsigned long long* millijoules) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return *millijoules = 250 * static_cast<unsigned long long>(now / std::chrono::milliseconds(1)), 0;
}

int nvmlDeviceGetMemoryInfo(void*, unsigned long long* bytes) {
  constexpr std::size_t kOtherProcesses = 123'000'000;
  bytes[0] = gpu_double::kBytes;
  bytes[2] = kOtherProcesses + gpu_double::allocated_bytes();
  bytes[1] = bytes[0] - bytes[2];
  return 0;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming, readability-named-parameter)
