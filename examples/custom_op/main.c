/* Saves Relu(AddCustom(x, y)) as from_c.air. A call that fails prints its cause and returns null or non-zero. */
#include <stddef.h>

#include "es_AddCustom_c.h"
#include "es_Relu_c.h"

int main(void) {
  const int64_t shape[] = {8, 2048};
  EsCGraphBuilder *builder = EsCreateGraphBuilder("custom_op");
  EsCTensorHolder *x = EsCreateGraphInputWithDetails(builder, 0, "x", NULL, C_DT_FLOAT, C_FORMAT_ND, shape, 2);
  EsCTensorHolder *y = EsCreateGraphInputWithDetails(builder, 1, "y", NULL, C_DT_FLOAT, C_FORMAT_ND, shape, 2);
  EsCTensorHolder *sum = EsAddCustom(x, y, /*bias=*/NULL, /*alpha=*/0.5f);

  EsCGraph *graph = EsSetGraphOutput(EsRelu(sum), 0) == 0 ? EsBuildGraphAndReset(builder) : NULL;
  const bool saved = graph != NULL && EsgenSaveGraph(graph, "from_c.air") == 0;
  EsgenDestroyGraph(graph);
  EsDestroyGraphBuilder(builder);
  return saved ? 0 : 1;
}
