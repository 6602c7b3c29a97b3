// What inference knows, as (data type, shape, format) with None for what is unknown.
#include "infer/inference.h"

#include "bindings.h"
#include "infer/rule_call.h"

namespace esgen::python {
namespace {

using namespace infer;

py::object FormatOrNone(Format format) { return format != kUnknownFormat ? py::cast(int{format}) : py::none(); }

py::tuple Triple(const TensorInfo &facts) {
  const auto size_of = [](RuleValue size) { return size.known() ? size.number : -1 - size.number; };
  return py::make_tuple(facts.has_dtype() ? py::cast(int{facts.dtype}) : py::none(),
                        facts.sizes.known() ? py::object(py::tuple(Map(facts.sizes, size_of))) : py::none(),
                        FormatOrNone(facts.format));
}

// A Tensor, or a triple. Open sizes below -1 are told apart: a result that only repeats one has the same number.
TensorInfo ReadInfo(py::handle object, infer::Scratch &scratch) {
  if (py::isinstance<Tensor>(object)) return InfoOfTensor(object.cast<const Tensor &>(), scratch);
  const auto parts = object.cast<py::tuple>();
  TensorInfo facts;
  if (!parts[0].is_none()) facts.dtype = ReadDataType(parts[0]);
  if (!parts[1].is_none()) {
    const Dims shape = ReadDims(parts[1]);
    facts.sizes =
        scratch.NewList(shape.size(), [&](size_t i) { return shape[i] < 0 ? Labelled(-1 - shape[i]) : Int(shape[i]); });
  }
  if (!parts[2].is_none()) facts.format = ReadFormat(parts[2]);
  return facts;
}

// The node is not changed, and its subgraphs are not run.
py::tuple InferWith(const Node &node, const py::list &operands) {
  if (operands.size() != node.inputs.size())
    Fail({"node '", node.name, "' has ", node.inputs.size(), " inputs, not ", operands.size()});
  const Plan plan(*node.schema);
  RuleCall application(node, plan);
  std::vector<TensorInfo> inputs(operands.size());
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    if (!operands[slot].is_none())
      application.SetInput(slot, inputs[slot] = ReadInfo(operands[slot], application.scratch));
  }
  application.Apply();
  if (!application.error.empty()) Fail({application.Describe(application.error)});
  py::list formats, outputs;
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    const Format bound = application.layouts != nullptr ? application.layouts[slot] : kUnknownFormat;
    const TensorInfo *given = application.inputs[slot];
    formats.append(FormatOrNone(bound != kUnknownFormat || given == nullptr ? bound : given->format));
  }
  for (const Output &output : node.outputs)
    outputs.append(Triple(WithDeclaredLayout(*application.outputs[output.index], output.desc, application.scratch)));
  return py::make_tuple(formats, outputs);
}

// A bool, an int, None, a tuple of those, or a list that holds the label of something unknown.
RuleValue ReadItem(py::handle object, infer::Scratch &scratch) {
  if (object.is_none()) return kNone;
  if (py::isinstance<py::bool_>(object)) return Bool(object.cast<bool>());
  if (py::isinstance<py::int_>(object)) return Int(ReadInt("a number", object));
  const auto items = object.cast<py::sequence>();
  if (py::isinstance<py::list>(object)) return Labelled(items[0].cast<int64_t>());
  return scratch.NewList(items.size(), [&](size_t i) { return ReadItem(items[i], scratch); });
}

py::object ToObject(RuleValue item) {
  if (item.kind == Kind::kList) return py::tuple(Map(item, ToObject));
  if (item.kind == Kind::kBool) return py::bool_(item.number != 0);
  if (item.known()) return py::int_(item.AsInt());
  py::list label;
  label.append(item.number);
  return label;
}

py::object EvaluateExpression(const std::string &text, const py::list &arguments) {
  struct : Context {
  } context;
  const Program program(text);
  if (arguments.size() != program.entry.operands.size()) Fail({"the rule takes another number of arguments"});
  return ToObject(Evaluate(program, ReadItem(py::tuple(arguments), context.scratch).items, context));
}

py::list Listed(const std::vector<Problem> &problems) {
  return Map(problems,
             [](const Problem &one) { return py::make_tuple(Share(one.node), one.is_error, Str(one.message)); });
}

}  // namespace

void BindInference(py::module_ &module) {
  module.def("facts", [](Node &node, int32_t output) { return Triple(InfoOf(node.OutputAt(output))); });
  module.def("facts_text", [](Node &node, int32_t output) { return ToString(InfoOf(node.OutputAt(output))); });
  module.def("infer_with", InferWith);
  module.def("evaluate_rule", EvaluateExpression);
  module.def("node_problems", [](Node &node) { return Listed(ProblemsOf(node)); });
  module.def("graph_problems", [](Graph &graph) { return Listed(ProblemsOf(graph)); });
  module.def("write_descs", [](Graph &graph, const py::list &inputs, const py::list &shapes) {
    std::map<Node *, Dims> input_shapes;
    for (size_t i = 0; i < inputs.size(); ++i) input_shapes[inputs[i].cast<Node *>()] = ReadDims(shapes[i]);
    WriteDescs(graph, input_shapes);
  });
}

}  // namespace esgen::python
