// Descriptors as Python sees and declares them, and the function of each registered operator.
#include <deque>
#include <unordered_map>

#include "arguments.h"
#include "bindings.h"
#include "function.h"
#include "infer/shape_function_abi.h"
#include "values.h"

namespace esgen::python {
namespace {

constexpr char kBuiltIn[] = "esgen.ops";

// Graphs refer to descriptors, so all of this lives as long as the process, like the tables of a compiled package.
struct Operators {
  struct Library {
    std::string name;
    std::vector<const EsgenOp *> ops;
  };

  void Register(std::string name, const EsgenFunction *table) {
    std::vector<const EsgenOp *> ops;
    for (; table->op != nullptr; ++table) ops.push_back(table->op);
    ops.push_back(nullptr);
    const Library &library = libraries.emplace_back(Library{std::move(name), std::move(ops)});
    EsgenRegisterOps(library.name.c_str(), library.ops.data());
  }

  py::object FunctionFor(const EsgenFunction &entry, py::handle module_name, py::handle describe) {
    py::object &function = functions[entry.op];
    if (!function) function = Object(NewFunction(entry, module_name.ptr(), describe.ptr()));
    return function;
  }

  Scratch declared;
  std::deque<Library> libraries;
  std::unordered_map<const EsgenOp *, py::object> functions;
};

Operators &operators = *new Operators;

// The first function of an operator of this type, unless `preferred` has one. `x + y` calls an Add that has none.
py::object FindFunction(const std::string &type, const EsgenOp *preferred) {
  py::module_::import(kBuiltIn);
  auto found = operators.functions.find(preferred);
  for (int64_t index = 0; found == operators.functions.end(); ++index) {
    const EsgenOp *op = EsgenFindOp(type.c_str(), index);
    if (op == nullptr) return py::none();
    found = operators.functions.find(op);
  }
  return found->second;
}

py::dict LoadFunctions(py::handle table, py::handle module_name, py::handle describe) {
  if (!PyCapsule_IsValid(table.ptr(), ESGEN_CAPSULE_NAME)) {
    PyErr_Format(PyExc_ImportError, "%S was built for another release of esgen; rebuild it", module_name.ptr());
    throw Raised{};
  }
  py::dict functions;
  const auto *entry = static_cast<const EsgenFunction *>(PyCapsule_GetPointer(table.ptr(), ESGEN_CAPSULE_NAME));
  if (entry != esgen_functions) operators.Register(ReadString("module_name", module_name), entry);
  for (; entry->op != nullptr; ++entry) {
    functions[Str(entry->op->type)] = operators.FunctionFor(*entry, module_name, describe);
  }
  return functions;
}

const char *Keep(const py::str &text) {
  const char *kept = PyUnicode_AsUTF8(operators.declared.Keep(Ref::Share(text.ptr())));
  if (kept == nullptr) throw Raised{};
  return kept;
}

template <typename T>
const T *KeepAll(const py::object &items) {
  T *kept = operators.declared.Array<T>(py::len(items));
  std::transform(items.begin(), items.end(), kept, [](py::handle item) { return item.cast<T>(); });
  return kept;
}

uint16_t Count(const py::list &items) {
  if (items.size() > UINT16_MAX) Fail({"an operator has at most ", UINT16_MAX, " ports and attributes of each kind"});
  return static_cast<uint16_t>(items.size());
}

template <typename T>
py::list Copies(const T *first, size_t count) {
  return Map(std::vector<T>(first, first + count), [](T item) { return item; });
}

EsgenAttr NewAttr(const py::str &name, int type, int role, py::handle default_value) {
  EsgenAttr attr{Keep(name), static_cast<EsgenAttrType>(type), static_cast<EsgenAttrRole>(role), nullptr};
  if (default_value.is_none()) return attr;
  EsgenValue *value = operators.declared.Array<EsgenValue>(1);
  *value =
      Parameter(operators.declared, nullptr, "the default of", attr.name).Attribute(attr.type, default_value.ptr());
  attr.default_value = value;
  return attr;
}

// An operator that was read from text has no compiled code. It uses that of an imported package with the same operator.
EsgenFindShapeFunction *CompiledShapeFunctions(const EsgenOp &op) {
  const auto same_port = [](const EsgenPort &a, const EsgenPort &b) {
    return SameText(a.name, b.name) && a.kind == b.kind;
  };
  const auto same_attr = [](const EsgenAttr &a, const EsgenAttr &b) {
    return SameText(a.name, b.name) && a.type == b.type;
  };
  for (int64_t index = 0; const EsgenOp *twin = EsgenFindOp(op.type, index); ++index) {
    if (twin->find_shape_function != nullptr && twin->input_count == op.input_count &&
        twin->output_count == op.output_count &&
        std::equal(op.ports, op.ports + op.input_count + op.output_count, twin->ports, same_port) &&
        std::equal(op.attrs, op.attrs + op.attr_count, twin->attrs, twin->attrs + twin->attr_count, same_attr))
      return twin->find_shape_function;
  }
  return nullptr;
}

void BindDescriptors(py::module_ &module) {
  using namespace py::literals;
  py::class_<EsgenPort>(module, "Port")
      .def(py::init([](const py::str &name, int kind, uint32_t symbol, uint64_t types) {
        return EsgenPort{Keep(name), static_cast<EsgenPortKind>(kind), symbol, types};
      }))
      .def_readonly("name", &EsgenPort::name)
      .def_property_readonly("kind", [](const EsgenPort &self) { return int{self.kind}; })
      .def_readonly("types", &EsgenPort::types);

  py::class_<EsgenAttr>(module, "Attr")
      .def(py::init(&NewAttr))
      .def_readonly("name", &EsgenAttr::name)
      .def_property_readonly("type", [](const EsgenAttr &self) { return int{self.type}; })
      .def_property_readonly("default", [](const EsgenAttr &self) {
        return self.default_value ? Object(ToPython(ToValue(self.type, *self.default_value))) : py::none();
      });

  using Op = const EsgenOp &;
  py::class_<EsgenOp>(module, "Op")
      .def(py::init([](const py::str &type, const py::list &inputs, const py::list &outputs, const py::list &subgraphs,
                       const py::list &attrs, const py::str &rule, bool has_users_rule) {
        EsgenOp op{Keep(type),
                   KeepAll<EsgenPort>(inputs + outputs + subgraphs),
                   KeepAll<EsgenAttr>(attrs),
                   Count(inputs),
                   Count(outputs),
                   Count(subgraphs),
                   Count(attrs),
                   py::len(rule) > 0 ? Keep(rule) : nullptr,
                   has_users_rule,
                   nullptr};
        op.find_shape_function = CompiledShapeFunctions(op);
        return op;
      }))
      .def_readonly("type", &EsgenOp::type)
      .def_property_readonly("inputs", [](Op op) { return Copies(op.ports, op.input_count); })
      .def_property_readonly("outputs", [](Op op) { return Copies(op.ports + op.input_count, op.output_count); })
      .def_property_readonly(
          "subgraphs", [](Op op) { return Copies(op.ports + op.input_count + op.output_count, op.subgraph_count); })
      .def_property_readonly("attrs", [](Op op) { return Copies(op.attrs, op.attr_count); })
      .def_property_readonly("rule", [](Op op) { return op.rule != nullptr ? op.rule : ""; })
      .def_property_readonly(
          "shape_file",
          [](Op op) {
            const EsgenShapeFunction *function = op.find_shape_function ? op.find_shape_function(op.type) : nullptr;
            return function != nullptr && function->infer_shapes.file != nullptr ? function->infer_shapes.file : "";
          })
      .def_readonly("has_users_rule", &EsgenOp::has_users_rule);

  py::class_<EsgenFunction, std::unique_ptr<EsgenFunction, py::nodelete>>(module, "Entry")
      .def(py::init([](Op op, const py::str &name, const py::str &parameters, const py::str &result,
                       uint16_t required_count, bool takes_builder, bool takes_numbers) {
             return new EsgenFunction{new EsgenOp(op), Keep(name),    Keep(parameters), Keep(result),
                                      required_count,  takes_builder, takes_numbers};
           }),
           "op"_a, "name"_a, "parameters"_a, "result"_a, "required_count"_a, "takes_builder"_a, "takes_numbers"_a)
      .def_readonly("op", &EsgenFunction::op)
      .def_readonly("parameters", &EsgenFunction::parameters)
      .def_readonly("result", &EsgenFunction::result)
      .def_readonly("takes_builder", &EsgenFunction::takes_builder);
}

}  // namespace

void BindOperators(py::module_ &module) {
  BindDescriptors(module);
  InitFunctionType();
  module.attr("Function") = py::handle(reinterpret_cast<PyObject *>(&function_type));
  operators.Register(kBuiltIn, esgen_functions);
  module.attr("builtin_table") = py::capsule(esgen_functions, ESGEN_CAPSULE_NAME);
  module.def("load_functions", LoadFunctions);
  module.def("declare_function", [](const EsgenFunction &entry, py::handle module_name, py::handle describe) {
    const EsgenFunction table[] = {entry, {}};
    operators.Register("", table);
    return operators.FunctionFor(entry, module_name, describe);
  });
  module.def("forget_functions", [](const std::string &module_name) {
    for (const Operators::Library &library : operators.libraries) {
      if (library.name == module_name) EsgenUnregisterOps(library.ops.data());
    }
  });
  module.def("find_function", [](py::handle type) { return FindFunction(ReadString("op_type", type), nullptr); });
  module.def("function_of", [](const Node &node) { return FindFunction(node.type(), node.schema->op()); });
  module.def("entry_of", [](py::handle function) {
    const EsgenFunction *entry = EntryOf(function.ptr());
    if (entry == nullptr) throw py::type_error("not an operator function");
    return py::cast(entry, py::return_value_policy::reference);
  });
}

}  // namespace esgen::python
