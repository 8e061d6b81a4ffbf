#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace cardumen {

/// The user's file, formula or options are at fault. The message says what to change.
struct InputError : std::invalid_argument {
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> text, Args&&... args)
      : std::invalid_argument(fmt::format(text, std::forward<Args>(args)...)) {}
};

/// Does `action`, and names the source of any InputError from it.
auto with_context(const std::string& source, const auto& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError("{}: {}", source, error.what());
  }
}

/// A file could not be written.
struct FileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A device is missing, or failed while in use.
struct DeviceError : std::runtime_error {
  template <class... Args>
  explicit DeviceError(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

}  // namespace cardumen
