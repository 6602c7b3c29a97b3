// The assertion macros that hand-written operator functions expect beside generated code. Every ES package has
// them in its es_log.h and a program sees only the first, so the guard and all public names are CANN's.
#ifndef CANN_GRAPH_ENGINE_ES_ELOG_H
#define CANN_GRAPH_ENGINE_ES_ELOG_H

#include <cstdarg>
#include <cstdio>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace ge {
namespace es {

// Converts to the value that means failure for whatever the asserting function returns.
struct EsErrorResult {
  operator graphStatus() const { return GRAPH_PARAM_INVALID; }
  template <typename T>
  operator std::unique_ptr<T>() const {
    return {};
  }
  template <typename T>
  operator std::shared_ptr<T>() const {
    return {};
  }
  template <typename T>
  operator T() const {
    return T();
  }
};

inline std::vector<char> CreateErrorMsg() { return {}; }

// The formatted text with its terminator, or nothing if the text is empty.
inline std::vector<char> CreateErrorMsg(const char *format, ...) {
  va_list values;
  va_start(values, format);
  const int length = std::vsnprintf(nullptr, 0, format, values);
  va_end(values);
  if (length <= 0) return {};
  std::vector<char> text(static_cast<size_t>(length) + 1);
  va_start(values, format);
  std::vsnprintf(text.data(), text.size(), format, values);
  va_end(values);
  return text;
}

template <typename T, typename... Args>
std::unique_ptr<T> EsMakeUnique(Args &&...args) {
  return std::unique_ptr<T>(new (std::nothrow) T(std::forward<Args>(args)...));
}

inline EsErrorResult ReportFailedAssertion(const char *function, int line, const char *condition,
                                           const std::vector<char> &message) {
  std::fprintf(stderr, "%s, line %d: %s%s\n", function, line, message.empty() ? "assertion failed: " : "",
               message.empty() ? condition : message.data());
  return {};
}

}  // namespace es
}  // namespace ge

// Callers may leave out the semicolon, as they can with CANN's macros.
#define ESGEN_ASSERT(condition, ...)                                                                                 \
  do {                                                                                                               \
    if (!(condition)) {                                                                                              \
      return ::ge::es::ReportFailedAssertion(__func__, __LINE__, #condition, ::ge::es::CreateErrorMsg(__VA_ARGS__)); \
    }                                                                                                                \
  } while (false);

#define ES_ASSERT(condition, unused, ...) ESGEN_ASSERT(condition, __VA_ARGS__)
#define ES_ASSERT_TRUE(value, ...) ESGEN_ASSERT(value, __VA_ARGS__)
#define ES_ASSERT_NOTNULL(value, ...) ESGEN_ASSERT((value) != nullptr, __VA_ARGS__)
#define ES_ASSERT_SUCCESS(value, ...) ESGEN_ASSERT((value) == ::ge::SUCCESS, __VA_ARGS__)
#define ES_ASSERT_GRAPH_SUCCESS(value, ...) ESGEN_ASSERT((value) == ::ge::GRAPH_SUCCESS, __VA_ARGS__)
#define ES_ASSERT_RT_OK(value, ...) ESGEN_ASSERT((value) == 0, __VA_ARGS__)
#define ES_ASSERT_EOK(value, ...) ESGEN_ASSERT((value) == 0, __VA_ARGS__)
#define ES_ASSERT_HYPER_SUCCESS(value, ...) ESGEN_ASSERT((value).IsSuccess(), __VA_ARGS__)

#endif
