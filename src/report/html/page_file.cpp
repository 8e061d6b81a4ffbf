#include "report/html/pages.hpp"
#include "support/files.hpp"

namespace cardumen::report {

PageFile::PageFile(std::optional<std::string> path) : path_(std::move(path)) {
  if (path_) check_replaceable(*path_);
}

void PageFile::write(const std::function<std::string()>& page) const {
  if (path_) replace_file(*path_, page());
}

void PageFile::write_or_warn(const std::function<std::string()>& page, std::vector<std::string>& warnings) const {
  try {
    write(page);
  } catch (const FileError& error) {
    warnings.emplace_back(error.what());
  }
}

}  // namespace cardumen::report
