#pragma once

#include "solver/solve.hpp"

namespace cardumen::report {

/// Where a document is to go, if anywhere. It is made before the work, so that a bad path costs no search.
class OutputFile {
 public:
  /// Throws InputError if the file cannot be written, or is the problem's data. It changes none that exists.
  explicit OutputFile(std::optional<std::string> path, const problem::Problem& problem = {});

  /// Returns why it failed, if it did: an exception would cost a library's caller the result.
  [[nodiscard]] std::vector<std::string> write(const std::function<std::string()>& text) const;

 private:
  std::optional<std::string> path_;
};

/// The files that the options of a search name.
class ResultFiles {
 public:
  /// Checks all their paths. Of several ranks, the first alone writes.
  ResultFiles(const problem::Problem& problem, const solver::Options& options, const Communicator* ranks);

  /// Returns why any could not be written, the logs included.
  [[nodiscard]] std::vector<std::string> write(const solver::Result& result, const std::string& command) const;

 private:
  const problem::Problem& problem_;
  OutputFile page_;
  OutputFile front_;
};

}  // namespace cardumen::report
