#include "report/output_file.hpp"

#include "report/front.hpp"
#include "report/html/pages.hpp"
#include "support/files.hpp"

namespace cardumen::report {

OutputFile::OutputFile(std::optional<std::string> path, const problem::Problem& problem) : path_(std::move(path)) {
  if (!path_) return;
  check_replaceable(*path_);
  std::error_code absent;
  if (std::filesystem::equivalent(*path_, problem.data_path, absent)) {
    throw InputError("{} is the problem's data, and would be overwritten", problem.data_file);
  }
}

std::vector<std::string> OutputFile::write(const std::function<std::string()>& text) const {
  try {
    if (path_) replace_file(*path_, text());
    return {};
  } catch (const FileError& error) {
    return {error.what()};
  }
}

std::vector<std::string> ResultFiles::write(const solve::Result& result, const run::History& history,
                                            const std::string& command) const {
  std::vector<std::string> failures = page_.write([&] { return result_page(problem_, result, history, command); });
  for (const std::string& failure : front_.write([&] { return front_csv(problem_, result.assessment->front); }))
    failures.push_back(failure);
  return failures;
}

}  // namespace cardumen::report
