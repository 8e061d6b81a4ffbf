#pragma once

#include "problem/problem_spec.hpp"

namespace cardumen::problem {

/// The newest format that this release reads. A file with no `version` is of format 1.
constexpr int kProblemFileVersion = 1;

/// A line of [run], with its value as it would be typed after the flag of the same name.
struct Setting {
  SourceText name;
  std::string value;
  bool is_switch = false;  // true or false, without quotes
};

struct ProblemFile {
  ProblemSpec spec;
  std::vector<Setting> settings;
};

/// Throws InputError with the position of a mistake.
ProblemFile read_problem_file(const std::filesystem::path& path);

}  // namespace cardumen::problem
