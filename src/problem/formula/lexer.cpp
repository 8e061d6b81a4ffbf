#include "problem/formula/lexer.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "problem/formula/syntax.hpp"
#include "support/error.hpp"
#include "support/messages.hpp"

namespace cardumen::problem {
namespace {

using Spelling = std::pair<std::string_view, std::string_view>;

/// Longer signs come first. The typographic ones arrive in formulas copied from papers; an empty meaning is a space.
constexpr std::array<Spelling, 38> kSigns{{
    {"**", "^"},      {"//", "//"},     {"<=", "<="},     {">=", ">="},    {"==", "=="},    {"!=", "!="},
    {"+", "+"},       {"-", "-"},       {"*", "*"},       {"/", "/"},      {"%", "%"},      {"^", "^"},
    {"@", "@"},       {"<", "<"},       {">", ">"},       {"&", "&"},      {"|", "|"},      {"~", "~"},
    {"(", "("},       {")", ")"},       {"[", "["},       {"]", "]"},      {",", ","},      {":", ":"},
    {"=", "="},       {"\u2212", "-"},  {"\u2013", "-"},  {"\u00D7", "*"}, {"\u00B7", "*"}, {"\u00F7", "/"},
    {"\u2264", "<="}, {"\u2265", ">="}, {"\u2260", "!="}, {" ", ""},       {"\t", ""},      {"\n", ""},
    {"\r", ""},       {"\u00A0", ""},
}};

const Spelling* sign_at(std::string_view text) {
  const auto* found =
      std::find_if(kSigns.begin(), kSigns.end(), [&](const Spelling& s) { return text.starts_with(s.first); });
  return found == kSigns.end() ? nullptr : found;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

class Lexer {
 public:
  explicit Lexer(const SourceText& source) : source_(source) {}

  std::vector<Token> run() {
    while (!rest().empty()) {
      if (const Spelling* sign = sign_at(rest())) {
        if (!sign->second.empty()) tokens_.push_back({Token::Kind::sign, offset_, std::string(sign->second)});
        offset_ += sign->first.size();
      } else if (is_digit(rest()[0]) || (rest().size() > 1 && rest()[0] == '.' && is_digit(rest()[1]))) {
        read_number();
      } else if (rest()[0] == '`') {
        read_quoted_name();
      } else if (is_name_letter(rest()[0])) {
        read_name();
      } else {
        throw InputError("{}: '{}' has no meaning in a formula", source_.position(offset_),
                         printable(rest().substr(0, 1)));
      }
    }
    tokens_.push_back({Token::Kind::end, offset_});
    return std::move(tokens_);
  }

 private:
  [[nodiscard]] std::string_view rest() const { return std::string_view(source_.text).substr(offset_); }

  void read_number() {
    double number = 0;
    const auto [end, error] = std::from_chars(rest().data(), rest().data() + rest().size(), number);
    const std::string text(rest().data(), end);
    if (error != std::errc{}) {
      throw InputError("{}: {} is outside the range of a double", source_.position(offset_), printable(text));
    }
    tokens_.push_back({Token::Kind::number, offset_, text, number});
    offset_ += text.size();
  }

  void read_quoted_name() {
    const std::size_t close = rest().find('`', 1);
    if (close == std::string_view::npos) throw InputError("{}: this ` is never closed", source_.position(offset_));
    tokens_.push_back({Token::Kind::name, offset_, std::string(rest().substr(1, close - 1))});
    offset_ += close + 1;
  }

  void read_name() {
    if (rest().starts_with("np.") && rest().size() > 3 && is_name_letter(rest()[3])) offset_ += 3;
    Token token{Token::Kind::name, offset_};
    for (; !rest().empty() && is_name_letter(rest()[0]) && sign_at(rest()) == nullptr; ++offset_) {
      token.text += rest()[0];
    }
    if (token.text == "and" || token.text == "or" || token.text == "not" || token.text == "None") {
      token.kind = Token::Kind::sign;
    }
    tokens_.push_back(token);
  }

  const SourceText& source_;
  std::size_t offset_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(const SourceText& source) { return Lexer(source).run(); }

}  // namespace cardumen::problem
