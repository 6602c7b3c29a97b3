#include "core/enums.h"

#include "esgen_error.h"

namespace esgen {

std::string_view NameOf(DataType type) {
#define ESGEN_CASE(name, number, bits) \
  case number:                         \
    return #name;
  switch (static_cast<int32_t>(type)) { ESGEN_DATA_TYPES(ESGEN_CASE) }
#undef ESGEN_CASE
  return {};
}

std::string_view NameOf(Format format) {
#define ESGEN_CASE(name, number) \
  case number:                   \
    return #name;
  switch (format & 0xff) { ESGEN_FORMATS(ESGEN_CASE) }
#undef ESGEN_CASE
  return {};
}

int BitsOf(DataType type) {
#define ESGEN_CASE(name, number, bits) \
  case number:                         \
    return bits;
  switch (static_cast<int32_t>(type)) { ESGEN_DATA_TYPES(ESGEN_CASE) }
#undef ESGEN_CASE
  return 0;
}

DataType CheckedDataType(int64_t number) {
  const auto type = static_cast<DataType>(number);
  if (type != number || NameOf(type).empty()) Fail({number, " is no data type"});
  return type;
}

Format CheckedFormat(int64_t number) {
  const auto format = static_cast<Format>(number);
  if (format != number || number < 0 || NameOf(format).empty()) Fail({number, " is no format"});
  return format;
}

}  // namespace esgen
