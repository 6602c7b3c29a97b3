#include "log/log.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace esgen::op_log {

bool IsOn(Level level) {
  static const char *const setting = std::getenv("ASCEND_GLOBAL_LOG_LEVEL");
  return level >= (setting != nullptr ? std::atoi(setting) : kError);
}

void Print(Level level, const char *subject, const char *format, ...) {
  constexpr const char *kLabels[] = {"debug", "info", "warning", "error"};
  if (!IsOn(level)) return;
  std::fprintf(stderr, "%s: %s: ", subject, kLabels[level]);
  va_list arguments;
  va_start(arguments, format);
  std::vfprintf(stderr, format, arguments);
  va_end(arguments);
  std::fputc('\n', stderr);
}

}  // namespace esgen::op_log
