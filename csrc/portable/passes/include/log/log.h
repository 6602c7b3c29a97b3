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
ESGEN_API void Print(Level level, const char *subject, const char *format = "", ...);

// Prints "invalid <what> of <parameter>: <value>", and then `relation` and `detail`.
template <typename Parameter, typename Value, typename Detail>
void PrintInvalid(const char *what, const char *relation, const std::string &subject, const Parameter &parameter,
                  const Value &value, const Detail &detail) {
  std::ostringstream text;
  text << "invalid " << what << " of " << parameter << ": " << value << relation << detail;
  Print(kError, subject.c_str(), "%s", text.str().c_str());
}

}  // namespace esgen::op_log

namespace Ops::Base {

inline const char *GetSafeStr(const char *text) { return text != nullptr ? text : "nil"; }
inline const char *GetSafeStr(const std::string &text) { return text.c_str(); }
inline std::string GetOpInfo(const char *name) { return GetSafeStr(name); }
inline std::string GetOpInfo(const std::string &name) { return name; }
template <typename Context>
auto GetOpInfo(const Context *context) -> decltype(std::string(context->GetNodeName())) {
  return GetSafeStr(context != nullptr ? context->GetNodeName() : nullptr);
}

}  // namespace Ops::Base

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define ESGEN_OP_LOG(level, subject, ...)                                                                     \
  do {                                                                                                        \
    if (::esgen::op_log::IsOn(::esgen::op_log::level))                                                        \
      ::esgen::op_log::Print(::esgen::op_log::level, ::Ops::Base::GetOpInfo(subject).c_str(), ##__VA_ARGS__); \
  } while (false)
#define OP_LOGD(...) ESGEN_OP_LOG(kDebug, __VA_ARGS__)
#define OP_LOGI(...) ESGEN_OP_LOG(kInfo, __VA_ARGS__)
#define OP_LOGW(...) ESGEN_OP_LOG(kWarning, __VA_ARGS__)
#define OP_LOGE(...) ESGEN_OP_LOG(kError, __VA_ARGS__)
#define D_OP_LOGD OP_LOGD
#define D_OP_LOGI OP_LOGI
#define D_OP_LOGW OP_LOGW
#define D_OP_LOGE OP_LOGE
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define OP_LOGE_LIBOPAPI_REPORT OP_LOGE
#define REPORT_INNER_ERR_MSG OP_LOGE

#define OP_CHECK_IF(condition, log, leave) \
  do {                                     \
    if (condition) {                       \
      log;                                 \
      leave;                               \
    }                                      \
  } while (false)

#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)

// These take a subject, a parameter, its value, and the value that was expected.
#define ESGEN_OP_LOG_UNEXPECTED(what, ...) ::esgen::op_log::PrintInvalid(what, ", expected ", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) ESGEN_OP_LOG_UNEXPECTED("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) ESGEN_OP_LOG_UNEXPECTED("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) ESGEN_OP_LOG_UNEXPECTED("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) ESGEN_OP_LOG_UNEXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) ESGEN_OP_LOG_UNEXPECTED("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) ESGEN_OP_LOG_UNEXPECTED("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) ESGEN_OP_LOG_UNEXPECTED("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) ESGEN_OP_LOG_UNEXPECTED("tensor count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) ESGEN_OP_LOG_UNEXPECTED("value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(...) ESGEN_OP_LOG_UNEXPECTED("value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(...) ESGEN_OP_LOG_UNEXPECTED("length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(...) ESGEN_OP_LOG_UNEXPECTED("type", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(...) ESGEN_OP_LOG_UNEXPECTED("format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(...) ESGEN_OP_LOG_UNEXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(...) ESGEN_OP_LOG_UNEXPECTED("size", __VA_ARGS__)

// These take a subject, a parameter, its value, and a reason.
#define ESGEN_OP_LOG_REASON(what, ...) ::esgen::op_log::PrintInvalid(what, "; ", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) ESGEN_OP_LOG_REASON("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) ESGEN_OP_LOG_REASON("types", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) ESGEN_OP_LOG_REASON("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) ESGEN_OP_LOG_REASON("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) ESGEN_OP_LOG_REASON("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) ESGEN_OP_LOG_REASON("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) ESGEN_OP_LOG_REASON("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) ESGEN_OP_LOG_REASON("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) ESGEN_OP_LOG_REASON("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) ESGEN_OP_LOG_REASON("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) ESGEN_OP_LOG_REASON("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) ESGEN_OP_LOG_REASON("tensor counts", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) ESGEN_OP_LOG_REASON("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) ESGEN_OP_LOG_REASON("values", __VA_ARGS__)

#define OP_LOGE_WITH_INVALID_INPUT(subject, name) OP_LOGE(subject, "%s is missing", ::Ops::Base::GetSafeStr(name))
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(subject, name, reason) \
  OP_LOGE(subject, "invalid %s: %s", ::Ops::Base::GetSafeStr(name), ::Ops::Base::GetSafeStr(reason))
#define OP_LOGE_FOR_INVALID_GRAPH_NODE(name, reason) \
  OP_LOGE(name, "invalid graph node: %s", ::Ops::Base::GetSafeStr(reason))

#endif
