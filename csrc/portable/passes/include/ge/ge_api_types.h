// Keys for CustomPassContext::GetOptionValue.
#ifndef ESGEN_GE_GE_API_TYPES_H_
#define ESGEN_GE_GE_API_TYPES_H_

#include "graph/error_codes.h"

namespace ge {
inline namespace portable {

namespace configure_option {

constexpr const char *SOC_VERSION = "ge.socVersion";
constexpr const char *DETERMINISTIC = "ge.deterministic";

}  // namespace configure_option

}  // namespace portable
}  // namespace ge

#endif
