#include "runtime/cpu/native_code.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace cardumen::runtime {

NativeCode::NativeCode(std::shared_ptr<const ir::Module> module, const codegen::Target& target,
                       const Compiler& compiler, const std::string& key_text)
    : module_(std::move(module)),
      target_(target),
      compiler_(compiler),
      cache_({key_text, compiler.identity(), fmt::to_string(fmt::join(compiler.command(), " "))}) {
  CompileQueue::PendingModule pending = CompileQueue::take(cache_.key());
  if (const std::optional<std::string> entry = cache_.read()) {
    load(*entry);
  } else {
    interpreted_seconds = pending.interpreted_seconds;
    order_ = std::move(pending.job);
  }
}

NativeCode::~NativeCode() {
  if (!is_ready()) CompileQueue::leave(cache_.key(), {interpreted_seconds, std::move(order_)});
  // The loader knows a library by its path, so the descriptor's number stays taken until it is unloaded.
  library_.reset();
  if (file_ >= 0) close(file_);
}

void NativeCode::prepare(bool wait) {
  if (is_ready()) return;
  if (!order_) {
    const codegen::Source source = codegen::generate(*module_, target_);
    order_ = std::make_unique<CompileJob>(compiler_, source.text, std::ranges::max(source.scratch_bytes), cache_);
  }
  try {
    if (const std::optional<std::string> entry = order_->collect(wait)) load(*entry);
  } catch (const DeviceError&) {
    order_.reset();
    throw;
  }
}

/// From memory, so that what runs is what was checked, and a cache mounted `noexec` does no harm.
void NativeCode::load(const std::string& entry) {
  scratch_bytes_ = std::stoull(entry);
  const std::string_view binary = std::string_view(entry).substr(entry.find('\n') + 1);
  file_ = memfd_create("cardumen-kernels", MFD_CLOEXEC);
  const std::string path = fmt::format("/proc/self/fd/{}", file_);
  if (file_ < 0 || !write_bytes(path, binary)) {
    throw DeviceError("cannot hold the kernels in memory: {}", std::strerror(errno));
  }
  library_.emplace(std::vector{path});
  std::vector<Entry*> entries;
  for (const std::string& name : codegen::kernel_names(*module_)) library_->bind(entries.emplace_back(), name);
  entries_ = std::move(entries);
  is_ready_.store(true, std::memory_order_release);
}

}  // namespace cardumen::runtime
