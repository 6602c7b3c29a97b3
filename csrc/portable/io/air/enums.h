// How a tensor descriptor in a file spells data types and formats.
#pragma once

#include <string>

#include "core/enums.h"

namespace esgen::air {

// Types that came after this release keep their numbers.
int64_t ToProtoDataType(DataType type);
DataType FromProtoDataType(int64_t number);

// "ND", or with a sub-format "FRACTAL_Z:32".
std::string LayoutName(Format format);
// FORMAT_RESERVED for an unknown name, as in GE.
Format ParseLayout(std::string_view layout);

}  // namespace esgen::air
