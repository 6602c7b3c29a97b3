#include "io/dump/text.h"

#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>

#include "io/air/enums.h"
#include "io/air/wire.h"

namespace esgen::dump {
namespace {

using air::FieldKind;

// Six digits where they give a normal value back, otherwise nine.
std::string ShortFloat(float value) {
  if (std::isnan(value)) return "nan";
  char six[32];
  std::snprintf(six, sizeof six, "%.6g", static_cast<double>(value));
  return FormatReal("%.*g", std::strtof(six, nullptr) == value && std::fpclassify(value) != FP_SUBNORMAL ? 6 : 9,
                    static_cast<double>(value));
}

void PrintUnknown(TextWriter &out, const wire::Field &field) {
  const std::string name = std::to_string(field.number);
  if (field.type == wire::kBytes) return out.String(name, field.payload);
  if (field.type == wire::kVarint) return out.Word(name, std::to_string(field.bits));
  char hex[24];
  std::snprintf(hex, sizeof hex, "0x%0*" PRIx64, field.type == wire::kFixed32 ? 8 : 16, field.bits);
  out.Word(name, hex);
}

void PrintKnown(TextWriter &out, const air::FieldDef &known, const wire::Field &field) {
  if (known.kind == FieldKind::kMessage) {
    out.Open(known.name);
    out.Fields(known.message, field.Bytes());
    out.Close();
  } else if (known.kind == FieldKind::kText || known.kind == FieldKind::kBytes) {
    out.String(known.name, field.Bytes());
  } else if (known.kind == FieldKind::kFloat) {
    std::vector<float> values;
    field.AppendFloats(values);
    for (const float value : values) out.Word(known.name, ShortFloat(value));
  } else {
    std::vector<int64_t> values;
    field.AppendInts(values);
    for (const int64_t value : values) {
      const std::string_view name = NameOfValue(known.kind, value);
      out.Word(known.name, name.empty() ? std::to_string(value) : std::string(name));
    }
  }
}

}  // namespace

std::string_view NameOfValue(FieldKind kind, int64_t value) {
  constexpr std::string_view kListTypes[] = {"VT_LIST_NONE",        "VT_LIST_STRING",   "VT_LIST_INT",
                                             "VT_LIST_FLOAT",       "VT_LIST_BOOL",     "VT_LIST_BYTES",
                                             "VT_LIST_TENSOR_DESC", "VT_LIST_TENSOR",   "VT_LIST_GRAPH",
                                             "VT_LIST_NAMED_ATTRS", "VT_LIST_DATA_TYPE"};
  if (kind == FieldKind::kBool) return value != 0 ? "true" : "false";
  if (kind == FieldKind::kListType && static_cast<uint64_t>(value) < std::size(kListTypes)) return kListTypes[value];
  return kind == FieldKind::kDataType && value >= 0 && value < INT32_MAX ? NameOf(air::FromProtoDataType(value)) : "";
}

std::string FormatReal(const char *format, int precision, double value) {
  char text[352];  // the largest double has 309 digits
  std::snprintf(text, sizeof text, format, precision, value);
  if (char *comma = std::strchr(text, ',')) *comma = '.';
  return text;
}

void TextWriter::Start(std::string_view field) { text_.append(2 * depth_, ' ').append(field); }

void TextWriter::Word(std::string_view field, std::string_view value) {
  Start(field);
  text_.append(": ").append(value) += '\n';
}

void TextWriter::String(std::string_view field, std::string_view value) {
  constexpr std::string_view kSpecial = "\n\r\t\"'\\", kEscaped = "nrt\"'\\";
  Start(field);
  text_ += ": \"";
  for (const char c : value) {
    const auto byte = static_cast<uint8_t>(c);
    if (byte >= 0x20 && byte < 0x7F && c != '"' && c != '\'' && c != '\\') {
      text_ += c;
    } else if (const size_t special = kSpecial.find(c); special != kSpecial.npos) {
      text_ += {'\\', kEscaped[special]};
    } else {
      text_ += '\\';
      for (const int shift : {6, 3, 0}) text_ += static_cast<char>('0' + (byte >> shift & 7));
    }
  }
  text_ += "\"\n";
}

void TextWriter::Open(std::string_view field) {
  Start(field);
  text_ += " {\n";
  ++depth_;
}

void TextWriter::Close() {
  --depth_;
  Start("}\n");
  buffer_.FlushIfFull();
}

void TextWriter::Fields(const air::FieldDef *message, std::string_view bytes) {
  // Fields print in the order of their numbers. Those that were kept as bytes may stand anywhere.
  bool sorted = true;
  uint32_t previous = 0;
  for (wire::Reader field(bytes); sorted && field.Next(); previous = field.number) sorted = previous <= field.number;
  if (!sorted) {
    for (const air::FieldDef *known = message; known->kind != FieldKind::kEnd; ++known) {
      for (wire::Reader field(bytes); field.Next();) {
        if (field.number == known->number) PrintKnown(*this, *known, field);
      }
    }
  }
  for (wire::Reader field(bytes); field.Next();) {
    const air::FieldDef *known = air::FindField(message, field.number);
    if (known == nullptr) {
      PrintUnknown(*this, field);
    } else if (sorted) {
      PrintKnown(*this, *known, field);
    }
  }
}

}  // namespace esgen::dump
