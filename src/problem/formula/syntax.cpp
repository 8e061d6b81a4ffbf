#include "problem/formula/syntax.hpp"

#include <algorithm>
#include <map>

#include "problem/formula/lexer.hpp"
#include "support/error.hpp"
#include "support/messages.hpp"

namespace cardumen::problem {
namespace {

using Kind = Syntax::Kind;

/// How tightly operators bind, as in Python.
enum Level : int { kOr = 1, kAnd, kNot, kComparison, kBitOr, kBitAnd, kSum, kProduct, kSign, kPower };

int level_of(const Token& token) {
  static const std::map<std::string, int> kLevels{
      {"or", kOr},         {"and", kAnd},       {"<", kComparison},  {"<=", kComparison}, {">", kComparison},
      {">=", kComparison}, {"==", kComparison}, {"!=", kComparison}, {"|", kBitOr},       {"&", kBitAnd},
      {"+", kSum},         {"-", kSum},         {"*", kProduct},     {"/", kProduct},     {"//", kProduct},
      {"%", kProduct},     {"@", kProduct},     {"^", kPower}};
  const auto found = kLevels.find(token.text);
  return token.kind == Token::Kind::sign && found != kLevels.end() ? found->second : 0;
}

class Parser {
 public:
  explicit Parser(const SourceText& source) : source_(source), tokens_(tokenize(source)) {}

  Syntax whole() {
    Syntax formula = expression();
    if (next().kind != Token::Kind::end) unexpected("an operator");
    return formula;
  }

 private:
  [[nodiscard]] const Token& next() const { return tokens_[at_]; }
  [[nodiscard]] bool sees(std::string_view sign) const {
    return next().kind == Token::Kind::sign && next().text == sign;
  }

  bool accept(std::string_view sign) {
    const bool found = sees(sign);
    if (found) ++at_;
    return found;
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    const std::string found =
        next().kind == Token::Kind::end ? "the formula ends" : fmt::format("found '{}'", printable(next().text));
    const bool lacks_product = next().kind == Token::Kind::name || next().kind == Token::Kind::number || sees("(");
    const std::string_view hint = sees("=")       ? "; equality is written =="
                                  : lacks_product ? "; a product needs its *"
                                                  : "";
    throw InputError("{}: expected {}, but {}{}", source_.position(next().offset), wanted, found, hint);
  }

  void attach(Syntax& parent, Syntax part) const {
    parent.height = std::max(parent.height, part.height + 1);
    if (parent.height > kLongestChain) {
      throw InputError("{}: more than {} operations in a row; use arrays and sum()", source_.position(parent.offset),
                       kLongestChain);
    }
    parent.parts.push_back(std::move(part));
  }

  /// Operators that bind at least as tightly as `level`.
  Syntax expression(int level = kOr) {
    if (++depth_ > kDeepestNesting) {
      throw InputError("{}: the formula is nested more than {} deep", source_.position(next().offset), kDeepestNesting);
    }
    Syntax left = prefixed();
    for (int found = level_of(next()); found >= level; found = level_of(next())) {
      Syntax node{found == kComparison ? Kind::comparison : Kind::call, next().offset, next().text};
      attach(node, std::move(left));
      do {
        const Token& sign = tokens_[at_++];
        if (found == kComparison) attach(node, {Kind::call, sign.offset, sign.text});
        attach(node, expression(found == kPower ? kSign : found + 1));
      } while (found == kComparison && level_of(next()) == kComparison);
      left = std::move(node);
    }
    --depth_;
    return left;
  }

  Syntax prefixed() {
    const Token& token = next();
    if (accept("+")) return expression(kSign);
    if (!accept("-") && !accept("~") && !accept("not")) return subscripted();
    Syntax node{Kind::call, token.offset, token.text == "-" ? "negative" : token.text};
    attach(node, expression(token.text == "not" ? kNot : kSign));
    return node;
  }

  Syntax subscripted() {
    Syntax array = primary();
    while (sees("[")) {
      Syntax node{Kind::subscript, tokens_[at_++].offset};
      attach(node, std::move(array));
      parts_until("]", node, &Parser::index);
      array = std::move(node);
    }
    return array;
  }

  Syntax primary() {
    const Token& token = next();
    if (token.kind == Token::Kind::number) return {Kind::number, tokens_[at_++].offset, token.text, {}, token.number};
    Syntax node{Kind::list, token.offset, token.text};
    if (token.kind == Token::Kind::name) {
      ++at_;
      node.kind = accept("(") ? Kind::call : Kind::name;
      if (node.kind == Kind::call) parts_until(")", node, &Parser::argument);
    } else if (accept("[")) {
      parts_until("]", node, &Parser::element);
    } else if (accept("(")) {
      parts_until(")", node, &Parser::element);
      // As in Python, a comma makes a tuple.
      if (node.parts.size() == 1 && tokens_[at_ - 2].text != ",") return std::move(node.parts[0]);
    } else {
      unexpected("a number, a name or '('");
    }
    return node;
  }

  void parts_until(std::string_view closing, Syntax& node, Syntax (Parser::*part)()) {
    while (!accept(closing)) {
      attach(node, (this->*part)());
      if (!accept(",") && !sees(closing)) unexpected(fmt::format("',' or '{}'", closing));
    }
  }

  Syntax element() { return expression(); }

  Syntax argument() {
    const Token& token = next();
    if (token.kind != Token::Kind::name || tokens_[at_ + 1].text != "=") return expression();
    at_ += 2;
    Syntax node{Kind::keyword, token.offset, token.text};
    attach(node, expression());
    return node;
  }

  Syntax index() {
    const std::size_t offset = next().offset;
    if (accept("None")) return {Kind::none, offset};
    Syntax first = sees(":") ? Syntax{Kind::none, offset} : expression();
    if (!sees(":")) return first;
    Syntax slice{Kind::slice, offset};
    attach(slice, std::move(first));
    for (int part = 0; part < 2; ++part) {
      const bool given = accept(":") && !sees(":") && !sees(",") && !sees("]");
      attach(slice, given ? expression() : Syntax{Kind::none, offset});
    }
    return slice;
  }

  const SourceText& source_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

void Syntax::collect_names(std::set<std::string>& names) const {
  if (kind == Kind::name) names.insert(text);
  for (const Syntax& part : parts) part.collect_names(names);
}

Syntax parse_formula(const SourceText& source) { return Parser(source).whole(); }

}  // namespace cardumen::problem
