/* Operator descriptors, and the one call that turns a descriptor and its arguments into a node. */
#ifndef ESGEN_OP_H_
#define ESGEN_OP_H_

#include "esgen_base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Descriptors cross between Python extensions that were built apart: change this with any layout below. */
#define ESGEN_OP_ABI_VERSION 1

typedef enum EsgenPortKind { ESGEN_REQUIRED, ESGEN_OPTIONAL, ESGEN_DYNAMIC } EsgenPortKind;

typedef enum EsgenAttrType {
  ESGEN_INT,
  ESGEN_FLOAT,
  ESGEN_BOOL,
  ESGEN_STRING,
  ESGEN_TYPE,
  ESGEN_TENSOR,
  ESGEN_LIST_INT,
  ESGEN_LIST_FLOAT,
  ESGEN_LIST_BOOL,
  ESGEN_LIST_TYPE,
  ESGEN_LIST_STRING,
  ESGEN_LIST_LIST_INT
} EsgenAttrType;

/* One argument, or one default. Members that its kind does not use are zero. */
typedef struct EsgenValue {
  const void *data;         /* a holder, graph, tensor or string; or the elements of a list, typed as in the C API */
  int64_t number;           /* an Int, Bool or Type; the size of a dynamic output; the length of a list */
  const int64_t *row_sizes; /* of a ListListInt */
  float real;               /* a Float */
} EsgenValue;

/* An input, an output or a subgraph. */
typedef struct EsgenPort {
  const char *name;
  EsgenPortKind kind;
} EsgenPort;

/* Some Int attributes only repeat the size of the operator's dynamic inputs, or of its dynamic output. */
typedef enum EsgenAttrRole { ESGEN_PLAIN, ESGEN_COUNTS_INPUTS, ESGEN_COUNTS_OUTPUTS } EsgenAttrRole;

typedef struct EsgenAttr {
  const char *name;
  EsgenAttrType type;
  EsgenAttrRole role;
  const EsgenValue *default_value; /* null when the attribute is required */
} EsgenAttr;

typedef struct EsgenOp {
  const char *type;
  const EsgenPort *ports; /* inputs, then outputs, then subgraphs */
  const EsgenAttr *attrs;
  uint16_t input_count;
  uint16_t output_count;
  uint16_t subgraph_count;
  uint16_t attr_count;
} EsgenOp;

/* One output port: `tensor`, or for a dynamic port an array that the builder owns. */
typedef struct EsgenResult {
  EsCTensorHolder *tensor;
  EsCTensorHolder **tensors;
  int64_t count;
} EsgenResult;

/* Checks a call and adds its node.
 *
 * `args` has one value per input, per dynamic output, per subgraph and per attribute, each group in prototype order.
 * `builder` may be null when an input names it. Subgraphs and Tensor attributes pass to the callee even when the
 * call fails; a null optional Tensor is the empty one.
 * `results` has one entry per output port, or a single one, the node's control handle, if there are no outputs.
 * A failed call prints its cause to stderr, zeroes `results` and leaves the graph as it was. */
ESGEN_BACKEND_API void EsgenAddNode(const EsgenOp *op, EsCGraphBuilder *builder, const EsgenValue *args,
                                    EsgenResult *results);

#ifdef __cplusplus
}
#endif

#endif
