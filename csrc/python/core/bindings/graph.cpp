#include "bindings.h"
#include "infer/inference.h"
#include "io/air/air.h"
#include "io/dump/dump.h"
#include "io/load.h"
#include "natives.h"
#include "rewrite/journal.h"

namespace esgen::python {
namespace {

py::object Endpoint(const Output *output) {
  return !IsLive(output) ? py::object(py::none()) : py::make_tuple(Share(output->node), output->index);
}

DescPtr &StoredDesc(Node &node, bool is_input, int64_t slot) {
  if (!is_input && slot == kControl) Fail({"node '", node.name, "' has no output ", slot});
  return is_input ? node.InputAt(slot).desc : node.OutputAt(slot).desc;
}

// A pass sees descriptors as GE shows them: an edit leaves them as they were until the next inference.
DescPtr DescAt(Node &node, bool is_input, py::handle index) {
  const int64_t slot = ReadInt("index", index);
  const DescPtr &stored = StoredDesc(node, is_input, slot);
  if (rewrite::Journal::Current() != nullptr) return stored;
  return infer::CurrentDesc(node, is_input ? slot : node.inputs.size() + slot);
}

void SetDesc(Node &node, bool is_input, py::handle index, DescPtr desc) {
  const int64_t slot = ReadInt("index", index);
  StoredDesc(node, is_input, slot) = DescAt(node, is_input, index);  // What the caller repeats of that is not declared.
  (node.*(is_input ? &Node::SetInputDesc : &Node::SetOutputDesc))(slot, std::move(desc));
}

// 0 unless the node's operator declares the attribute. A file of another release may hold it as another type.
int DeclaredType(const Node &node, const std::string &name) {
  const EsgenAttr *attr = node.DeclaredAttr(name);
  const Value *stored = node.attrs.Find(name);
  return attr == nullptr ? 0 : stored != nullptr ? TypeOf(*stored).value_or(attr->type) : attr->type;
}

// A pair of the slot's name and its port's for each slot. Without a prototype, the port is the one that is recorded.
py::list NameSlots(const Schema &schema, bool inputs) {
  const Binding &binding = schema.binding();
  size_t slot = 0;
  return Map(BoundSlotNames(schema, inputs), [&](const std::string &name) {
    const size_t port = binding.PortOf(inputs, slot);
    const Port *recorded = PortOfSlot(inputs ? schema.inputs : schema.outputs, slot++);
    if (port < binding.ports.size()) return py::make_tuple(Str(name), Str(binding.op->ports[port].name));
    return py::make_tuple(Str(name), recorded != nullptr ? Str(recorded->name) : py::none());
  });
}

}  // namespace

void BindNode(py::module_ &module) {
  py::class_<Node, std::shared_ptr<Node>>(module, "Node")
      .def_readonly("attrs", &Node::attrs)
      .def("name", [](const Node &self) { return Str(self.name); })
      .def("type", [](const Node &self) { return Str(self.type()); })
      .def("declared_type",
           [](const Node &self, py::handle name) { return DeclaredType(self, ReadString("attr_name", name)); })
      .def("set_attr",
           [](Node &self, py::handle name, int type, py::handle value) {
             Attr attr = ReadAttr(name, type, value);
             self.SetAttr(attr.name, std::move(attr.value));
           })
      .def("defaults", [](const Node &self) { return self.schema->defaults(); })
      .def("graph", [](const Node &self) { return self.graph->shared_from_this(); })
      .def("slot_count",
           [](const Node &self, bool inputs) { return inputs ? self.inputs.size() : self.outputs.size(); })
      .def("slots", [](const Node &self, bool inputs) { return NameSlots(*self.schema, inputs); })
      .def("ports",
           [](const Node &self, bool inputs) {
             return Map(inputs ? self.schema->inputs : self.schema->outputs,
                        [](const Port &port) { return py::make_tuple(Str(port.name), int{port.kind}); });
           })
      .def("attr_names", [](const Node &self) { return Map(self.schema->attr_names, Str); })
      .def("source",
           [](Node &self, py::handle index) { return Endpoint(self.InputAt(ReadInt("in_index", index)).source); })
      .def("sources",
           [](const Node &self) { return Map(self.inputs, [](const Input &input) { return Endpoint(input.source); }); })
      .def("uses",
           [](Node &self, py::handle index) {
             const Output &output = self.OutputAt(ReadInt("out_index", index));
             return Map(self.graph->Uses(self, output.index),
                        [](const Use &use) { return py::make_tuple(Share(use.node), use.slot); });
           })
      .def("control_inputs", [](const Node &self) { return Map(std::vector(self.extras().control_inputs), Share); })
      .def("subgraph_names",
           [](const Node &self) {
             return Map(self.extras().subgraphs, [](const SubgraphRef &ref) { return Str(ref.graph); });
           })
      .def("desc",
           [](Node &self, bool input, py::handle index) { return TensorDesc(Deref(DescAt(self, input, index))); })
      .def("set_desc", [](Node &self, bool input, py::handle index,
                          const TensorDesc &desc) { SetDesc(self, input, index, esgen::Declare(desc)); })
      .def("set_desc_attr", [](Node &self, bool input, py::handle index, py::handle name, int type, py::handle value) {
        Attr attr = ReadAttr(name, type, value);
        SetDesc(self, input, index, WithAttr(DescAt(self, input, index), attr.name, std::move(attr.value)));
      });
}

// Only loading gives up the GIL: a graph that is being saved could be changed by another thread.
void BindGraph(py::module_ &module) {
  py::class_<Graph, GraphPtr>(module, "Graph", py::dynamic_attr())
      .def(py::init([](py::handle name) { return std::make_shared<Graph>(ReadString("name", name)); }))
      .def_readonly("attrs", &Graph::attrs)
      .def_readwrite("checks", &Graph::checks)
      .def("name", [](const Graph &self) { return Str(self.name); })
      .def("nodes", [](const Graph &self) { return Map(self.Nodes(), Share); })
      .def("sorted_nodes",
           [](const Graph &self, bool control_edges) { return Map(self.SortedNodes(nullptr, control_edges), Share); })
      .def("all_nodes", [](const Graph &self) { return Map(self.AllNodes(), Share); })
      .def("inputs", [](const Graph &self) { return Map(self.Inputs(), Share); })
      .def("outputs", [](const Graph &self) { return Map(self.Results(), Endpoint); })
      .def("find",
           [](Graph &self, py::handle name) {
             Node *node = self.Find(ReadString("name", name));
             return node != nullptr ? Share(node) : py::none();
           })
      .def("remove", &Graph::Remove)
      .def("connect",
           [](Graph &self, Node &source, py::handle output, Node &target, py::handle input) {
             const int64_t slot = ReadInt("dst_port_index", input);
             self.Connect(source.OutputAt(ReadInt("src_port_index", output)), target, slot);
           })
      .def("disconnect",
           [](Graph &self, Node &source, py::handle output, Node &target, py::handle input) {
             const int64_t slot = ReadInt("dst_port_index", input);
             self.Disconnect(source.OutputAt(ReadInt("src_port_index", output)), target, slot);
           })
      .def("add_control_edge", &Graph::AddControlEdge)
      .def("subgraphs",
           [](const Graph &self) { return Map(GraphList(self.subgraphs()), [](GraphPtr graph) { return graph; }); })
      .def("find_subgraph",
           [](const Graph &self, py::handle name) { return self.FindSubgraph(ReadString("name", name)); })
      .def("add_subgraph",
           [](const GraphPtr &self, const GraphPtr &subgraph) {
             self->AddSubgraph(subgraph);
             KeepOwnerAlive(subgraph, self->Root().shared_from_this());
           })
      .def("remove_subgraph", [](Graph &self, py::handle name) { self.RemoveSubgraph(ReadString("name", name)); })
      .def("save", [](const Graph &self, const py::bytes &path) { SaveAir(self, ReadPath(path)); })
      .def("encode", [](const Graph &self) { return py::bytes(EncodeAir(self)); })
      .def_static("load",
                  [](const py::bytes &path) {
                    const std::string file = ReadPath(path);
                    const py::gil_scoped_release unlocked;
                    return LoadGraph(file);
                  })
      .def_static("decode",
                  [](const py::bytes &bytes) {
                    const std::string_view view = bytes;
                    const py::gil_scoped_release unlocked;
                    return DecodeGraph(view);
                  })
      .def("dump",
           [](const Graph &self, int format, py::handle write) {
             Dump(self, static_cast<DumpFormat>(format),
                  [&](std::string_view text) { write(py::bytes(text.data(), text.size())); });
           })
      .def("dump_to_file", [](const Graph &self, int format, py::handle suffix) {
        return py::bytes(DumpToFile(self, static_cast<DumpFormat>(format), ReadString("suffix", suffix)));
      });
}

}  // namespace esgen::python
