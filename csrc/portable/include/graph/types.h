#ifndef ESGEN_GRAPH_TYPES_H_
#define ESGEN_GRAPH_TYPES_H_

#include <cstddef>
#include <cstdint>

#include "graph/c_types.h"

namespace ge {
// CANN's source names under other link names, so that both can live in one process.
inline namespace portable {

using char_t = char;
using float32_t = float;
using float64_t = double;

#define ESGEN_DATA_TYPE(name, number, bits) name = number,
#define ESGEN_FORMAT(name, number) name = number,
enum DataType : int32_t { ESGEN_DATA_TYPES(ESGEN_DATA_TYPE) DT_MAX };
enum Format : int32_t { ESGEN_FORMATS(ESGEN_FORMAT) FORMAT_END, FORMAT_MAX = C_FORMAT_MAX };
#undef ESGEN_DATA_TYPE
#undef ESGEN_FORMAT

enum Placement : int32_t { kPlacementHost, kPlacementDevice };

// In bytes; 1000 plus the bits for a type of less than a byte; -1 for one of no fixed size.
constexpr int32_t kDataTypeSizeBitOffset = 1000;
constexpr int GetSizeByDataType(DataType type) {
#define ESGEN_DATA_TYPE(name, number, bits) \
  if (type == name && bits > 0) return bits % 8 == 0 ? bits / 8 : kDataTypeSizeBitOffset + bits;
  ESGEN_DATA_TYPES(ESGEN_DATA_TYPE)
#undef ESGEN_DATA_TYPE
  return -1;
}

// A format may carry a number, such as that of a convolution's groups, above its lowest byte.
constexpr int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
constexpr int32_t GetSubFormat(int32_t format) { return format >> 8 & 0xffff; }

constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;

}  // namespace portable
}  // namespace ge

#endif
