/* Builds a graph in C99, making mistakes on the way that only C can make. */
#include <stddef.h>

#include "es_all_ops_c.h"

static EsCGraph *Branch(const char *name) {
  EsCGraphBuilder *builder = EsCreateGraphBuilder(name);
  EsCGraph *graph;
  EsSetGraphOutput(EsCreateGraphInput(builder, 0), 0);
  graph = EsBuildGraphAndReset(builder);
  EsDestroyGraphBuilder(builder);
  return graph;
}

int main(void) {
  const int64_t shape[] = {2, 4};
  EsCGraphBuilder *builder = EsCreateGraphBuilder("from_c");
  EsCTensorHolder *x = EsCreateGraphInputWithDetails(builder, 0, "x", NULL, C_DT_FLOAT, C_FORMAT_ND, shape, 2);
  EsCGraph *twice = Branch("twice");
  EsCGraph *graph;
  EsSplitDOutput halves;
  int wrong = 0;

  wrong |= EsIf(x, &x, 1, 1, twice, twice).output != NULL;
  wrong |= EsCase(x, &x, 1, 1, NULL, 2).output != NULL;
  wrong |= EsConcatD(NULL, 2, 0, 2) != NULL;
  wrong |= EsCreateConstFloat(builder, NULL, shape, 2) != NULL;
  wrong |= EsCreateGraphInput(NULL, 0) != NULL;
  wrong |= EsSetDataType(x, (C_DataType)1000) == 0;
  wrong |= EsSetStringAttrForNode(x, "name", NULL) == 0;
  wrong |= EsSetGraphOutput(NULL, 0) == 0;
  wrong |= EsgenSaveGraph(NULL, "none.air") == 0;

  halves = EsSplitD(EsAdd(x, EsCreateScalarFloat(builder, 1.5f)), 2, 1, 2);
  wrong |= EsSetGraphOutput(EsIf(x, halves.y, halves.y_num, 1, Branch("a"), Branch("b")).output[0], 0) != 0;
  graph = EsBuildGraphAndReset(builder);
  EsDestroyGraphBuilder(builder);
  wrong |= EsgenSaveGraph(graph, "from_c.air") != 0;
  EsgenDestroyGraph(graph);
  return wrong;
}
