// Runs the pass on a dense layer, which it first saves as dense.air.
#include "fuse_bias.h"

#include <cstdio>

#include "es_BiasAdd.h"
#include "es_MatMul.h"
#include "es_graph_builder.h"

using namespace ge;

GraphPtr DenseLayer() {
  es::EsGraphBuilder builder("dense");
  auto x = builder.CreateInput(0, "x", DT_FLOAT, FORMAT_ND, {4, 8});
  auto weight = builder.CreateInput(1, "weight", DT_FLOAT, FORMAT_ND, {2, 8});
  auto bias = builder.CreateInput(2, "bias", DT_FLOAT, FORMAT_ND, {2});
  return builder.BuildAndReset({es::BiasAdd(es::MatMul(x, weight, nullptr, false, true), bias)});
}

bool IsFused(const Graph &graph) {
  const std::vector<GNode> nodes = graph.GetDirectNode();  // Three inputs, the MatMul and the NetOutput.
  bool transposed = false;
  return nodes.size() == 5 && nodes[3].GetInputsSize() == 3 &&
         nodes[3].GetAttr("transpose_x2", transposed) == GRAPH_SUCCESS && transposed;
}

int main() {
  GraphPtr graph = DenseLayer();
  CustomPassContext context;
  const bool passed =
      graph->SaveToFile("dense.air") == GRAPH_SUCCESS && FuseBias().Run(graph, context) == SUCCESS && IsFused(*graph);
  std::puts(passed ? "passed" : "failed");
  return passed ? 0 : 1;
}
