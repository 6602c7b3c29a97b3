// Saves Relu(AddCustom(x, y)) as from_cpp.air.
#include "es_AddCustom.h"
#include "es_Relu.h"
#include "es_graph_builder.h"

int main() {
  ge::es::EsGraphBuilder builder("custom_op");
  auto x = builder.CreateInput(0, "x", ge::DT_FLOAT, ge::FORMAT_ND, {8, 2048});
  auto y = builder.CreateInput(1, "y", ge::DT_FLOAT, ge::FORMAT_ND, {8, 2048});
  auto sum = ge::es::AddCustom(x, y, /*bias=*/nullptr, /*alpha=*/0.5f);

  auto graph = builder.BuildAndReset({ge::es::Relu(sum)});
  return graph && graph->SaveToFile("from_cpp.air") == ge::GRAPH_SUCCESS ? 0 : 1;
}
