#include "io/dump/parser.h"

#include <locale.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>

#include "esgen_error.h"
#include "io/air/messages.h"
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

  std::string Parse() {
    const auto fields_of = [&](const air::FieldDef *message) {
      while (Peek() != kEnd) Field(message, 0);
    };
    is_json_ = Peek() == '{';
    if (is_json_) {
      Message(air::kModelDef, 0);
      if (Peek() != kEnd) Expected("the end");
    } else if (TextParser(text_).IsBareGraph()) {
      out_.Message(air::model_def::kGraph, [&] { fields_of(air::kGraphDef); });
    } else {
      fields_of(air::kModelDef);
    }
    if (out_.size() > air::kMaxFileSize) Fail({"the dump holds more than 2 GiB"});
    return out_.Take();
  }

 private:
  static constexpr int kEnd = -1;

  // torchair dumps a graph with no model around it. Both messages may start with a name.
  bool IsBareGraph() {
    if (Peek() != kEnd && rest_.substr(0, 4) == "name") Field(air::kGraphDef, 0);
    const std::string_view next = Peek() == kEnd ? "" : Word("a field");
    return next == "op" || next == "input" || next == "output";
  }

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
    if (Peek() == '"' && is_json_ && !Text().empty()) return string_;  // A key, an enumerator or a float.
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
      FieldValue(*message, depth, /*is_item=*/false);
    } else if (!Accept(']')) {
      do {
        FieldValue(*message, depth, /*is_item=*/true);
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

  void FieldValue(const air::FieldDef &field, int depth, bool is_item) {
    if (is_json_ && Peek() == 'n' && rest_.substr(0, 4) == "null") {  // An empty message, or a float that JSON lacks.
      if (field.kind != air::FieldKind::kMessage && field.kind != air::FieldKind::kFloat) Expected("a value");
      rest_.remove_prefix(4);
      return field.kind == air::FieldKind::kFloat ? out_.Float(field.number, NAN) : out_.Bytes(field.number, "");
    }
    switch (field.kind) {
      case air::FieldKind::kMessage:
        return out_.Message(field.number, [&] { Message(field.message, depth + 1); });
      case air::FieldKind::kText:
        return out_.Bytes(field.number, Text());
      case air::FieldKind::kBytes:
        return out_.Bytes(field.number, is_json_ && !is_item ? WithoutEscapes(Text()) : Text());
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
      for (char c = Next(); c != quote; c = Next()) {
        if (c == '\\' && is_json_ && (rest_.substr(0, 1) == "u" || rest_.substr(0, 1) == "/")) {
          Next() == 'u' ? AppendUtf8(CodePoint()) : string_.push_back('/');
        } else {
          string_ += c == '\\' ? Escaped() : c;
        }
      }
    }
    return string_;
  }

  // Of a JSON escape, after its letter u. A character above 16 bits takes two of them.
  uint32_t CodePoint() {
    const auto unit = [&] {
      uint32_t value = 0;
      for (int i = 0; i < 4; ++i) {
        const int digit = DigitValue(Next());
        if (digit >= 16) Refuse({"'\\u' needs four hexadecimal digits"});
        value = 16 * value + digit;
      }
      return value;
    };
    const uint32_t first = unit();
    if (first >> 10 != 0xD800 >> 10 || rest_.substr(0, 2) != "\\u") return first;
    rest_.remove_prefix(2);
    return 0x10000 + ((first & 0x3FF) << 10 | (unit() & 0x3FF));
  }

  void AppendUtf8(uint32_t code) {
    constexpr uint8_t kLeads[] = {0, 0xC0, 0xE0, 0xF0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    string_ += static_cast<char>(kLeads[following] | code >> 6 * following);
    while (following-- > 0) string_ += static_cast<char>(0x80 | (code >> 6 * following & 0x3F));
  }

  // atc escapes a single string of bytes as C does, and then as JSON does. Older releases left out the first step.
  static std::string WithoutEscapes(std::string_view escaped) {
    constexpr std::string_view kWritten = "nrt\"'\\0123";
    TextParser parser(escaped);
    std::string bytes;
    for (std::string_view &rest = parser.rest_ = escaped; !rest.empty();) {
      const char c = rest[0];
      rest.remove_prefix(1);
      bytes += c == '\\' && !rest.empty() && kWritten.find(rest[0]) != kWritten.npos ? parser.Escaped() : c;
    }
    return bytes;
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
  bool is_json_ = false;
  std::string string_;
  wire::Writer out_;
};

}  // namespace

std::string ParseModelText(std::string_view text) { return TextParser(text).Parse(); }

}  // namespace esgen::dump
