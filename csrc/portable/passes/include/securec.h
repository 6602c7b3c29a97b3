// The bounds-checked copies of CANN's securec library. Each returns EOK, or an error and writes nothing.
#ifndef ESGEN_SECUREC_H_
#define ESGEN_SECUREC_H_

#include <errno.h>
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

#endif
