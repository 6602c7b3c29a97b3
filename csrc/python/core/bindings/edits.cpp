// The functions of core/edit.h. Their tensors are TensorHolders.
#include "bindings.h"
#include "core/edit.h"
#include "holder.h"
#include "natives.h"
#include "rewrite/replace.h"

namespace esgen::python {
namespace {

// Null for None. The caller's list keeps each holder alive.
Output *OutputOf(py::handle tensor) { return tensor.is_none() ? nullptr : ReadHolder("tensor", tensor).output; }

std::vector<Output *> OutputsOf(const py::list &tensors) {
  std::vector<Output *> outputs;
  for (const py::handle tensor : tensors) outputs.push_back(OutputOf(tensor));
  return outputs;
}

}  // namespace

void BindEdits(py::module_ &module) {
  module.def("editor_of", [](Graph &graph) { return Object(EditorOf(graph)); });
  module.def("holder_of", [](Node &node, py::handle index) {
    node.graph->CheckOwn(node);
    const int64_t slot = ReadInt("index", index);
    if (slot == kControl) Fail({"node '", node.name, "' has no output ", slot});
    return Object(HolderFor(node.OutputAt(slot == 0 && node.outputs.empty() ? kControl : slot)));
  });
  module.def("reconnect", [](Node &node, py::handle index, py::handle tensor) {
    const int64_t slot = ReadInt("index", index);
    const Port *port = node.InputAt(slot).source != nullptr ? PortOfSlot(node.schema->inputs, slot) : nullptr;
    if (tensor.is_none() && port != nullptr && InputKind(*node.schema, slot) != ESGEN_OPTIONAL)
      Fail({node.type(), " '", node.name, "': input '", port->name, "' is required"});
    SetInput(node, slot, OutputOf(tensor));
  });
  module.def("replace_all_uses", [](Graph &graph, py::handle from, py::handle to) {
    ReplaceAllUses(graph, *ReadHolder("old", from).output, *ReadHolder("new", to).output);
  });
  module.def("insert_after", [](Graph &graph, py::handle from, py::handle to) {
    InsertAfter(graph, *ReadHolder("old", from).output, *ReadHolder("new", to).output);
  });
  module.def("replace_node",
             [](Graph &graph, Node &node, const py::list &results) { ReplaceNode(graph, node, OutputsOf(results)); });
  module.def("set_outputs",
             [](Graph &graph, const py::list &outputs) { Builder::Editing(graph)->SetOutputs(OutputsOf(outputs)); });
  module.def("splice", [](Graph &graph, const Graph &piece, const py::list &inputs) {
    return Map(Splice(graph, piece, OutputsOf(inputs)).outputs, [](Output *each) { return Object(HolderFor(*each)); });
  });
  module.def("all_or_none", [](py::handle tensor, const py::function &add_nodes) {
    Transaction transaction(*ReadHolder("tensor", tensor).output->node->graph);
    py::object result = add_nodes();
    transaction.Commit();
    return result;
  });
  module.def("targets", [](const Graph &graph) { return Map(Targets(graph), Share); });
  module.def("needed_nodes", [](const Graph &graph, const py::list &targets) {
    std::vector<Node *> nodes;
    for (const py::handle target : targets) nodes.push_back(target.cast<Node *>());
    return Map(NeededNodes(graph, std::move(nodes)), Share);
  });
  module.def("cycle_edges", [](const Graph &graph) {
    Graph::Edges edges;
    graph.SortedNodes(&edges);
    return Map(edges, [](const auto &edge) { return py::make_tuple(Share(edge.first), Share(edge.second)); });
  });
  module.def("remove_dead_nodes", RemoveDeadNodes);
  module.def("write_defaults", [](Graph &graph) {
    for (Node *node : graph.AllNodes()) rewrite::WriteDefaults(*node);
  });
  module.def("clone", [](const Graph &graph, py::handle name) { return Clone(graph, ReadString("name", name)); });
}

}  // namespace esgen::python
