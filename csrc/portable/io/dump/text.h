// Protobuf's text format, laid out as protobuf's own printer does.
#pragma once

#include <string>
#include <string_view>

#include "io/air/messages.h"

namespace esgen::dump {

class TextWriter {
 public:
  // A number, or the name of an enumerator.
  void Word(std::string_view field, std::string_view value);
  void String(std::string_view field, std::string_view value);
  void Open(std::string_view field);
  void Close();
  // Encoded fields of `message`, which CheckMessage would accept.
  void Fields(const air::FieldDef *message, std::string_view bytes);

  std::string Take() { return std::move(text_); }

 private:
  void Start(std::string_view field);

  std::string text_;
  size_t depth_ = 0;
};

// As printf gives it in the "C" locale. `format` takes a precision and a double.
std::string FormatReal(const char *format, int precision, double value);

}  // namespace esgen::dump
