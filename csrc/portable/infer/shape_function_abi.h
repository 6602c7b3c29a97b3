// How the runtime calls a vendor's compiled InferShape and InferDataType. An operator package is built apart from the
// runtime, so only plain data crosses. Change ESGEN_OP_ABI_VERSION with any layout here.
#pragma once

#include <cstddef>
#include <cstdint>

constexpr size_t kEsgenMaxRank = 25;  // As in CANN.

struct EsgenShapeTensor {
  int32_t dtype;   // DT_UNDEFINED if it is not known, or was not set.
  int32_t format;  // FORMAT_RESERVED if it is not known.
  bool has_shape;  // False for an output that the function did not write.
  size_t rank;
  int64_t sizes[kEsgenMaxRank];
  const void *value;  // An input's elements, or null if they are not all known.
};

// A list attribute. The elements of a list of lists are EsgenShapeLists too.
struct EsgenShapeList {
  size_t size;
  const void *elements;
};

struct EsgenShapeAttr {
  const char *name;
  const void *value;  // Text, an EsgenShapeList, or a number in eight bytes. Null if the kind is not supported.
};

// The connected inputs, or the outputs.
struct EsgenShapeTensors {
  EsgenShapeTensor *items;
  size_t count;
  const size_t *count_by_port;
  size_t port_count;
};

// What happened during a call. Inputs are numbered from 1, so that 0 means none.
struct EsgenShapeNotes {
  size_t short_input;       // The first input that was read past its rank,
  size_t missing_axis;      // and the axis that was read.
  size_t undeclared_input;  // The first input whose value was read without a declared dependency.
  char error[512];          // The first error that was logged.
  char printed[512];        // What was written with printf.
};

struct EsgenShapeCall {
  const char *node_name;
  const char *soc;  // Empty if no chip was chosen.
  EsgenShapeTensors inputs, outputs;
  const EsgenShapeAttr *attrs;  // The prototype's, in its order, and then any others that the node has.
  size_t declared_attr_count, attr_count;
  int64_t size_past_rank;  // What a read past an input's rank gives.
  EsgenShapeNotes notes;
};

enum class EsgenShapeStatus : int32_t {
  kDone,
  kRefused,
  kNeedsMore,  // The function asked for something that is not known, and was stopped.
  kCrashed,
};

// InferShape or InferDataType.
struct EsgenShapeStep {
  const char *file;  // Null if the operator has no such function.
  EsgenShapeStatus (*run)(const struct EsgenShapeFunction &function, EsgenShapeCall &call);
};

struct EsgenShapeFunction {
  EsgenShapeStep infer_types, infer_shapes;
};
