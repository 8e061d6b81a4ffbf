#include "report/output_file.hpp"

#include "report/front.hpp"
#include "report/html/pages.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"

namespace cardumen::report {
namespace {

std::optional<std::string> if_written(const std::optional<std::string>& path, const solver::Monitor& monitor) {
  return monitor.ranks == nullptr || monitor.ranks->place.rank == 0 ? path : std::nullopt;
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
  if (std::filesystem::equivalent(*path_, problem.data_path, absent)) {
    throw InputError("{} is the problem's data, and would be overwritten", problem.data_file);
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

ResultFiles::ResultFiles(const problem::Problem& problem, solver::Options& options, solver::Monitor& monitor)
    : problem_(problem),
      page_(if_written(options.report, monitor)),
      front_(if_written(options.front, monitor), problem) {
  check_apart({options.front, options.log, options.log_evaluations, options.checkpoint, options.report});
  std::error_code unknown;
  const bool resumes = options.checkpoint && std::filesystem::exists(*options.checkpoint, unknown);
  auto open = [&](std::optional<LogFile>& log, const std::optional<std::string>& path, const std::string& header) {
    const OutputFile checked(if_written(path, monitor), problem);
    if (if_written(path, monitor)) log.emplace(*path, header, resumes);
  };
  open(generations_, options.log,
       fmt::format("generation,evaluations,seconds,{},violation\n",
                   problem.has_several_objectives() ? "hypervolume" : "best"));
  if (options.log) {
    monitor.sees_every_generation = true;
    monitor.observe = [this, real = options.precision, also = monitor.observe](const solver::Observation& seen) {
      if (also) also(seen);
      const double value = solver::evaluation_of(problem_, seen.best, real).value;
      if (generations_) {
        generations_->add(fmt::format("{},{},{:.6f},{},{}\n", seen.generations, seen.evaluations, seen.seconds, value,
                                      seen.best.violation));
      }
    };
  }
  if (!options.log_evaluations) return;
  open(evaluations_, options.log_evaluations, csv_header(problem, {"violation"}));
  options.logger = [this](const pareto::Points& rows) {
    for (int k = 0; evaluations_ && k < rows.size(); ++k) {
      evaluations_->add(fmt::format("{}\n", fmt::join(rows[k], ",")));
    }
  };
}

std::vector<std::string> ResultFiles::write(const solver::Result& result, const solver::History& history,
                                            const std::string& command) {
  std::vector<std::string> failures;
  auto add = [&](const std::vector<std::string>& more) { failures.insert(failures.end(), more.begin(), more.end()); };
  add(page_.write([&] { return result_page(problem_, result, history, command); }));
  add(front_.write([&] { return front_csv(problem_, result.front_summary->front); }));
  if (generations_) add(generations_->finish());
  if (evaluations_) add(evaluations_->finish());
  return failures;
}

}  // namespace cardumen::report
