#include "graph/utils/type_utils.h"

#include "core/enums.h"

namespace ge {

std::string TypeUtils::DataTypeToSerialString(DataType type) {
  const std::string_view name = type == DT_BF16 ? "DT_BFLOAT16" : esgen::NameOf(type);
  return std::string(name.empty() ? "UNDEFINED" : name);
}

std::string TypeUtils::FormatToSerialString(Format format) {
  const std::string_view name = esgen::NameOf(format);
  return std::string(name.empty() ? "RESERVED" : name.substr(sizeof "FORMAT_" - 1));
}

DataType TypeUtils::SerialStringToDataType(const std::string &text) {
  for (int32_t number = 0; number < DT_MAX; ++number) {
    if (text != "UNDEFINED" && DataTypeToSerialString(DataType{number}) == text) return DataType{number};
  }
  return DT_UNDEFINED;
}

Format TypeUtils::SerialStringToFormat(const std::string &text) {
  for (int32_t number = 0; number < FORMAT_END; ++number) {
    if (text != "RESERVED" && FormatToSerialString(Format{number}) == text) return Format{number};
  }
  return FORMAT_RESERVED;
}

bool TypeUtils::GetDataTypeLength(DataType type, uint32_t &bytes) {
  const int bits = esgen::BitsOf(type);
  if (bits == 0 || bits % 8 != 0) return false;
  bytes = bits / 8;
  return true;
}

}  // namespace ge
