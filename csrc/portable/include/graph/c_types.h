/* GE's data types and formats. */
#ifndef ESGEN_GRAPH_C_TYPES_H_
#define ESGEN_GRAPH_C_TYPES_H_

/* CANN has a header of this name too, so the include path alone chooses the backend. */
#define ESGEN_PORTABLE 1

#include "esgen_enums.h"

#define ESGEN_C_DATA_TYPE(name, number, bits) C_##name = number,
#define ESGEN_C_FORMAT(name, number) C_##name = number,

/* The last members widen the enums, so that C++ can receive, and then refuse, any number that C passes. */
typedef enum { ESGEN_DATA_TYPES(ESGEN_C_DATA_TYPE) C_DT_MAX, ESGEN_ANY_DATA_TYPE = -0x7fffffff - 1 } C_DataType;
typedef enum {
  ESGEN_FORMATS(ESGEN_C_FORMAT) C_FORMAT_END,
  C_FORMAT_MAX = 0xff,
  ESGEN_ANY_FORMAT = -0x7fffffff - 1
} C_Format;

#undef ESGEN_C_DATA_TYPE
#undef ESGEN_C_FORMAT

#endif
