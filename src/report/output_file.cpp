#include "report/output_file.hpp"

#include "report/front.hpp"
#include "report/html/pages.hpp"
#include "support/files.hpp"
#include "support/words.hpp"

namespace cardumen::report {
namespace {

std::optional<std::string> if_written(const std::optional<std::string>& path, const run::Watch& watch) {
  return watch.ranks == nullptr || watch.ranks->place.rank == 0 ? path : std::nullopt;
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

ResultFiles::ResultFiles(const problem::Problem& problem, run::Options& options, run::Watch& watch)
    : problem_(problem), page_(if_written(options.report, watch)), front_(if_written(options.front, watch), problem) {
  check_apart({options.front, options.log, options.log_evaluations, options.checkpoint, options.report});
  std::error_code unknown;
  const bool resumes = options.checkpoint && std::filesystem::exists(*options.checkpoint, unknown);
  auto open = [&](std::optional<LogFile>& log, const std::optional<std::string>& path, const std::string& header) {
    const OutputFile checked(if_written(path, watch), problem);
    if (if_written(path, watch)) log.emplace(*path, header, resumes);
  };
  open(generations_, options.log,
       fmt::format("generation,evaluations,seconds,{},violation\n",
                   problem.has_several_objectives() ? "hypervolume" : "best"));
  if (options.log) {
    watch.sees_every_generation = true;
    watch.observe = [this, real = options.precision, also = watch.observe](const run::Sighting& seen) {
      if (also) also(seen);
      const double value = run::evaluation_of(problem_, seen.best, real).value;
      if (generations_) {
        generations_->add(fmt::format("{},{},{:.6f},{},{}\n", seen.generations, seen.evaluations, seen.seconds, value,
                                      seen.best.violation));
      }
    };
  }
  if (!options.log_evaluations) return;
  open(evaluations_, options.log_evaluations, csv_header(problem, {"violation"}));
  options.witness = [this](const pareto::Points& rows) {
    for (int k = 0; evaluations_ && k < rows.size(); ++k) {
      evaluations_->add(fmt::format("{}\n", fmt::join(rows[k], ",")));
    }
  };
}

std::vector<std::string> ResultFiles::write(const solve::Result& result, const run::History& history,
                                            const std::string& command) {
  std::vector<std::string> failures;
  auto add = [&](const std::vector<std::string>& more) { failures.insert(failures.end(), more.begin(), more.end()); };
  add(page_.write([&] { return result_page(problem_, result, history, command); }));
  add(front_.write([&] { return front_csv(problem_, result.assessment->front); }));
  if (generations_) add(generations_->finish());
  if (evaluations_) add(evaluations_->finish());
  return failures;
}

}  // namespace cardumen::report
