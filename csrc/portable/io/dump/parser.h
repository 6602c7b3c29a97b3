// Reads protobuf's text format, by the table of fields.
#pragma once

#include <string>
#include <string_view>

#include "io/air/messages.h"

namespace esgen::dump {

// The fields of `message` in the wire format. Throws Error, with the line, on anything else.
std::string ParseText(const air::FieldDef *message, std::string_view text);

}  // namespace esgen::dump
