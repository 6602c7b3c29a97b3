#include "arguments.h"
#include "bindings.h"
#include "holder.h"
#include "natives.h"
#include "scope.h"

namespace esgen::python {
namespace {

Builder &Self(py::handle self) {
  Builder *builder = AsBuilder(self.ptr());
  if (builder == nullptr) throw py::type_error("parameter 'self' must be a GraphBuilder");
  return *builder;
}

// `scratch` keeps them alive: a sequence may make its items on demand.
std::vector<Output *> ReadOutputs(const char *name, py::handle object, Scratch &scratch) {
  std::vector<Output *> outputs;
  for (PyObject *item : Parameter(scratch, nullptr, "parameter", name).Sequence(object.ptr(), "a list of tensors")) {
    outputs.push_back(ReadHolder(name, item).output);
  }
  return outputs;
}

// None leaves a part unknown, though a file then says float32 or scalar.
DescPtr ReadDeclaration(py::handle data_type, py::handle format, py::handle shape) {
  TensorDesc desc;
  if (!data_type.is_none()) desc.dtype = ReadDataType(data_type), desc.dtype_from = Source::kUser;
  desc.SetFormat(ReadFormat(format));
  desc.SetShape(shape.is_none() ? Dims() : ReadDims(shape));
  if (!shape.is_none()) desc.shape_from = Source::kUser;
  return esgen::Declare(std::move(desc));
}

template <typename Add>
py::object AddSource(py::handle self, const char *op, Add add) {
  Builder &builder = Self(self);
  const ActiveScope scope(builder, op);
  Output &output = add(builder);
  try {
    scope.ApplyTo(*output.node);
  } catch (...) {
    builder.graph()->Remove(*output.node);
    throw;
  }
  return Object(NewHolder(self.ptr(), builder, output));
}

std::shared_ptr<Builder> NewBuilder(py::handle name, bool checks, bool for_cann) {
  const auto builder = std::make_shared<Builder>(ReadString("name", name));
  builder->graph()->checks = checks;
  builder->for_cann = for_cann;
  return builder;
}

py::list AddInputs(py::handle self, py::handle start_index, py::handle num) {
  static const DescPtr unknown = ReadDeclaration(py::none(), py::int_(int{ge::FORMAT_ND}), py::none());
  const int64_t first = ReadInt("start_index", start_index), count = ReadInt("num", num);
  if (first > INT64_MAX - count) Fail({"parameter 'start_index' is too large"});
  Builder &owner = Self(self);
  for (int64_t i = 0; i < count; ++i) owner.CheckInputIsFree(first + i);  // So that a refused call adds none.
  py::list inputs;
  for (int64_t i = 0; i < count; ++i) {
    inputs.append(AddSource(
        self, "Data", [&](Builder &builder) -> Output & { return builder.AddInput(first + i, "", "Data", unknown); }));
  }
  return inputs;
}

}  // namespace

// esgen.GraphBuilder derives from this class, so that a holder needs to keep only one object alive.
void BindBuilder(py::module_ &module) {
  py::class_<Builder, std::shared_ptr<Builder>>(module, "Builder")
      .def(py::init(&NewBuilder))
      .def(py::init(&Builder::Editing))
      .def_readwrite("_for_cann", &Builder::for_cann)
      .def("_graph", [](py::handle self) { return Self(self).graph(); })
      .def("_check_open", [](py::handle self) { Self(self).OpenGraph(); })
      .def("_add_input",
           [](py::handle self, py::handle index, py::handle name, const std::string &type, py::handle data_type,
              py::handle format, py::handle shape) {
             const int64_t number = ReadInt("index", index);
             const std::string text = ReadString("name", name);
             const DescPtr desc = ReadDeclaration(data_type, format, shape);
             return AddSource(self, type.c_str(),
                              [&](Builder &builder) -> Output & { return builder.AddInput(number, text, type, desc); });
           })
      .def("_add_inputs", AddInputs)
      .def("_add_variable",
           [](py::handle self, py::handle index, py::handle name) {
             const int64_t number = ReadInt("index", index);
             const std::string text = ReadString("name", name);
             return AddSource(self, "Variable",
                              [&](Builder &builder) -> Output & { return builder.AddVariable(number, text); });
           })
      .def("_add_const",
           [](py::handle self, const Tensor &value) {
             return AddSource(self, "Const", [&](Builder &builder) -> Output & { return builder.AddConst(value); });
           })
      .def("_add_control_edges",
           [](py::handle self, py::handle target, py::handle sources) {
             Scratch scratch;
             std::vector<Node *> nodes;
             for (const Output *output : ReadOutputs("src_tensors", sources, scratch)) nodes.push_back(output->node);
             Self(self).AddControlEdges(*ReadHolder("dst_tensor", target).output->node, nodes);
           })
      .def("_rename",
           [](py::handle self, py::handle tensor, py::handle name) {
             Self(self).Rename(*ReadHolder("tensor", tensor).output->node, ReadString("name", name));
           })
      .def("_set_output",
           [](py::handle self, py::handle tensor, py::handle index) {
             Self(self).SetOutput(*ReadHolder("tensor", tensor).output, ReadInt("output_index", index));
           })
      .def("_build", [](py::handle self, py::handle outputs) {
        Scratch scratch;
        return Self(self).Build(ReadOutputs("outputs", outputs, scratch));
      });
  module.def("node_of", [](py::handle tensor) { return Share(ReadHolder("tensor", tensor).output->node); });
}

}  // namespace esgen::python
