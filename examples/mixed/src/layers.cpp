// `gated.layers`: a layer and a rewrite in C++, for graphs that Python builds.
#include <esgen/pybind11.h>

#include "es_Gate.h"
#include "es_MatMul.h"
#include "es_Sigmoid.h"

namespace py = pybind11;
using namespace ge;
using namespace ge::es;

namespace {

EsTensorHolder GatedLinear(const EsTensorHolder &x, const EsTensorHolder &weight, const EsTensorHolder &gate_weight) {
  const EsTensorHolder value = MatMul(x, weight);
  return value * Sigmoid(MatMul(x, gate_weight));
}

bool Is(const GNode &node, const char *wanted) {
  AscendString type;
  return node.GetType(type) == GRAPH_SUCCESS && type == wanted;
}

int FuseGates(const Graph &graph) {
  EsGraphEditor editor(graph);
  int count = 0;
  for (const GNode &node : graph.GetDirectNode()) {
    const GNodePtr factor = node.GetInDataNodesAndPortIndexs(1).first;
    if (!Is(node, "Mul") || factor == nullptr || !Is(*factor, "Sigmoid")) continue;
    editor.ReplaceNode(node, {Gate(editor.InputOf(node, 0), editor.InputOf(*factor, 0))});
    ++count;
  }
  editor.RemoveDeadNodes();
  return count;
}

}  // namespace

PYBIND11_MODULE(layers, module) {
  esgen::ImportEsgen();
  module.def("gated_linear", GatedLinear, py::arg("x"), py::arg("weight"), py::arg("gate_weight"));
  module.def("fuse_gates", FuseGates, py::arg("graph"),
             "Replaces each x * Sigmoid(g) with Gate(x, g), and counts them.");
}
