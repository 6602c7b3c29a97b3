// Reads protobuf's text format, and the JSON of `atc --mode=1`, by the table of fields.
#pragma once

#include <string>
#include <string_view>

namespace esgen::dump {

// A ModelDef in the wire format, from the text of one or of a single GraphDef. Throws Error, with the line, on anything
// else.
std::string ParseModelText(std::string_view text);

}  // namespace esgen::dump
