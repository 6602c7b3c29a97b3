/* Operator descriptors, and the one call that turns a descriptor and its arguments into a node. */
#ifndef ESGEN_OP_H_
#define ESGEN_OP_H_

#include "esgen_base.h"
#include "esgen_enums.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Separately built Python extensions share descriptors: change this with any layout below. */
#define ESGEN_OP_ABI_VERSION 3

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
  uint32_t symbol; /* ports with the same DATATYPE symbol, from 1 on, have one data type; 0 for none */
  uint64_t types;  /* bit n stands for data type n; 0 where the prototype's text is not understood */
} EsgenPort;

typedef struct EsgenAttr {
  const char *name;
  EsgenAttrType type;
  EsgenAttrRole role;
  const EsgenValue *default_value; /* null when the attribute is required */
} EsgenAttr;

/* Finds the compiled InferShape and InferDataType of an operator type in one library. Null if there are none. */
typedef const struct EsgenShapeFunction *EsgenFindShapeFunction(const char *type);

/* esgen_add_library(SHAPE_FUNCTIONS) defines this as the name of the library's finder. */
#ifdef ESGEN_SHAPE_FUNCTIONS
__attribute__((visibility("hidden"))) EsgenFindShapeFunction ESGEN_SHAPE_FUNCTIONS;
#else
#define ESGEN_SHAPE_FUNCTIONS 0
#endif

typedef struct EsgenOp {
  const char *type;
  const EsgenPort *ports; /* inputs, then outputs, then subgraphs */
  const EsgenAttr *attrs;
  uint16_t input_count;
  uint16_t output_count;
  uint16_t subgraph_count;
  uint16_t attr_count;
  const char *rule;                            /* the program that infers its outputs, or null */
  bool has_users_rule;                         /* a user's rule wins over a shape function, and ESGen's own does not */
  EsgenFindShapeFunction *find_shape_function; /* or null */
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

#ifdef ESGEN_PORTABLE
/* Makes `ops`, which ends with a null, findable by type until it is unregistered. It is not read before a search. */
ESGEN_API void EsgenRegisterOps(const char *library, const EsgenOp *const *ops);
ESGEN_API void EsgenUnregisterOps(const EsgenOp *const *ops);

/* The operators of this type in the linked libraries, from `index` 0 on, and then null. A user's library comes before
 * ESGen's own operators, and otherwise the libraries' names decide. */
ESGEN_API const EsgenOp *EsgenFindOp(const char *type, int64_t index);

/* Whether the program has registered a fusion pass. Patterns, and the tests of passes, hold wrong shapes on purpose;
 * so from then on, a builder only warns of a call that it would refuse for its types or shapes. */
ESGEN_API void EsgenNotePass(void);
ESGEN_API bool EsgenHasPasses(void);

/* The SoC that shape functions are told of, such as "Ascend910B3". It is empty until somebody chooses one. */
ESGEN_API void EsgenSetSoc(const char *soc);
ESGEN_API const char *EsgenSoc(void);

/* Makes a separately linked copy of the runtime, such as an extension's, use the registry of another copy. */
typedef struct EsgenRegistry {
  void (*register_ops)(const char *library, const EsgenOp *const *ops);
  void (*unregister_ops)(const EsgenOp *const *ops);
  const EsgenOp *(*find_op)(const char *type, int64_t index);
} EsgenRegistry;
ESGEN_API void EsgenJoinRegistry(const EsgenRegistry *other);
#endif

#ifdef __cplusplus
}

#if defined(ESGEN_PORTABLE) && !defined(ESGEN_DESCRIPTORS_ONLY)
/* Registers descriptors for as long as the library that holds them is loaded. */
#define ESGEN_REGISTER(name, library, ...)                                                                            \
  static const EsgenOp *const esgen_list_##name[] = {__VA_ARGS__, nullptr};                                           \
  __attribute__((constructor(101))) static void esgen_load_##name() { EsgenRegisterOps(library, esgen_list_##name); } \
  __attribute__((destructor(101))) static void esgen_unload_##name() { EsgenUnregisterOps(esgen_list_##name); }
#else
#define ESGEN_REGISTER(name, library, ...)
#endif

#ifdef ESGEN_PORTABLE
#define ESGEN_EXPORT_PLAIN_NAME(function, link_name)
#else
/* CANN's own headers, its Python and its arithmetic operators call a function by its plain name. */
#define ESGEN_EXPORT_PLAIN_NAME(function, link_name)                                \
  extern "C" ESGEN_API decltype(function) esgen_plain_##function __asm__(#function) \
      __attribute__((weak, alias("cann_" #link_name)));
#endif
#endif

#endif
