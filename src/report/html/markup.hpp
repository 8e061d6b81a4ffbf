#pragma once

#include "report/layout.hpp"

/// Whatever is a `Markup` is safe to put in a page, and text becomes one only by being escaped.
namespace cardumen::report {

struct Markup {
  std::string html{};

  Markup& operator+=(const Markup& more) {
    html += more.html;
    return *this;
  }
  friend Markup operator+(Markup a, const Markup& b) { return a += b; }
};

Markup escaped(std::string_view text);

/// `tag` is the project's own text, and may have attributes.
Markup element(std::string_view tag, const Markup& content);
Markup element(std::string_view tag, std::string_view text);

Markup paragraphs(const Cells& lines, std::string_view tag = "p");
Markup table_of(const Table& table);
Markup pairs_of(const std::vector<Cells>& pairs);
Markup section(std::string_view heading, const Markup& content);

/// A whole file, which loads nothing and runs nothing. It ends with `facts`, the version and the machine.
std::string page(std::string_view title, std::string_view verdict, const Markup& body, std::vector<Cells> facts);

}  // namespace cardumen::report
