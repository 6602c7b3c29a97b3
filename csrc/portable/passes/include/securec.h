// The bounds-checked copies of CANN's securec library. Each returns EOK, or an error and writes nothing.
#ifndef ESGEN_SECUREC_H_
#define ESGEN_SECUREC_H_

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define EOK 0
typedef int errno_t;

static inline errno_t memcpy_s(void *target, size_t room, const void *source, size_t size) {
  if (target == NULL || source == NULL) return EINVAL;
  if (size > room) return ERANGE;
  memmove(target, source, size);
  return EOK;
}

static inline errno_t memset_s(void *target, size_t room, int byte, size_t size) {
  if (target == NULL) return EINVAL;
  if (size > room) return ERANGE;
  memset(target, byte, size);
  return EOK;
}

// These two write at most `count` characters, and return their number, or -1 if the text was cut short.
static inline int vsnprintf_s(char *target, size_t room, size_t count, const char *format, va_list arguments) {
  const size_t size = count < room ? count + 1 : room;
  const int length = vsnprintf(target, size, format, arguments);
  return (size_t)length < size ? length : -1;
}

static inline int snprintf_s(char *target, size_t room, size_t count, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf_s(target, room, count, format, arguments);
  va_end(arguments);
  return length;
}

#endif
