#pragma once

#include "compare/row.hpp"

namespace cardumen::compare {

struct Verdict {
  std::string device;  // as --device takes it
  std::string reason;
  bool is_too_close = false;
};

/// Of the CPU's own rows, of which there must be one.
const Row& best_cpu_row(const std::vector<Row>& rows);

/// Weighs the whole job on each other device against that. Inside the noise it names the CPU.
Verdict judge(const std::vector<Row>& rows, int generations);

}  // namespace cardumen::compare
