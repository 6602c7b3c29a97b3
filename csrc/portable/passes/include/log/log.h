// The logging macros of CANN's operator repositories. They print to stderr: errors, or all from ASCEND_GLOBAL_LOG_LEVEL
// on.
#ifndef ESGEN_LOG_LOG_H_
#define ESGEN_LOG_LOG_H_

#include <cinttypes>
#include <sstream>
#include <string>

#include "esgen_base.h"
#include "graph/error_codes.h"
#include "graph/types.h"

namespace esgen::op_log {

enum Level { kDebug, kInfo, kWarning, kError };

ESGEN_API bool IsOn(Level level);
ESGEN_API void Print(Level level, const char *subject, const char *format, ...);

template <typename... Details>
void PrintDetails(const char *subject, const char *fault, const Details &...details) {
  std::ostringstream text;
  ((text << ", " << details), ...);
  Print(kError, subject, "%s%s", fault, text.str().c_str());
}

}  // namespace esgen::op_log

namespace Ops::Base {

inline const char *GetSafeStr(const char *text) { return text != nullptr ? text : "nil"; }
inline const char *GetSafeStr(const std::string &text) { return text.c_str(); }
inline std::string GetOpInfo(const char *name) { return GetSafeStr(name); }
inline std::string GetOpInfo(const std::string &name) { return name; }

}  // namespace Ops::Base

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define ESGEN_OP_LOG(level, subject, ...)                                                            \
  do {                                                                                               \
    if (::esgen::op_log::IsOn(::esgen::op_log::level))                                               \
      ::esgen::op_log::Print(::esgen::op_log::level, ::Ops::Base::GetSafeStr(subject), __VA_ARGS__); \
  } while (false)
#define OP_LOGD(subject, ...) ESGEN_OP_LOG(kDebug, subject, __VA_ARGS__)
#define OP_LOGI(subject, ...) ESGEN_OP_LOG(kInfo, subject, __VA_ARGS__)
#define OP_LOGW(subject, ...) ESGEN_OP_LOG(kWarning, subject, __VA_ARGS__)
#define OP_LOGE(subject, ...) ESGEN_OP_LOG(kError, subject, __VA_ARGS__)
#define D_OP_LOGD OP_LOGD
#define D_OP_LOGI OP_LOGI
#define D_OP_LOGW OP_LOGW
#define D_OP_LOGE OP_LOGE
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define REPORT_INNER_ERR_MSG OP_LOGE

#define OP_CHECK_IF(condition, log, leave) \
  do {                                     \
    if (condition) {                       \
      log;                                 \
      leave;                               \
    }                                      \
  } while (false)

#define ESGEN_OP_LOG_INVALID(what, subject, ...) \
  ::esgen::op_log::PrintDetails(::Ops::Base::GetSafeStr(subject), "invalid " what, __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) ESGEN_OP_LOG_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) ESGEN_OP_LOG_INVALID("dtypes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) ESGEN_OP_LOG_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) ESGEN_OP_LOG_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) ESGEN_OP_LOG_INVALID("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) ESGEN_OP_LOG_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_GRAPH_NODE(...) ESGEN_OP_LOG_INVALID("graph node", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) ESGEN_OP_LOG_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) ESGEN_OP_LOG_INVALID("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) ESGEN_OP_LOG_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) ESGEN_OP_LOG_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) ESGEN_OP_LOG_INVALID("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) ESGEN_OP_LOG_INVALID("value", __VA_ARGS__)

#endif
