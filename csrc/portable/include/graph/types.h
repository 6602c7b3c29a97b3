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

constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;

}  // namespace portable
}  // namespace ge

#endif
