#include "io/dump/parser.h"

#include <locale.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "esgen_error.h"
#include "io/air/names.h"
#include "io/air/wire.h"
#include "io/dump/text.h"
#include "io/formats.h"

namespace esgen::dump {
namespace {

// 16 and above for what is no digit.
int DigitValue(char c) {
  const int letter = c | 0x20;
  return c >= '0' && c <= '9' ? c - '0' : letter >= 'a' && letter <= 'z' ? letter - 'a' + 10 : 99;
}

bool IsInWord(char c) { return DigitValue(c) < 36 || c == '_' || c == '-' || c == '+' || c == '.'; }

class TextParser {
 public:
  explicit TextParser(std::string_view text) : text_(text), rest_(io::WithoutByteOrderMark(text)) {}

  std::string Parse(const air::FieldDef *message) {
    while (Peek() != kEnd) Field(message, 0);
    if (out_.size() > air::kMaxFileSize) Fail({"the dump holds more than 2 GiB"});
    return out_.Take();
  }

 private:
  static constexpr int kEnd = -1;

  [[noreturn]] void Refuse(std::initializer_list<Piece> cause) const {
    Fail({"line ", 1 + std::count(text_.data(), rest_.data(), '\n'), ": ", Concatenate(cause)});
  }

  [[noreturn]] void Expected(const char *what) {
    if (Peek() == kEnd) Refuse({"the dump is cut short"});
    Refuse(
        {"expected ", what, ", not ", air::Quoted(rest_.substr(0, std::min<size_t>(rest_.find_first_of("\r\n"), 20)))});
  }

  // The next character that is neither blank nor part of a comment.
  int Peek() {
    for (; !rest_.empty(); rest_.remove_prefix(1)) {
      const char c = rest_[0];
      if (c == '#') rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()) - 1);
      if (c != '#' && c != ' ' && c != '\n' && c != '\r' && c != '\t') return static_cast<uint8_t>(c);
    }
    return kEnd;
  }

  bool Accept(char c) {
    const bool found = Peek() == c;
    rest_.remove_prefix(found);
    return found;
  }

  std::string_view Word(const char *what) {
    Peek();
    const std::string_view word =
        rest_.substr(0, std::find_if_not(rest_.begin(), rest_.end(), IsInWord) - rest_.begin());
    if (word.empty()) Expected(what);
    if (word.size() == rest_.size() && depth_ > 0) Refuse({"the dump is cut short"});
    rest_.remove_prefix(word.size());
    return word;
  }

  void Field(const air::FieldDef *message, int depth) {
    depth_ = depth;
    const std::string_view name = Word("a field");
    while (message->kind != air::FieldKind::kEnd && name != message->name) ++message;
    const bool has_colon = Accept(':');
    if (message->kind == air::FieldKind::kEnd) {
      NumberedField(name);
    } else if (!has_colon && message->kind != air::FieldKind::kMessage) {
      Expected("':'");
    } else if (!Accept('[')) {
      RuleValue(*message, depth);
    } else if (!Accept(']')) {
      do {
        RuleValue(*message, depth);
      } while (Accept(','));
      if (!Accept(']')) Expected("']'");
    }
    if (!Accept(';')) Accept(',');
  }

  // As TextWriter prints a field that the table lacks.
  void NumberedField(std::string_view name) {
    const int32_t number = air::ParseIndex(name).value_or(0);
    if (number <= 0 || number > wire::kMaxFieldNumber)
      Refuse({"GE's graphs have no field ", air::Quoted(name), " here"});
    if (Peek() == '"') return out_.Bytes(number, Text());
    const std::string_view word = Word("a value");
    if (word.substr(0, 2) != "0x") return out_.Int(number, Integer(word));
    out_.Fixed(number, word.size() <= 10 ? wire::kFixed32 : wire::kFixed64, Integer(word));
  }

  void RuleValue(const air::FieldDef &field, int depth) {
    switch (field.kind) {
      case air::FieldKind::kMessage:
        return out_.Message(field.number, [&] { Message(field.message, depth + 1); });
      case air::FieldKind::kText:
      case air::FieldKind::kBytes:
        return out_.Bytes(field.number, Text());
      case air::FieldKind::kFloat:
        return out_.Float(field.number, Real(Word("a number")));
      default:
        const std::string_view word = Word("a value");
        out_.Int(field.number, DigitValue(word[0]) < 10 || word[0] == '-' ? Integer(word) : Named(field.kind, word));
    }
  }

  void Message(const air::FieldDef *message, int depth) {
    if (depth > air::kMaxMessageDepth) Refuse({"attributes nest more than ", air::kMaxMessageDepth, " messages deep"});
    const char closing = Accept('{') ? '}' : Accept('<') ? '>' : '\0';
    if (closing == '\0') Expected("'{'");
    while (!Accept(closing)) Field(message, depth);
  }

  int64_t Integer(std::string_view word) const {
    const std::string digits(word);
    char *end;
    errno = 0;
    const int64_t value = word[0] == '-' ? std::strtoll(digits.c_str(), &end, 0)
                                         : static_cast<int64_t>(std::strtoull(digits.c_str(), &end, 0));
    if (errno != 0 || *end != '\0') Refuse({air::Quoted(word), " is no integer of 64 bits"});
    return value;
  }

  int64_t Named(air::FieldKind kind, std::string_view word) const {
    constexpr int64_t kAboveAll = 128;
    for (int64_t value = 0; value < kAboveAll; ++value) {
      if (NameOfValue(kind, value) == word) return value;
    }
    Refuse({air::Quoted(word), " is no value of this field"});
  }

  float Real(std::string_view word) const {
    static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
    const std::string digits(word);
    char *end;
    const float value = strtof_l(digits.c_str(), &end, kPlain);
    if (end == digits.c_str() || end[*end == 'f'] != '\0') Refuse({air::Quoted(word), " is no number"});
    return value;
  }

  // Strings that follow each other are one.
  const std::string &Text() {
    if (Peek() != '"' && Peek() != '\'') Expected("a string");
    for (string_.clear(); Peek() == '"' || Peek() == '\'';) {
      const char quote = Next();
      for (char c = Next(); c != quote; c = Next()) string_ += c == '\\' ? Escaped() : c;
    }
    return string_;
  }

  char Next() {
    if (rest_.empty()) Refuse({"the dump is cut short"});
    const char c = rest_[0];
    if (c == '\n') Refuse({"a string does not end"});
    rest_.remove_prefix(1);
    return c;
  }

  char Escaped() {
    constexpr std::string_view kLetters = "nrtabfv\"'\\?", kMeant = "\n\r\t\a\b\f\v\"'\\?";
    const char first = Next();
    const bool is_octal = DigitValue(first) < 8;
    if (!is_octal && (first != 'x' || rest_.empty() || DigitValue(rest_[0]) >= 16)) {
      if (const size_t letter = kLetters.find(first); letter != kLetters.npos) return kMeant[letter];
      Refuse({air::Quoted(std::string{'\\', first}), " is no escape"});
    }
    const int base = is_octal ? 8 : 16;
    int value = is_octal ? DigitValue(first) : 0;
    for (int i = 0; i < 2 && !rest_.empty() && DigitValue(rest_[0]) < base; ++i)
      value = base * value + DigitValue(Next());
    return static_cast<char>(value);
  }

  const std::string_view text_;
  std::string_view rest_;
  int depth_ = 0;
  std::string string_;
  wire::Writer out_;
};

}  // namespace

std::string ParseText(const air::FieldDef *message, std::string_view text) { return TextParser(text).Parse(message); }

}  // namespace esgen::dump
