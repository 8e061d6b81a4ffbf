#include "problem/file/document.hpp"

#include <algorithm>
#include <cmath>

#include "support/messages.hpp"

namespace cardumen::problem {
namespace {

constexpr std::uint64_t kLargestFile = 4'000'000;
constexpr int kMostKeyDots = 5000;

/// The parser limits the nesting of brackets but not that of dotted keys, which would overflow the stack.
/// Every dot counts here, except the first between digits in a row of digits and dots.
int dots_outside_numbers(std::string_view text) {
  auto is_digit = [&](std::size_t k) { return k < text.size() && text[k] >= '0' && text[k] <= '9'; };
  int dots = 0;
  bool has_point = false;
  for (std::size_t k = 0; k < text.size(); ++k) {
    if (text[k] == '.' && (has_point || !is_digit(k - 1) || !is_digit(k + 1))) ++dots;
    has_point = text[k] == '.' || (has_point && is_digit(k));
  }
  return dots;
}

std::string_view from_column(std::string_view line, int column) {
  for (; !line.empty() && (column > 1 || continues_a_character(line[0])); line.remove_prefix(1)) {
    if (!continues_a_character(line[0])) --column;
  }
  return line;
}

}  // namespace

Document::Document(const std::filesystem::path& path)
    : file_(printable(path.string(), kLongestPath)), text_(read_text_file(path, kLargestFile)) {
  if (dots_outside_numbers(text_) > kMostKeyDots) {
    throw InputError("{}: is past the limit of {} dots outside numbers", file_, kMostKeyDots);
  }
  for (std::string_view rest = text_; !rest.empty();
       rest.remove_prefix(std::min(lines_.back().size() + 1, rest.size()))) {
    lines_.push_back(rest.substr(0, rest.find('\n')));
    if (!composed(lines_.back())) {
      throw InputError("{}:{}: is not UTF-8 text; save the file as UTF-8", file_, lines_.size());
    }
  }
  try {
    root_ = toml::parse(text_);
  } catch (const toml::parse_error& error) {
    const bool has_curly_quotes = error.source().begin.line <= lines_.size() && error.source().begin.line > 0 &&
                                  lines_[error.source().begin.line - 1].find("“") != std::string_view::npos;
    throw InputError("{}: {}{}", at(error.source(), "").position(), printable(error.description(), kLongestPath),
                     has_curly_quotes ? "; use straight quotes (\")" : "");
  }
}

SourceText Document::at(const toml::source_region& region, std::string_view text) const {
  return {composed(text).value_or(""), file_, static_cast<int>(region.begin.line),
          static_cast<int>(region.begin.column)};
}

std::vector<Document::Entry> Document::entries(const toml::node& table, std::string_view what) const {
  if (!table.is_table()) throw fault(table, "{} must be a table of names", what);
  std::vector<const toml::key*> keys;
  for (const auto& [key, value] : *table.as_table()) keys.push_back(&key);
  std::sort(keys.begin(), keys.end(),
            [](const toml::key* a, const toml::key* b) { return a->source().begin < b->source().begin; });
  std::vector<Entry> found;
  found.reserve(keys.size());
  for (const toml::key* key : keys) found.push_back({at(key->source(), key->str()), *table.as_table()->get(*key)});
  return found;
}

void Document::allow_keys(const toml::table& table, const std::vector<std::string>& known) const {
  for (const Entry& entry : entries(table, "")) {
    if (std::find(known.begin(), known.end(), entry.key.text) != known.end()) continue;
    throw InputError("{}: {}", entry.key.position(), unknown_word("key", entry.key.text, known));
  }
}

SourceText Document::text(const toml::node& node, std::string_view what) const {
  if (!node.is_string()) throw fault(node, "{} must be text in quotes", what);
  SourceText found = at(node.source(), node.as_string()->get());
  const std::string_view written = from_column(lines_.at(node.source().begin.line - 1), found.column);
  const bool is_long = written.starts_with(R"(""")") || written.starts_with("'''");
  found.column += is_long ? 3 : 1;
  // TOML drops a line break that follows the opening quotes.
  if (is_long && (written.size() == 3 || written[3] == '\r')) {
    ++found.line;
    found.column = 1;
  }
  return found;
}

std::vector<SourceText> Document::texts(const toml::node& node, std::string_view what) const {
  if (!node.is_array()) return {text(node, what)};
  std::vector<SourceText> found;
  for (const toml::node& element : *node.as_array()) found.push_back(text(element, what));
  return found;
}

std::size_t Document::choice(const toml::node& node, std::string_view what,
                             const std::vector<std::string>& known) const {
  const std::string word = text(node, what).text;
  const auto found = std::find(known.begin(), known.end(), word);
  if (found == known.end()) throw fault(node, "{}", unknown_word(what, word, known));
  return static_cast<std::size_t>(found - known.begin());
}

double Document::number(const toml::node& node, std::string_view what) const {
  if (node.is_integer()) return static_cast<double>(node.as_integer()->get());
  if (!node.is_floating_point()) {
    throw fault(node, "{} must be a number{}", what, node.is_string() ? ", without quotes" : "");
  }
  return node.as_floating_point()->get();
}

int Document::count(const toml::node& node, std::string_view what, int most) const {
  const double value = number(node, what);
  if (!(value >= 1 && value <= most) || value != std::floor(value)) {
    throw fault(node, "{} must be a whole number from 1 to {}, not {}", what, most, value);
  }
  return static_cast<int>(value);
}

std::vector<double> Document::numbers(const toml::node& node, std::string_view what) const {
  if (!node.is_array()) throw fault(node, "{} must be a list of numbers", what);
  const std::string element_of = fmt::format("each of {}", what);
  std::vector<double> found;
  for (const toml::node& element : *node.as_array()) found.push_back(number(element, element_of));
  return found;
}

}  // namespace cardumen::problem
