#include <cstdio>
#include <cstdlib>

#include "command_line.hpp"
#include "device/automatic/errand.hpp"
#include "device/cpu/backlog.hpp"

int main(int count, char** words) {
  const int status = cardumen::cli::execute(count, words);
  if (!cardumen::device::Errand::is_any_left()) return status;
  // The run was over before the GPU was ready, and an ordinary exit would wait for that.
  cardumen::device::Backlog::close();
  std::fflush(nullptr);
  std::_Exit(status);
}
