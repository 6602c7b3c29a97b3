// See esgen/graph/binding.py.
#include "core/binding.h"

#include "bindings.h"
#include "esgen_check.h"
#include "function.h"
#include "infer/rule_call.h"

namespace esgen::python {
namespace {

py::tuple BoundPort(std::string_view name, EsgenPortKind kind, SlotRange slots) {
  return py::make_tuple(Str(name), int{kind}, slots.first, slots.count);
}

// Without a prototype, the ports are those that the node records.
py::list RecordedPorts(const std::vector<Port> &ports) {
  SlotRange slots;
  return Map(ports, [&](const Port &port) {
    return BoundPort(port.name, port.kind, slots = {slots.first + slots.count, port.slot_count});
  });
}

py::tuple BindingOf(const Node &node, const EsgenFunction *other) {
  const Binding binding = other != nullptr ? Bind(*node.schema, *other->op) : node.schema->binding();
  const EsgenOp *op = binding.op;
  py::list inputs, outputs;
  if (op == nullptr) inputs = RecordedPorts(node.schema->inputs), outputs = RecordedPorts(node.schema->outputs);
  for (size_t i = 0; i < binding.ports.size(); ++i)
    (i < op->input_count ? inputs : outputs).append(BoundPort(op->ports[i].name, op->ports[i].kind, binding.ports[i]));
  return py::make_tuple(inputs, outputs, binding.renames_ports);
}

py::list StoredAddedAttrs(const Node &node, bool changed) {
  const infer::Plan plan(*node.schema);
  infer::RuleCall call(node, plan);
  py::list names;
  for (const infer::AddedAttr &attr : plan.added_attrs) {
    if (node.attrs.Find(attr.name) != nullptr && call.Changes(attr) == changed) names.append(Str(attr.name));
  }
  return names;
}

py::list AddedAttrs(std::string_view op_type) {
  return Map(infer::AddedByLaterReleases(op_type), [](const infer::AddedAttr &attr) { return Str(attr.name); });
}

py::object WhyUnchecked(const Node &node) {
  if (IsInputType(node.type()) || node.IsConstant() || node.IsVariable() || node.IsNetOutput()) return Str("");
  const infer::Plan plan(*node.schema);
  const std::string obstacle = infer::RuleCall(node, plan).Obstacle();
  const bool is_inferred = plan.rule != nullptr || plan.shape_function != nullptr;
  return Str(obstacle.empty() && !is_inferred ? "its operator has no rule" : obstacle);
}

py::object AddOpaqueNode(Graph &graph, py::handle type, py::handle name, const py::list &inputs, size_t output_count,
                         py::handle reason) {
  std::vector<Output *> sources;
  for (const py::handle input : inputs) {
    sources.push_back(input.is_none() ? nullptr : ReadHolder("inputs", input).output);
    if (sources.back() != nullptr) graph.CheckOwn(*sources.back()->node);
  }
  Schema schema;
  schema.type = ReadString("op_type", type);
  schema.lists_inputs = false;
  for (size_t i = 0; i < sources.size(); ++i)
    schema.inputs.push_back({Concatenate({"x", i}), sources[i] != nullptr ? ESGEN_REQUIRED : ESGEN_OPTIONAL});
  for (size_t i = 0; i < output_count; ++i) schema.outputs.push_back({Concatenate({"y", i})});
  Attrs attrs;
  attrs.Set(kOpaqueAttr, ReadString("reason", reason));
  Node &node = graph.Insert(graph.AddSchema(schema), graph.UniqueName(ReadString("name", name)), std::move(attrs));
  for (size_t slot = 0; slot < sources.size(); ++slot) {
    if (sources[slot] != nullptr) graph.ConnectNew(*sources[slot], node, slot);
  }
  return Share(&node);
}

}  // namespace

void BindBinding(py::module_ &module) {
  module.def("binding_of", BindingOf);
  module.def("stored_added_attrs", StoredAddedAttrs);
  module.def("added_attrs", AddedAttrs);
  module.def("result_order",
             [](const Graph &subgraph) { return Map(ResultOrder(subgraph), [](size_t i) { return i; }); });
  module.def("why_opaque", [](const Node &node) { return Str(WhyOpaque(node)); });
  module.def("why_unchecked", WhyUnchecked);
  module.def("add_opaque_node", AddOpaqueNode);
}

}  // namespace esgen::python
