#include "report/output_file.hpp"

#include "report/front.hpp"
#include "report/html/pages.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"

namespace cardumen::report {
namespace {

std::optional<std::string> if_written(const std::optional<std::string>& path, const Communicator* ranks) {
  return ranks == nullptr || ranks->place.rank == 0 ? path : std::nullopt;
}

void check_apart(std::initializer_list<std::optional<std::string>> paths) {
  std::set<std::filesystem::path> places;
  std::error_code unknown;
  for (const std::optional<std::string>& path : paths) {
    if (path && !places.insert(std::filesystem::absolute(*path, unknown).lexically_normal()).second) {
      throw InputError("{} is named for two different files", printable(*path, kLongestPath));
    }
  }
}

}  // namespace

OutputFile::OutputFile(std::optional<std::string> path, const problem::Problem& problem) : path_(std::move(path)) {
  if (!path_) return;
  check_replaceable(*path_);
  std::error_code absent;
  if (std::filesystem::equivalent(*path_, problem.data.path, absent)) {
    throw InputError("{} is the problem's data, and would be overwritten", problem.data.file);
  }
}

std::vector<std::string> OutputFile::write(const std::function<std::string()>& text) const {
  try {
    if (path_) replace_file(*path_, {text()});
    return {};
  } catch (const FileError& error) {
    return {error.what()};
  }
}

ResultFiles::ResultFiles(const problem::Problem& problem, const solver::Options& options, const Communicator* ranks)
    : problem_(problem), page_(if_written(options.report, ranks)), front_(if_written(options.front, ranks), problem) {
  check_apart({options.front, options.log, options.log_evaluations, options.checkpoint, options.report});
  for (const std::optional<std::string>& log : {options.log, options.log_evaluations}) {
    const OutputFile checked(if_written(log, ranks), problem);
  }
}

std::vector<std::string> ResultFiles::write(const solver::Result& result, const std::string& command) const {
  std::vector<std::string> failures = result.log_failures;
  auto add = [&](const std::vector<std::string>& more) { failures.insert(failures.end(), more.begin(), more.end()); };
  add(page_.write([&] { return result_page(problem_, result, command); }));
  add(front_.write([&] { return front_csv(problem_, result.front_summary->front); }));
  return failures;
}

}  // namespace cardumen::report
