// Protobuf's text format, laid out as protobuf's own printer does.
#pragma once

#include <string>
#include <string_view>

#include "io/air/messages.h"
#include "io/air/wire.h"

namespace esgen::dump {

// Collects text, and hands it on in blocks.
class Buffer {
 public:
  explicit Buffer(const wire::Sink &sink) : sink_(sink) {}

  void FlushIfFull() {
    if (text.size() >= size_t{1} << 18) Flush();
  }
  void Flush() {
    sink_(text);
    text.clear();
  }

  std::string text;

 private:
  const wire::Sink &sink_;
};

class TextWriter {
 public:
  explicit TextWriter(Buffer &buffer) : buffer_(buffer), text_(buffer.text) {}

  // A number, or the name of an enumerator.
  void Word(std::string_view field, std::string_view value);
  void String(std::string_view field, std::string_view value);
  void Open(std::string_view field);
  void Close();
  // Encoded fields of `message`, which CheckMessage would accept.
  void Fields(const air::FieldDef *message, std::string_view bytes);

 private:
  void Start(std::string_view field);

  Buffer &buffer_;
  std::string &text_;
  size_t depth_ = 0;
};

// The word for a bool or an enumerator. Empty if it has none.
std::string_view NameOfValue(air::FieldKind kind, int64_t value);

// As printf gives it in the "C" locale. `format` takes a precision and a double.
std::string FormatReal(const char *format, int precision, double value);

}  // namespace esgen::dump
