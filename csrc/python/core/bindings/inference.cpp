// What inference knows, as (data type, shape, format) with None for what is unknown.
#include "infer/inference.h"

#include <algorithm>

#include "bindings.h"
#include "infer/cache.h"

namespace esgen::python {
namespace {

using namespace infer;

py::object FormatOrNone(Format format) { return format != kUnknownFormat ? py::cast(int{format}) : py::none(); }

// Converts numbers, and tuples of them, for rules. Any other object, such as a range, is an unknown: where the rule
// only moves it, the result holds that object. `unknown` stands for the unknowns that the rule computes.
class RuleValues {
 public:
  explicit RuleValues(py::object unknown = py::int_(-1)) : unknown_(std::move(unknown)) {}

  RuleValue Read(py::handle object, infer::Scratch &scratch) {
    if (py::isinstance<py::bool_>(object)) return Bool(object.cast<bool>());
    if (PyIndex_Check(object.ptr())) return Int(ReadInt("a number", object));
    if (py::isinstance<py::tuple>(object)) {
      const auto items = object.cast<py::tuple>();
      return scratch.NewList(items.size(), [&](size_t i) { return Read(items[i], scratch); });
    }
    const auto found =
        std::find_if(objects_.begin(), objects_.end(), [&](py::handle each) { return each.equal(object); });
    const int64_t label = found - objects_.begin() + 1;
    if (found == objects_.end()) objects_.push_back(py::reinterpret_borrow<py::object>(object));
    return Labelled(label);
  }

  py::object Write(RuleValue value) const {
    if (value.kind == Kind::kList) return py::tuple(Map(value, [&](RuleValue item) { return Write(item); }));
    if (value.kind == Kind::kBool) return py::bool_(value.number != 0);
    if (value.known()) return py::int_(value.AsInt());
    return value.number > 0 ? objects_.at(value.number - 1) : unknown_;
  }

 private:
  py::object unknown_;
  std::vector<py::object> objects_;
};

py::tuple Triple(const TensorInfo &info, const RuleValues &values = RuleValues()) {
  return py::make_tuple(info.has_dtype() ? py::cast(int{info.dtype}) : py::none(),
                        info.sizes.known() ? values.Write(info.sizes) : py::none(), FormatOrNone(info.format));
}

// A Tensor, or a triple.
TensorInfo ReadInfo(py::handle object, RuleValues &values, infer::Scratch &scratch) {
  if (py::isinstance<Tensor>(object)) return InfoOfTensor(object.cast<const Tensor &>(), scratch);
  const auto parts = object.cast<py::tuple>();
  TensorInfo info;
  if (!parts[0].is_none()) info.dtype = ReadDataType(parts[0]);
  if (!parts[1].is_none()) {
    const RuleValue sizes = values.Read(py::tuple(parts[1]), scratch);
    info.sizes = scratch.NewList(sizes.size, [&](size_t i) { return sizes[i].number < 0 ? kUnknown : sizes[i]; });
  }
  if (!parts[2].is_none()) info.format = ReadFormat(parts[2]);
  return info;
}

// The node is not changed, and its subgraphs are not run.
py::tuple InferWith(const Node &node, const py::list &operands) {
  if (operands.size() != node.inputs.size())
    Fail({"node '", node.name, "' has ", node.inputs.size(), " inputs, not ", operands.size()});
  const Plan plan(*node.schema);
  RuleCall call(node, plan);
  RuleValues values;
  std::vector<TensorInfo> inputs(operands.size());
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    if (!operands[slot].is_none()) call.SetInput(slot, inputs[slot] = ReadInfo(operands[slot], values, call.scratch));
  }
  call.Apply();
  if (!call.error.empty()) Fail({call.Describe(call.error)});
  py::list formats, outputs;
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    const Format bound = call.layouts != nullptr ? call.layouts[slot] : kUnknownFormat;
    const TensorInfo *given = call.inputs[slot];
    formats.append(FormatOrNone(bound != kUnknownFormat || given == nullptr ? bound : given->format));
  }
  for (const Output &output : node.outputs)
    outputs.append(Triple(WithDeclaredLayout(*call.outputs[output.index], output.desc, call.scratch), values));
  return py::make_tuple(formats, outputs);
}

py::object EvaluateExpression(const std::string &text, const py::list &arguments) {
  struct : Context {
  } context;
  const Program program(text);
  if (arguments.size() != program.entry.operands.size()) Fail({"the rule takes another number of arguments"});
  RuleValues values{py::ellipsis()};
  return values.Write(Evaluate(program, values.Read(py::tuple(arguments), context.scratch).items, context));
}

py::list Listed(const std::vector<Problem> &problems) {
  return Map(problems,
             [](const Problem &one) { return py::make_tuple(Share(one.node), one.is_error, Str(one.message)); });
}

}  // namespace

void BindInference(py::module_ &module) {
  module.def("facts", [](Node &node, int32_t output) { return Triple(InfoOf(node.OutputAt(output))); });
  module.def("facts_text", [](Node &node, int32_t output) { return ToString(InfoOf(node.OutputAt(output))); });
  module.def("set_soc", [](Graph &graph, const std::string &soc) {
    ForgetAll(graph);
    const char *former = EsgenSoc();
    EsgenSetSoc(soc.c_str());
    return former;
  });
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
