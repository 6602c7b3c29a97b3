#ifndef ESGEN_GRAPH_ERROR_CODES_H_
#define ESGEN_GRAPH_ERROR_CODES_H_

#include <cstdint>

namespace ge {
inline namespace portable {

using graphStatus = uint32_t;
using Status = uint32_t;

constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304;
constexpr Status SUCCESS = GRAPH_SUCCESS;
constexpr Status FAILED = GRAPH_FAILED;

}  // namespace portable
}  // namespace ge

#endif
