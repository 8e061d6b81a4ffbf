#include "device/cuda/nvrtc.hpp"

#include <memory>

#include "support/error.hpp"
#include "support/files.hpp"

namespace cardumen::device::cuda {
namespace {

namespace fs = std::filesystem;
using Program = struct OpaqueProgram*;

/// NVRTC opens its builtins by name, which finds a copy outside the loader's path only if it is loaded already.
void load_builtins_in(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(folder, ignored)) {
    if (file.filename().string().starts_with("libnvrtc-builtins.so.")) SharedLibrary({file}).keep_loaded();
  }
}

/// The toolkit's, and those of NVIDIA's wheels in the Python environment that holds this program or module.
std::vector<fs::path> likely_folders() {
  const fs::path above = own_binary().parent_path().parent_path();
  std::vector<fs::path> packages{above};
  std::error_code ignored;
  for (const fs::path& python : fs::directory_iterator(above / "lib", ignored)) {
    packages.push_back(python / "site-packages");
  }
  std::vector<fs::path> folders{fs::path(environment("CUDA_HOME").value_or("/usr/local/cuda")) / "lib64"};
  for (const fs::path& folder : packages) {
    folders.insert(folders.end(), {folder / "nvidia/cu13/lib", folder / "nvidia/cuda_nvrtc/lib"});
  }
  return folders;
}

SharedLibrary find_library(int newest_major) {
  if (const auto chosen = environment("CARDUMEN_NVRTC")) {
    load_builtins_in(fs::path(*chosen).parent_path());
    return SharedLibrary({*chosen});
  }
  std::vector<std::string> names;
  if (newest_major >= 13) names.emplace_back("libnvrtc.so.13");
  names.emplace_back("libnvrtc.so.12");
  try {
    return SharedLibrary(names);
  } catch (const DeviceError& error) {
    for (const std::string& name : names) {
      for (const fs::path& folder : likely_folders()) {
        if (std::error_code ignored; !fs::exists(folder / name, ignored)) continue;
        load_builtins_in(folder);
        return SharedLibrary({folder / name});
      }
    }
    throw DeviceError("{}; install NVRTC (pip install 'cardumen[cuda]'), or name its library in CARDUMEN_NVRTC",
                      error.what());
  }
}

}  // namespace

Nvrtc::Nvrtc(int newest_major) : library_(find_library(newest_major)) { library_.keep_loaded(); }

template <class... Arguments>
void Nvrtc::call(const char* symbol, Arguments... arguments) const {
  int (*function)(Arguments...) = nullptr;
  library_.bind(function, symbol);
  if (const int status = function(arguments...); status != 0) {
    const char* (*error_text)(int) = nullptr;
    library_.bind(error_text, "nvrtcGetErrorString");
    throw DeviceError("{}: {}", symbol, error_text(status));
  }
}

std::string Nvrtc::version() const {
  int major = 0;
  int minor = 0;
  call("nvrtcVersion", &major, &minor);
  return fmt::format("{}.{}", major, minor);
}

std::vector<std::string> Nvrtc::options(int architecture) {
  return {fmt::format("--gpu-architecture=sm_{}", architecture),
          "--std=c++17",
          "--device-as-default-execution-space",
          "--fmad=false",
          "--ftz=false",
          "--prec-div=true",
          "--prec-sqrt=true",
          "--disable-warnings"};
}

std::string Nvrtc::compile_cubin(const std::string& source, const std::vector<std::string>& options) const {
  int (*destroy)(Program*) = nullptr;
  library_.bind(destroy, "nvrtcDestroyProgram");
  Program program = nullptr;
  const char* const* no_headers = nullptr;
  call("nvrtcCreateProgram", &program, source.c_str(), "kernels.cu", 0, no_headers, no_headers);
  const std::unique_ptr<Program, int (*)(Program*)> owner(&program, destroy);

  auto fetch = [&](const char* size_symbol, const char* symbol) {
    std::size_t size = 0;
    call(size_symbol, program, &size);
    std::string bytes(size, '\0');
    call(symbol, program, bytes.data());
    return bytes;
  };
  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());
  try {
    call("nvrtcCompileProgram", program, static_cast<int>(words.size()), words.data());
  } catch (const DeviceError& error) {
    throw DeviceError("{}\n{}", error.what(), fetch("nvrtcGetProgramLogSize", "nvrtcGetProgramLog").c_str());
  }
  return fetch("nvrtcGetCUBINSize", "nvrtcGetCUBIN");
}

}  // namespace cardumen::device::cuda
