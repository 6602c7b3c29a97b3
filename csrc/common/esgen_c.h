/* What the generated C headers give their users. The generated sources do without it, which lets a build touch this
 * file to recompile the users of a changed header and nothing else. */
#ifndef ESGEN_C_H_
#define ESGEN_C_H_

#include "esgen_base.h"
#ifdef __cplusplus
#include "graph/types.h"
#endif

#endif
