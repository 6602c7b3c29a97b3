// `esgen._core`: the portable graph, bound thinly. The public classes in python/esgen add names, checks and docs.
// This is the only file that includes pybind11, which takes longer to compile than all the others together.
#include <pybind11/pybind11.h>

#include "air/air.h"
#include "call.h"
#include "descriptors.h"
#include "dump/dump.h"
#include "esgen_check.h"
#include "function.h"
#include "holder.h"
#include "natives.h"
#include "scope.h"
#include "values.h"

namespace py = pybind11;

namespace esgen::python {
namespace {

using GraphPtr = std::shared_ptr<Graph>;
using NodePtr = std::shared_ptr<Node>;

py::object Object(Ref ref) { return py::reinterpret_steal<py::object>(ref.release()); }
py::object Str(std::string_view text) { return Object(Text(text)); }

template <typename Items, typename Convert>
py::list Map(const Items &items, Convert convert) {
  py::list list;
  for (const auto &item : items) list.append(convert(item));
  return list;
}

// Arguments arrive as plain objects and are read here, because pybind11's own errors name no parameter.
int64_t ReadInt(const char *name, py::handle object) {
  Scratch scratch;
  return Parameter(scratch, nullptr, "parameter", name).Int(object.ptr());
}

std::string ReadString(const char *name, py::handle object) {
  Scratch scratch;
  return std::string(Parameter(scratch, nullptr, "parameter", name).String(object.ptr()));
}

std::string ReadPath(const py::bytes &bytes) {
  std::string path = bytes;
  if (path.find('\0') != path.npos) throw py::value_error("the path holds a NUL character");
  return path;
}

Dims ReadDims(py::handle object) {
  Scratch scratch;
  return ListOf<int64_t>(Parameter(scratch, nullptr, "parameter", "shape").Attribute(ESGEN_LIST_INT, object.ptr()));
}

Dims ReadShape(py::handle object) {
  Dims shape = ReadDims(object);
  CheckShape(shape);
  return shape;
}

DataType ReadDataType(py::handle object) {
  Scratch scratch;
  return Parameter(scratch, nullptr, "parameter", "data_type").Type(object.ptr());
}

Format ReadFormat(py::handle object) {
  Scratch scratch;
  const Parameter parameter(scratch, nullptr, "parameter", "format");
  if (Py_TYPE(object.ptr()) == reinterpret_cast<PyTypeObject *>(classes.data_type)) {
    parameter.RefuseType(object.ptr(), "a Format");
  }
  return CheckedFormat(parameter.Int(object.ptr()));
}

Holder &ReadHolder(const char *name, py::handle object) {
  Scratch scratch;
  Holder *holder = AsHolder(object.ptr());
  if (holder == nullptr) Parameter(scratch, nullptr, "parameter", name).RefuseType(object.ptr(), "a TensorHolder");
  return *holder;
}

std::vector<Output *> ReadOutputs(const char *name, py::handle object) {
  Scratch scratch;
  std::vector<Output *> outputs;
  for (PyObject *item : Parameter(scratch, nullptr, "parameter", name).Sequence(object.ptr(), "a list of tensors")) {
    outputs.push_back(ReadHolder(name, item).output);
  }
  return outputs;
}

Attr ReadAttr(py::handle name, int type, py::handle value) {
  std::string key = ReadString("attr_name", name);
  if (key.empty()) Fail({"an attribute's name cannot be empty"});
  Value read = ReadValue(key, static_cast<EsgenAttrType>(type), value.ptr());
  return {std::move(key), std::move(read)};
}

py::list Ints(const Dims &dims) {
  return Map(dims, [](int64_t size) { return size; });
}

// A node keeps its graph alive.
py::object Share(Node *node) { return py::cast(NodePtr(node->graph->shared_from_this(), node)); }
py::list Share(const std::vector<Node *> &nodes) {
  return Map(nodes, [](Node *node) { return Share(node); });
}
py::object Share(const Output *output) {
  return output == nullptr ? py::object(py::none()) : py::make_tuple(Share(output->node), output->index);
}

// The `_core` object inside one of the public wrappers.
template <typename T>
py::object NativeOf(PyObject *wrapper) {
  py::object native = py::getattr(wrapper, "_native", py::none());
  return py::isinstance<T>(native) ? native : py::object();
}

void BindAttrs(py::module_ &module) {
  py::class_<Attrs>(module, "Attrs")
      .def(py::init())
      .def(py::init<const Attrs &>())
      .def("values",
           [](const Attrs &self) {
             py::dict values;
             for (const Attr &attr : Attrs(self)) values[Str(attr.name)] = Object(ToPython(attr.value));
             return values;
           })
      .def("types",
           [](const Attrs &self) {
             py::dict types;
             for (const Attr &attr : self) types[Str(attr.name)] = TypeOf(attr.value);
             return types;
           })
      .def("find",
           [](const Attrs &self, py::handle name) -> py::object {
             const Value *value = self.Find(ReadString("attr_name", name));
             if (value == nullptr) return py::none();
             return py::make_tuple(Object(ToPython(Value(*value))));
           })
      .def("set", [](Attrs &self, py::handle name, int type, py::handle value) {
        Attr attr = ReadAttr(name, type, value);
        self.Set(attr.name, std::move(attr.value));
      });
}

void BindTensors(py::module_ &module) {
  using Desc = TensorDesc;
  py::class_<Desc>(module, "Desc")
      .def(py::init())
      .def(py::init<const Desc &>())
      .def_readonly("attrs", &Desc::attrs)
      .def_property(
          "data_type", [](const Desc &self) { return int{self.dtype}; },
          [](Desc &self, py::handle value) { self.dtype = ReadDataType(value); })
      .def_property(
          "format", [](const Desc &self) { return int{self.format}; },
          [](Desc &self, py::handle value) { self.format = ReadFormat(value); })
      .def_property(
          "origin_format", [](const Desc &self) { return int{self.origin_format}; },
          [](Desc &self, py::handle value) {
            self.origin_format = ReadFormat(value);
            self.origin_format_is_set = true;
          })
      .def_property(
          "shape", [](const Desc &self) { return Ints(self.shape); },
          [](Desc &self, py::handle value) { self.shape = ReadShape(value); })
      .def_property(
          "origin_shape", [](const Desc &self) { return Ints(self.origin_shape.value_or(Dims())); },
          [](Desc &self, py::handle value) { self.origin_shape = ReadShape(value); })
      .def_property(
          "origin_symbol_shape", [](const Desc &self) { return Map(self.origin_symbol_shape, Str); },
          [](Desc &self, py::handle value) {
            self.origin_symbol_shape =
                std::get<std::vector<std::string>>(ReadValue("origin_symbol_shape", ESGEN_LIST_STRING, value.ptr()));
          });

  module.def("byte_size",
             [](py::handle type, py::handle shape) { return ByteSize(ReadDataType(type), ReadDims(shape)); });
  // The buffer is writable only so that esgen.Tensor can fill a new one; it hands out read-only views.
  py::class_<Tensor>(module, "Tensor", py::buffer_protocol())
      .def(py::init())
      .def_static("allocate",
                  [](py::handle data_type, py::handle format, py::handle shape) {
                    const DataType type = ReadDataType(data_type);
                    const Dims dims = ReadDims(shape);
                    uint8_t *writable;
                    return MakeTensor(type, ReadFormat(format), dims, Blob::Allocate(ByteSize(type, dims), writable));
                  })
      .def_static("read",
                  [](const py::bytes &path, py::handle data_type, py::handle format, py::handle shape) {
                    const auto arguments =
                        std::tuple(ReadPath(path), ReadDataType(data_type), ReadFormat(format), ReadDims(shape));
                    const py::gil_scoped_release unlocked;
                    return std::apply(ReadTensor, arguments);
                  })
      .def("desc", [](const Tensor &self) { return Deref(self.desc); })
      .def("with_desc", [](const Tensor &self, const Desc &desc) { return Tensor{esgen::Declare(desc), self.bytes}; })
      .def_buffer([](const Tensor &self) {
        static uint8_t nothing;
        uint8_t *bytes = self.bytes.size == 0 ? &nothing : const_cast<uint8_t *>(self.bytes.data.get());
        return py::buffer_info(bytes, static_cast<py::ssize_t>(self.bytes.size));
      });
}

DescPtr &DescAt(Node &node, bool is_input, py::handle index) {
  const int64_t slot = ReadInt("index", index);
  if (!is_input && slot == kControl) Fail({"node '", node.name, "' has no output ", slot});
  return is_input ? node.InputAt(slot).desc : node.OutputAt(slot).desc;
}

// A pair of the slot's name and its port's for each slot; a foreign file may name fewer than its node has.
py::list NameSlots(const std::vector<Port> &ports, size_t count) {
  py::list slots;
  for (const Port &port : ports) {
    const py::object port_name = Str(port.name);
    for (size_t i = 0; i < port.slot_count && slots.size() < count; ++i) {
      slots.append(py::make_tuple(Str(SlotName(port.name, port.kind, i)), port_name));
    }
  }
  while (slots.size() < count) slots.append(py::make_tuple("", py::none()));
  return slots;
}

void BindNode(py::module_ &module) {
  py::class_<Node, NodePtr>(module, "Node")
      .def_readonly("attrs", &Node::attrs)
      .def("name", [](const Node &self) { return Str(self.name); })
      .def("type", [](const Node &self) { return Str(self.type()); })
      .def("graph", [](const Node &self) { return self.graph->shared_from_this(); })
      .def("slot_count",
           [](const Node &self, bool inputs) { return inputs ? self.inputs.size() : self.outputs.size(); })
      .def("slots",
           [](const Node &self, bool inputs) {
             return inputs ? NameSlots(self.schema->inputs, self.inputs.size())
                           : NameSlots(self.schema->outputs, self.outputs.size());
           })
      .def("ports",
           [](const Node &self, bool inputs) {
             return Map(inputs ? self.schema->inputs : self.schema->outputs,
                        [](const Port &port) { return py::make_tuple(Str(port.name), int{port.kind}); });
           })
      .def("attr_names", [](const Node &self) { return Map(self.schema->attr_names, Str); })
      .def("source",
           [](Node &self, py::handle index) { return Share(self.InputAt(ReadInt("in_index", index)).source); })
      .def("sources",
           [](const Node &self) { return Map(self.inputs, [](const Input &input) { return Share(input.source); }); })
      .def("uses",
           [](Node &self, py::handle index) {
             const Output &output = self.OutputAt(ReadInt("out_index", index));
             return Map(self.graph->Uses(self, output.index),
                        [](const Use &use) { return py::make_tuple(Share(use.node), use.slot); });
           })
      .def("control_inputs", [](const Node &self) { return Share(std::vector(self.extras().control_inputs)); })
      .def("subgraph_names",
           [](const Node &self) {
             return Map(self.extras().subgraphs, [](const SubgraphRef &ref) { return Str(ref.graph); });
           })
      .def("desc", [](Node &self, bool input, py::handle index) { return Deref(DescAt(self, input, index)); })
      .def("set_desc", [](Node &self, bool input, py::handle index,
                          const TensorDesc &desc) { DescAt(self, input, index) = esgen::Declare(desc); })
      .def("set_desc_attr", [](Node &self, bool input, py::handle index, py::handle name, int type, py::handle value) {
        Attr attr = ReadAttr(name, type, value);
        SetDescAttr(DescAt(self, input, index), attr.name, std::move(attr.value));
      });
}

// A graph's own lists do not do: a file's output list drops repeats, and its input list may be missing.
std::vector<Node *> InputsByIndex(const Graph &graph) {
  std::multimap<int64_t, Node *> by_index;
  for (Node *node : graph.Nodes()) {
    if (!IsInputType(node->type())) continue;
    const int64_t *index = node->attrs.Get<int64_t>("index");
    by_index.emplace(index != nullptr ? *index : INT64_MAX, node);
  }
  std::vector<Node *> inputs;
  for (const auto &entry : by_index) inputs.push_back(entry.second);
  return inputs;
}

std::vector<Output *> Results(const Graph &graph) {
  for (const Node *node : graph.Nodes()) {
    if (node->type() != "NetOutput") continue;
    std::vector<Output *> results;
    for (const Input &input : node->inputs) results.push_back(input.source);
    return results;
  }
  return graph.outputs;
}

AirForm Form(bool runnable) { return runnable ? AirForm::kRunnable : AirForm::kStored; }

// Only loading gives up the GIL: a graph that is being saved could be changed by another thread.
void BindGraph(py::module_ &module) {
  py::class_<Graph, GraphPtr>(module, "Graph", py::dynamic_attr())
      .def(py::init([](py::handle name) { return std::make_shared<Graph>(ReadString("name", name)); }))
      .def_readonly("attrs", &Graph::attrs)
      .def("name", [](const Graph &self) { return Str(self.name); })
      .def("nodes", [](const Graph &self) { return Share(self.Nodes()); })
      .def("all_nodes", [](const Graph &self) { return Share(self.AllNodes()); })
      .def("inputs", [](const Graph &self) { return Share(InputsByIndex(self)); })
      .def("outputs",
           [](const Graph &self) { return Map(Results(self), [](const Output *output) { return Share(output); }); })
      .def("find",
           [](Graph &self, py::handle name) {
             Node *node = self.Find(ReadString("name", name));
             return node != nullptr ? Share(node) : py::none();
           })
      .def("remove", &Graph::Remove)
      .def("connect",
           [](Graph &self, Node &source, py::handle output, Node &target, py::handle input) {
             self.Connect(source.OutputAt(ReadInt("src_port_index", output)), target, ReadInt("dst_port_index", input));
           })
      .def("disconnect",
           [](Graph &self, Node &source, py::handle output, Node &target, py::handle input) {
             Output &from = source.OutputAt(ReadInt("src_port_index", output));
             const int64_t slot = ReadInt("dst_port_index", input);
             if (from.index == kControl && slot == kControl) return self.RemoveControlEdge(source, target);
             self.Disconnect(from, target, slot);
           })
      .def("add_control_edge", &Graph::AddControlEdge)
      .def("subgraphs",
           [](const Graph &self) { return Map(std::vector(self.subgraphs()), [](GraphPtr graph) { return graph; }); })
      .def("find_subgraph",
           [](const Graph &self, py::handle name) { return self.FindSubgraph(ReadString("name", name)); })
      .def("add_subgraph",
           [](const GraphPtr &self, const GraphPtr &subgraph) {
             self->AddSubgraph(subgraph);
             KeepOwnerAlive(subgraph, self);
           })
      .def("remove_subgraph", [](Graph &self, py::handle name) { self.RemoveSubgraph(ReadString("name", name)); })
      .def("save", [](const Graph &self, const py::bytes &path,
                      bool runnable) { SaveAir(self, ReadPath(path), Form(runnable)); })
      .def("encode", [](const Graph &self, bool runnable) { return py::bytes(EncodeAir(self, Form(runnable))); })
      .def_static("load",
                  [](const py::bytes &path) {
                    const std::string file = ReadPath(path);
                    const py::gil_scoped_release unlocked;
                    return LoadAir(file);
                  })
      .def_static("decode",
                  [](const py::bytes &bytes) {
                    const std::string_view view = bytes;
                    const py::gil_scoped_release unlocked;
                    return DecodeAir(view);
                  })
      .def("dump", [](const Graph &self, int format) { return Str(Dump(self, static_cast<DumpFormat>(format))); })
      .def("dump_to_file", [](const Graph &self, int format, py::handle suffix) {
        return py::bytes(DumpToFile(self, static_cast<DumpFormat>(format), ReadString("suffix", suffix)));
      });
}

template <typename Add>
py::object AddSource(py::handle self, const char *op, Add add) {
  Builder &builder = self.cast<Builder &>();
  const ActiveScope scope(builder, op);
  Output &output = add(builder);
  scope.ApplyTo(*output.node);
  return Object(NewHolder(self.ptr(), builder, output));
}

// esgen.GraphBuilder derives from this class, so that a holder needs to keep only one object alive.
void BindBuilder(py::module_ &module) {
  py::class_<Builder>(module, "Builder")
      .def(py::init([](py::handle name) { return new Builder(ReadString("name", name)); }))
      .def("_graph", &Builder::graph)
      .def("_check_open", [](const Builder &self) { self.OpenGraph(); })
      .def("_add_input",
           [](py::handle self, py::handle index, py::handle name, const std::string &type, py::handle data_type,
              py::handle format, py::handle shape) {
             const int64_t number = ReadInt("index", index);
             const std::string text = ReadString("name", name);
             const DescPtr desc = esgen::Declare(ReadDataType(data_type), ReadFormat(format), ReadDims(shape));
             return AddSource(self, type.c_str(),
                              [&](Builder &builder) -> Output & { return builder.AddInput(number, text, type, desc); });
           })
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
           [](Builder &self, py::handle target, py::handle sources) {
             std::vector<Node *> nodes;
             for (const Output *output : ReadOutputs("src_tensors", sources)) nodes.push_back(output->node);
             self.AddControlEdges(*ReadHolder("dst_tensor", target).output->node, nodes);
           })
      .def("_rename",
           [](Builder &self, py::handle tensor, py::handle name) {
             self.Rename(*ReadHolder("tensor", tensor).output->node, ReadString("name", name));
           })
      .def("_set_output",
           [](Builder &self, py::handle tensor, py::handle index) {
             self.SetOutput(*ReadHolder("tensor", tensor).output, ReadInt("output_index", index));
           })
      .def("_build", [](Builder &self, py::handle outputs) { return self.Build(ReadOutputs("outputs", outputs)); });
  module.def("node_of", [](py::handle tensor) { return Share(ReadHolder("tensor", tensor).output->node); });
}

void BindFunctions(py::module_ &module) {
  InitFunctionType();
  module.attr("Function") = py::handle(reinterpret_cast<PyObject *>(&function_type));
  module.def("load_functions", [](py::handle table, py::handle module_name, py::handle describe) {
    return Object(LoadFunctions(table.ptr(), module_name.ptr(), describe.ptr()));
  });
  module.def("declare_function", [](const py::tuple &descriptor, py::handle module_name, py::handle describe) {
    return Object(NewFunction(Declare(descriptor.ptr()), module_name.ptr(), describe.ptr()));
  });
  module.def("descriptor_of", [](py::handle function) {
    const EsgenFunction *entry = EntryOf(function.ptr());
    if (entry == nullptr) throw py::type_error("not an operator function");
    return Object(Describe(*entry));
  });
}

PyObject *Forever(py::object object) { return object.release().ptr(); }

void BindClasses(py::module_ &module) {
  const py::module_ enums = py::module_::import("esgen.enums");
  classes.data_type = Forever(enums.attr("DataType"));
  classes.decode_data_type = Forever(enums.attr("decode_data_type"));
  classes.graph_error = Forever(py::module_::import("esgen.errors").attr("GraphError"));
  module.def("use_tensor_class", [](const py::object &wrap, const py::object &convert_operand) {
    classes.wrap_tensor = Forever(wrap);
    classes.convert_operand = Forever(convert_operand);
  });

  InitHolderType(kArithmetic);
  module.attr("Holder") = py::handle(reinterpret_cast<PyObject *>(&holder_type));
  module.def("use_holder_class",
             [](const py::type &type) { classes.holder = reinterpret_cast<PyTypeObject *>(Forever(type)); });

  current_scope = Ref::Take(PyContextVar_New("esgen.scope", nullptr)).release();
  module.attr("current_scope") = py::handle(current_scope);
}

void TranslateException(std::exception_ptr error) {
  try {
    std::rethrow_exception(error);
  } catch (const py::builtin_exception &) {
    throw;
  } catch (const py::error_already_set &) {
    throw;
  } catch (...) {
    RaiseCurrent();
  }
}

}  // namespace

Builder *AsBuilder(PyObject *object) {
  return py::isinstance<Builder>(object) ? py::handle(object).cast<Builder *>() : nullptr;
}

GraphPtr AsGraph(PyObject *object) {
  const py::object native = NativeOf<Graph>(object);
  return native ? native.cast<GraphPtr>() : nullptr;
}

std::optional<Tensor> AsTensor(PyObject *object) {
  const py::object native = NativeOf<Tensor>(object);
  return native ? std::optional(native.cast<Tensor>()) : std::nullopt;
}

const Attrs &AsAttrs(PyObject *object) { return py::handle(object).cast<const Attrs &>(); }

void KeepOwnerAlive(const GraphPtr &subgraph, const GraphPtr &owner) { py::cast(subgraph).attr("_owner") = owner; }

Ref Wrap(const Tensor &tensor) { return Ref::Take(PyObject_CallOneArg(classes.wrap_tensor, py::cast(tensor).ptr())); }

}  // namespace esgen::python

PYBIND11_MODULE(_core, module) {
  using namespace esgen::python;
  py::options options;
  options.disable_function_signatures();
  py::register_local_exception_translator(TranslateException);
  BindClasses(module);
  BindAttrs(module);
  BindTensors(module);
  BindNode(module);
  BindGraph(module);
  BindBuilder(module);
  BindFunctions(module);
}
