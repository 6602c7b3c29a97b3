// Names and sizes of data types and formats.
#pragma once

#include <cstdint>
#include <string_view>

#include "graph/types.h"

namespace esgen {

using ge::DataType;
using ge::Format;

// "DT_FLOAT" and "FORMAT_ND"; empty for a number that has no name. A format's sub-format bits are ignored.
std::string_view NameOf(DataType type);
std::string_view NameOf(Format format);

// 0 for types whose elements have no fixed size.
int BitsOf(DataType type);

// Return their argument, or throw if it has no name.
DataType CheckedDataType(int64_t number);
Format CheckedFormat(int64_t number);

}  // namespace esgen
