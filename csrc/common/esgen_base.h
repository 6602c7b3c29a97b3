/* The ES base API as C99, for either backend. (CANN's own declarations need a C++ compiler.)
 *
 * A function that fails prints its cause to stderr and returns null or a non-zero status.
 * Holders belong to their builder and are valid until it is destroyed. */
#ifndef ESGEN_BASE_H_
#define ESGEN_BASE_H_

#include <stdbool.h>
#include <stdint.h>

#include "graph/c_types.h"

#define ESGEN_API __attribute__((visibility("default")))

#ifdef ESGEN_PORTABLE
/* CANN's Python loads its libraries globally, so a symbol with CANN's name would bind to CANN's code. */
#define ESGEN_LINK_NAME(name) __asm__("esgen_" #name)
#define ESGEN_CANN_LINK_NAME(name)
#define ESGEN_BACKEND_API ESGEN_API
/* What the C++ functions pass for an optional input that is left out, and so cannot be the result of a failed call. */
#define ESGEN_ABSENT (reinterpret_cast<EsCTensorHolder *>(1))
#else
#define ESGEN_LINK_NAME(name)
#define ESGEN_CANN_LINK_NAME(name) __asm__("cann_" #name)
#define ESGEN_ABSENT nullptr
/* On CANN, each generated library carries its own adapter. */
#define ESGEN_BACKEND_API __attribute__((visibility("hidden")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct EsCGraphBuilder EsCGraphBuilder;
typedef struct EsCTensorHolder EsCTensorHolder;
typedef struct EsCGraph EsCGraph;   /* a ge::Graph */
typedef struct EsCNode EsCNode;     /* a ge::GNode */
typedef struct EsCTensor EsCTensor; /* a ge::Tensor */

ESGEN_API EsCGraphBuilder *EsCreateGraphBuilder(const char *name) ESGEN_LINK_NAME(EsCreateGraphBuilder);
ESGEN_API void EsDestroyGraphBuilder(EsCGraphBuilder *builder) ESGEN_LINK_NAME(EsDestroyGraphBuilder);
ESGEN_API uint32_t EsSetGraphOutput(EsCTensorHolder *tensor, int64_t output_index) ESGEN_LINK_NAME(EsSetGraphOutput);
ESGEN_API EsCGraph *EsBuildGraphAndReset(EsCGraphBuilder *builder) ESGEN_LINK_NAME(EsBuildGraphAndReset);

ESGEN_API EsCTensorHolder *EsCreateGraphInput(EsCGraphBuilder *builder, int64_t index)
    ESGEN_LINK_NAME(EsCreateGraphInput);
ESGEN_API EsCTensorHolder *EsCreateGraphInputWithDetails(EsCGraphBuilder *builder, int64_t index, const char *name,
                                                         const char *type, C_DataType data_type, C_Format format,
                                                         const int64_t *shape, int64_t dim_num)
    ESGEN_LINK_NAME(EsCreateGraphInputWithDetails);
ESGEN_API EsCTensorHolder *EsCreateVariable(EsCGraphBuilder *builder, int32_t index, const char *name)
    ESGEN_LINK_NAME(EsCreateVariable);

ESGEN_API EsCTensorHolder *EsCreateConstInt64(EsCGraphBuilder *builder, const int64_t *value, const int64_t *dims,
                                              int64_t dim_num) ESGEN_LINK_NAME(EsCreateConstInt64);
ESGEN_API EsCTensorHolder *EsCreateConstInt32(EsCGraphBuilder *builder, const int32_t *value, const int64_t *dims,
                                              int64_t dim_num) ESGEN_LINK_NAME(EsCreateConstInt32);
ESGEN_API EsCTensorHolder *EsCreateConstUInt64(EsCGraphBuilder *builder, const uint64_t *value, const int64_t *dims,
                                               int64_t dim_num) ESGEN_LINK_NAME(EsCreateConstUInt64);
ESGEN_API EsCTensorHolder *EsCreateConstUInt32(EsCGraphBuilder *builder, const uint32_t *value, const int64_t *dims,
                                               int64_t dim_num) ESGEN_LINK_NAME(EsCreateConstUInt32);
ESGEN_API EsCTensorHolder *EsCreateConstFloat(EsCGraphBuilder *builder, const float *value, const int64_t *dims,
                                              int64_t dim_num) ESGEN_LINK_NAME(EsCreateConstFloat);

ESGEN_API EsCTensorHolder *EsCreateVectorInt64(EsCGraphBuilder *builder, const int64_t *value, int64_t size)
    ESGEN_LINK_NAME(EsCreateVectorInt64);
ESGEN_API EsCTensorHolder *EsCreateVectorInt32(EsCGraphBuilder *builder, const int32_t *value, int64_t size)
    ESGEN_LINK_NAME(EsCreateVectorInt32);
ESGEN_API EsCTensorHolder *EsCreateVectorUInt64(EsCGraphBuilder *builder, const uint64_t *value, int64_t size)
    ESGEN_LINK_NAME(EsCreateVectorUInt64);
ESGEN_API EsCTensorHolder *EsCreateVectorUInt32(EsCGraphBuilder *builder, const uint32_t *value, int64_t size)
    ESGEN_LINK_NAME(EsCreateVectorUInt32);
ESGEN_API EsCTensorHolder *EsCreateVectorFloat(EsCGraphBuilder *builder, const float *value, int64_t size)
    ESGEN_LINK_NAME(EsCreateVectorFloat);

ESGEN_API EsCTensorHolder *EsCreateScalarInt64(EsCGraphBuilder *builder, int64_t value)
    ESGEN_LINK_NAME(EsCreateScalarInt64);
ESGEN_API EsCTensorHolder *EsCreateScalarInt32(EsCGraphBuilder *builder, int32_t value)
    ESGEN_LINK_NAME(EsCreateScalarInt32);
ESGEN_API EsCTensorHolder *EsCreateScalarUInt64(EsCGraphBuilder *builder, uint64_t value)
    ESGEN_LINK_NAME(EsCreateScalarUInt64);
ESGEN_API EsCTensorHolder *EsCreateScalarUInt32(EsCGraphBuilder *builder, uint32_t value)
    ESGEN_LINK_NAME(EsCreateScalarUInt32);
ESGEN_API EsCTensorHolder *EsCreateScalarFloat(EsCGraphBuilder *builder, float value)
    ESGEN_LINK_NAME(EsCreateScalarFloat);

ESGEN_API EsCTensor *EsCreateEsCTensor(const void *data, const int64_t *dims, int64_t dim_num, C_DataType data_type,
                                       C_Format format) ESGEN_LINK_NAME(EsCreateEsCTensor);
ESGEN_API EsCTensor *EsCreateEsCTensorFromFile(const char *path, const int64_t *dims, int64_t dim_num,
                                               C_DataType data_type, C_Format format)
    ESGEN_LINK_NAME(EsCreateEsCTensorFromFile);

ESGEN_API uint32_t EsSetDataType(EsCTensorHolder *tensor, C_DataType data_type) ESGEN_LINK_NAME(EsSetDataType);
ESGEN_API uint32_t EsSetFormat(EsCTensorHolder *tensor, C_Format format) ESGEN_LINK_NAME(EsSetFormat);
ESGEN_API uint32_t EsSetShape(EsCTensorHolder *tensor, const int64_t *shape, int64_t dim_num)
    ESGEN_LINK_NAME(EsSetShape);
ESGEN_API uint32_t EsSetOriginSymbolShape(EsCTensorHolder *tensor, const char *const *shape, int64_t dim_num)
    ESGEN_LINK_NAME(EsSetOriginSymbolShape);
ESGEN_API uint32_t EsAddControlEdge(EsCTensorHolder *target, EsCTensorHolder **sources, int64_t source_num)
    ESGEN_LINK_NAME(EsAddControlEdge);
ESGEN_API EsCGraphBuilder *EsGetOwnerBuilder(EsCTensorHolder *tensor) ESGEN_LINK_NAME(EsGetOwnerBuilder);
ESGEN_API EsCNode *EsGetProducer(EsCTensorHolder *tensor) ESGEN_LINK_NAME(EsGetProducer);

ESGEN_API uint32_t EsSetInt64AttrForGraph(EsCGraphBuilder *builder, const char *name, int64_t value)
    ESGEN_LINK_NAME(EsSetInt64AttrForGraph);
ESGEN_API uint32_t EsSetStringAttrForGraph(EsCGraphBuilder *builder, const char *name, const char *value)
    ESGEN_LINK_NAME(EsSetStringAttrForGraph);
ESGEN_API uint32_t EsSetBoolAttrForGraph(EsCGraphBuilder *builder, const char *name, bool value)
    ESGEN_LINK_NAME(EsSetBoolAttrForGraph);
ESGEN_API uint32_t EsSetInt64AttrForTensor(EsCTensorHolder *tensor, const char *name, int64_t value)
    ESGEN_LINK_NAME(EsSetInt64AttrForTensor);
ESGEN_API uint32_t EsSetStringAttrForTensor(EsCTensorHolder *tensor, const char *name, const char *value)
    ESGEN_LINK_NAME(EsSetStringAttrForTensor);
ESGEN_API uint32_t EsSetBoolAttrForTensor(EsCTensorHolder *tensor, const char *name, bool value)
    ESGEN_LINK_NAME(EsSetBoolAttrForTensor);
ESGEN_API uint32_t EsSetInt64AttrForNode(EsCTensorHolder *tensor, const char *name, int64_t value)
    ESGEN_LINK_NAME(EsSetInt64AttrForNode);
ESGEN_API uint32_t EsSetStringAttrForNode(EsCTensorHolder *tensor, const char *name, const char *value)
    ESGEN_LINK_NAME(EsSetStringAttrForNode);
ESGEN_API uint32_t EsSetBoolAttrForNode(EsCTensorHolder *tensor, const char *name, bool value)
    ESGEN_LINK_NAME(EsSetBoolAttrForNode);

/* A failed call returns null, which as an optional input would mean "unconnected". So from then on the builder refuses
 * a null optional input or Tensor attribute, and an empty list of tensors. This says that the failure is dealt with. */
ESGEN_API void EsgenClearFailure(EsCGraphBuilder *builder) ESGEN_LINK_NAME(EsgenClearFailure);

#ifdef ESGEN_PORTABLE
/* With false, the builder infers what it can but refuses no call for its types or shapes. */
ESGEN_API uint32_t EsgenSetCheck(EsCGraphBuilder *builder, bool check) ESGEN_LINK_NAME(EsgenSetCheck);

/* What is inferred for a tensor: C_DT_UNDEFINED, C_FORMAT_RESERVED and a rank of -1 where that is unknown.
 * EsgenGetShape returns the rank, and writes up to `capacity` sizes, with -1 for an open one. */
ESGEN_API C_DataType EsgenGetDataType(EsCTensorHolder *tensor) ESGEN_LINK_NAME(EsgenGetDataType);
ESGEN_API C_Format EsgenGetFormat(EsCTensorHolder *tensor) ESGEN_LINK_NAME(EsgenGetFormat);
ESGEN_API int64_t EsgenGetShape(EsCTensorHolder *tensor, int64_t *sizes, int64_t capacity)
    ESGEN_LINK_NAME(EsgenGetShape);
#else
/* CANN's builder infers nothing. */
#define EsgenSetCheck(builder, check) ((void)(builder), (void)(check), (uint32_t)0)
#endif

/* ESGen's additions: without them a C program could not save or free the graph that it built. */
ESGEN_API uint32_t EsgenSaveGraph(const EsCGraph *graph, const char *path) ESGEN_LINK_NAME(EsgenSaveGraph);
ESGEN_API void EsgenDestroyGraph(EsCGraph *graph) ESGEN_LINK_NAME(EsgenDestroyGraph);

#ifdef __cplusplus
}
#endif

#endif
