#include "descriptors.h"

#include "arguments.h"
#include "function.h"
#include "values.h"

namespace esgen::python {
namespace {

template <typename T>
std::vector<T> Copy(const T *first, size_t count) {
  return {first, first + count};
}

Ref DescribePorts(const EsgenPort *first, size_t count) {
  return List(Copy(first, count),
              [](const EsgenPort &port) { return Ref::Take(Py_BuildValue("(si)", port.name, port.kind)); });
}

Ref DescribeAttr(const EsgenAttr &attr) {
  Ref default_value = attr.default_value ? ToPython(ToValue(attr.type, *attr.default_value)) : Ref::Share(Py_None);
  return Ref::Take(Py_BuildValue("(siiO)", attr.name, attr.type, attr.role, default_value.get()));
}

template <typename... Fields>
void Parse(PyObject *tuple, const char *format, Fields *...fields) {
  if (!PyArg_ParseTuple(tuple, format, fields...)) throw Raised{};
}

uint16_t Count(const Items &items) {
  if (items.size > UINT16_MAX) Fail({"an operator has at most ", UINT16_MAX, " ports and attributes of each kind"});
  return static_cast<uint16_t>(items.size);
}

}  // namespace

Ref LoadFunctions(PyObject *capsule, PyObject *module_name, PyObject *describe) {
  if (!PyCapsule_IsValid(capsule, ESGEN_CAPSULE_NAME)) {
    PyErr_Format(PyExc_ImportError, "%S was built for another release of esgen; build it again", module_name);
    throw Raised{};
  }
  Ref functions = Ref::Take(PyDict_New());
  const auto *entry = static_cast<const EsgenFunction *>(PyCapsule_GetPointer(capsule, ESGEN_CAPSULE_NAME));
  for (; entry->op != nullptr; ++entry) {
    const Ref function = NewFunction(*entry, module_name, describe);
    if (PyDict_SetItem(functions.get(), Text(entry->op->type).get(), function.get()) < 0) throw Raised{};
  }
  return functions;
}

Ref Describe(const EsgenFunction &entry) {
  const EsgenOp &op = *entry.op;
  const Ref inputs = DescribePorts(op.ports, op.input_count);
  const Ref outputs = DescribePorts(op.ports + op.input_count, op.output_count);
  const Ref subgraphs = DescribePorts(op.ports + op.input_count + op.output_count, op.subgraph_count);
  const Ref attrs = List(Copy(op.attrs, op.attr_count), DescribeAttr);
  return Ref::Take(Py_BuildValue("(sOOOOsssiii)", op.type, inputs.get(), outputs.get(), subgraphs.get(), attrs.get(),
                                 entry.name, entry.parameters, entry.result, entry.required_count, entry.takes_builder,
                                 entry.takes_numbers));
}

const EsgenFunction &Declare(PyObject *descriptor) {
  static auto &scratch = *new Scratch;
  EsgenFunction &entry = *scratch.Array<EsgenFunction>(1);
  EsgenOp &op = *scratch.Array<EsgenOp>(1);
  entry.op = &op;
  PyObject *inputs, *outputs, *subgraphs, *attrs;
  int takes_builder, takes_numbers;
  Parse(scratch.Keep(Ref::Share(descriptor)), "sOOOOsssHpp", &op.type, &inputs, &outputs, &subgraphs, &attrs,
        &entry.name, &entry.parameters, &entry.result, &entry.required_count, &takes_builder, &takes_numbers);
  entry.takes_builder = takes_builder;
  entry.takes_numbers = takes_numbers;

  const auto items = [&](PyObject *list) {
    return Parameter(scratch, op.type, "parameter", "descriptor").Sequence(list, "made of lists");
  };
  const Items port_groups[] = {items(inputs), items(outputs), items(subgraphs)};
  op.input_count = Count(port_groups[0]);
  op.output_count = Count(port_groups[1]);
  op.subgraph_count = Count(port_groups[2]);
  EsgenPort *port = scratch.Array<EsgenPort>(op.input_count + op.output_count + op.subgraph_count);
  op.ports = port;
  for (const Items &group : port_groups) {
    for (PyObject *item : group) {
      int kind;
      Parse(item, "si", &port->name, &kind);
      port++->kind = static_cast<EsgenPortKind>(kind);
    }
  }

  const Items attr_items = items(attrs);
  op.attr_count = Count(attr_items);
  EsgenAttr *attr = scratch.Array<EsgenAttr>(op.attr_count);
  op.attrs = attr;
  for (PyObject *item : attr_items) {
    int type, role;
    PyObject *default_value;
    Parse(item, "siiO", &attr->name, &type, &role, &default_value);
    attr->type = static_cast<EsgenAttrType>(type);
    attr->role = static_cast<EsgenAttrRole>(role);
    if (default_value != Py_None) {
      EsgenValue &value = *scratch.Array<EsgenValue>(1);
      value = Parameter(scratch, op.type, "the default of", attr->name).Attribute(attr->type, default_value);
      attr->default_value = &value;
    }
    ++attr;
  }
  return entry;
}

}  // namespace esgen::python
