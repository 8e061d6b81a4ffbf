#pragma once

#include "report/comparison_tables.hpp"
#include "solve/solve.hpp"

namespace cardumen::report {

std::string result_page(const problem::Problem& problem, const solve::Result& result, run::History history,
                        const std::string& command);
std::string comparison_page(const problem::Problem& problem, const advice::Study& study, const Origin& origin);
std::string probe_page(const measure::Probe& probe, const std::string& command);

/// Where a page is to go, if anywhere. It is made before the work, so that a bad path costs no search.
class PageFile {
 public:
  /// Throws InputError if the file cannot be written. It changes none that exists.
  explicit PageFile(std::optional<std::string> path);

  void write(const std::function<std::string()>& page) const;

  /// For a library, whose caller would lose the result to an exception.
  void write_or_warn(const std::function<std::string()>& page, std::vector<std::string>& warnings) const;

 private:
  std::optional<std::string> path_;
};

}  // namespace cardumen::report
