// What an operator package hands to esgen._core. The two are built apart, so only plain data crosses.
#pragma once

#include "esgen_op.h"

#define ESGEN_TEXT_OF(number) #number
#define ESGEN_CAPSULE_NAME_FOR(version) "esgen.operators.v1." ESGEN_TEXT_OF(version)
// Change the `v1` with any layout below.
#define ESGEN_CAPSULE_NAME ESGEN_CAPSULE_NAME_FOR(ESGEN_OP_ABI_VERSION)

struct EsgenFunction {
  const EsgenOp *op;
  const char *name;
  const char *parameters;   // Between spaces, in the order of EsgenAddNode's arguments; the builder follows the inputs.
  const char *result;       // For several outputs: the name of their class, then its fields. Otherwise empty.
  uint16_t required_count;  // Of the positional parameters.
  bool takes_builder;
  bool takes_numbers;
};

// Ends with an entry that has no `op`.
extern const EsgenFunction esgen_functions[];
