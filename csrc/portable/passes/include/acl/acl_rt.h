// Of ACL, passes use only the question which release they run in.
#ifndef ESGEN_ACL_ACL_RT_H_
#define ESGEN_ACL_ACL_RT_H_

#include <stdint.h>

#include "esgen_base.h"

typedef int aclError;
static const aclError ACL_SUCCESS = 0;

// Every package has the number of GE_COMPILER_VERSION_NUM.
extern "C" ESGEN_API aclError aclsysGetVersionNum(char *package, int32_t *number);

#endif
