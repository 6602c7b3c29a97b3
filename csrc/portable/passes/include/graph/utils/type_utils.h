#ifndef ESGEN_GRAPH_UTILS_TYPE_UTILS_H_
#define ESGEN_GRAPH_UTILS_TYPE_UTILS_H_

#include <string>

#include "graph/tensor.h"

namespace ge {
inline namespace portable {

// Data types are spelt "DT_FLOAT", and formats "NCHW". Other text gives DT_UNDEFINED and FORMAT_RESERVED.
class ESGEN_API TypeUtils {
 public:
  static std::string DataTypeToSerialString(DataType type);
  static std::string FormatToSerialString(Format format);
  static DataType SerialStringToDataType(const std::string &text);
  static Format SerialStringToFormat(const std::string &text);
  static bool GetDataTypeLength(DataType type, uint32_t &bytes);

  static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
  static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
  static DataType AscendStringToDataType(const AscendString &text) { return SerialStringToDataType(text.GetString()); }
  static Format AscendStringToFormat(const AscendString &text) { return SerialStringToFormat(text.GetString()); }
  static Format DataFormatToFormat(const std::string &text) { return SerialStringToFormat(text); }
  static Format DataFormatToFormat(const AscendString &text) { return AscendStringToFormat(text); }
};

}  // namespace portable
}  // namespace ge

#endif
