#include "function.h"

#include <cstddef>

#include "call.h"
#include "holder.h"

namespace esgen::python {
namespace {

struct Function {
  PyObject head;
  vectorcallfunc vectorcall;
  const EsgenFunction *entry;
  PyObject *module_name;
  PyObject *describe;
  // Made on first use, so that importing thousands of operators costs next to nothing.
  PyObject *parameters;
  PyObject *prototype;
  PyObject *result_class;
};

Function &Self(PyObject *object) { return *reinterpret_cast<Function *>(object); }

// `make` can run Python code, and so another thread can get there first.
template <typename Make>
PyObject *Cached(PyObject *&cache, Make make) {
  if (cache == nullptr) {
    Ref made = make();
    if (cache == nullptr) cache = made.release();
  }
  return cache;
}

PyObject *Parameters(Function &function) {
  return Cached(function.parameters, [&] {
    Ref names = Ref::Take(PyUnicode_Split(Text(function.entry->parameters).get(), nullptr, -1));
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(names.get()); ++i) {
      PyUnicode_InternInPlace(&PyList_GET_ITEM(names.get(), i));
    }
    return Ref::Take(PyList_AsTuple(names.get()));
  });
}

PyObject *Prototype(Function &function) {
  return Cached(function.prototype, [&] { return Ref::Take(PyObject_CallOneArg(function.describe, &function.head)); });
}

// Keywords in source code are interned, so the first loop nearly always finds them.
Py_ssize_t IndexOf(PyObject *name, PyObject *names) {
  for (Py_ssize_t i = PyTuple_GET_SIZE(names); i-- > 0;) {
    if (PyTuple_GET_ITEM(names, i) == name) return i;
  }
  for (Py_ssize_t i = PyTuple_GET_SIZE(names); i-- > 0;) {
    if (PyUnicode_Compare(PyTuple_GET_ITEM(names, i), name) == 0) return i;
  }
  return -1;
}

[[noreturn]] void RefuseName(const Function &function, const char *problem, PyObject *name) {
  PyErr_Format(PyExc_TypeError, "%s() %s argument '%U'", function.entry->name, problem, name);
  throw Raised{};
}

[[noreturn]] void RefuseKeyword(Function &function, PyObject *name) {
  const Ref hint = Ref::Take(PyObject_CallMethod(Prototype(function), "_hint", "O", name));
  PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument '%U'%S", function.entry->name, name,
               hint.get());
  throw Raised{};
}

// One entry for each of `entry->parameters`; null where the default applies.
PyObject **Bind(Function &function, PyObject *const *args, Py_ssize_t given, PyObject *keywords, Scratch &scratch) {
  const EsgenFunction &entry = *function.entry;
  PyObject *names = Parameters(function);
  const Py_ssize_t positional = PyTuple_GET_SIZE(names) - entry.op->attr_count;
  if (given > positional) {
    Raise(PyExc_TypeError,
          {entry.name, "() takes ", entry.required_count < positional ? "at most " : "", positional,
           positional == 1 ? " positional argument" : " positional arguments", " but ", given,
           given == 1 ? " was given" : " were given", entry.op->attr_count > 0 ? "; pass attributes by keyword" : ""});
  }
  PyObject **bound = scratch.Array<PyObject *>(PyTuple_GET_SIZE(names));
  for (Py_ssize_t i = 0; i < given; ++i) bound[i] = args[i];
  for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
    PyObject *name = PyTuple_GET_ITEM(keywords, i);
    const Py_ssize_t index = IndexOf(name, names);
    if (index < 0) RefuseKeyword(function, name);
    if (bound[index] != nullptr) RefuseName(function, "got multiple values for", name);
    bound[index] = args[given + i];
  }
  for (Py_ssize_t i = given; i < PyTuple_GET_SIZE(names); ++i) {
    if (bound[i] != nullptr) continue;
    if (i < positional ? i < entry.required_count : entry.op->attrs[i - positional].default_value == nullptr) {
      RefuseName(function, i < positional ? "missing required" : "missing required keyword",
                 PyTuple_GET_ITEM(names, i));
    }
  }
  return bound;
}

// Advances `output` past the port.
Ref PortResult(const Added &added, const Port &port, Output *&output) {
  if (port.kind != ESGEN_DYNAMIC) return NewHolder(added.owner, *added.builder, *output++);
  Ref list = Ref::Take(PyList_New(static_cast<Py_ssize_t>(port.slot_count)));
  for (size_t i = 0; i < port.slot_count; ++i) {
    PyList_SET_ITEM(list.get(), i, NewHolder(added.owner, *added.builder, *output++).release());
  }
  return list;
}

Ref Result(Function &function, const Added &added) {
  const std::vector<Port> &ports = added.node->schema->outputs;
  Output *output = added.node->outputs.begin();
  if (ports.empty()) return NewHolder(added.owner, *added.builder, added.node->OutputAt(kControl));
  if (ports.size() == 1) return PortResult(added, ports[0], output);

  auto *type = reinterpret_cast<PyTypeObject *>(Cached(
      function.result_class, [&] { return Ref::Take(PyObject_GetAttrString(Prototype(function), "result_class")); }));
  Ref result = Ref::Take(type->tp_alloc(type, static_cast<Py_ssize_t>(ports.size())));
  for (size_t i = 0; i < ports.size(); ++i) {
    PyTuple_SET_ITEM(result.get(), i, PortResult(added, ports[i], output).release());
  }
  return result;
}

PyObject *Invoke(PyObject *self, PyObject *const *args, size_t count, PyObject *keywords) try {
  Function &function = Self(self);
  Scratch scratch;
  PyObject **arguments = Bind(function, args, PyVectorcall_NARGS(count), keywords, scratch);
  return Result(function, CallOperator(*function.entry, arguments, scratch)).release();
} catch (...) {
  return RaiseCurrent();
}

PyObject *GetName(PyObject *self, void *) { return PyUnicode_FromString(Self(self).entry->name); }

// The prototype's attribute of that name, or with no name the prototype itself.
PyObject *GetFromPrototype(PyObject *self, void *name) try {
  PyObject *prototype = Prototype(Self(self));
  return name == nullptr ? Py_NewRef(prototype) : PyObject_GetAttrString(prototype, static_cast<const char *>(name));
} catch (...) {
  return RaiseCurrent();
}

int Traverse(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(Self(self).describe);
  Py_VISIT(Self(self).prototype);
  Py_VISIT(Self(self).result_class);
  return 0;
}

void Deallocate(PyObject *self) {
  PyObject_GC_UnTrack(self);
  const Function &function = Self(self);
  for (PyObject *member :
       {function.module_name, function.describe, function.parameters, function.prototype, function.result_class}) {
    Py_XDECREF(member);
  }
  Py_TYPE(self)->tp_free(self);
}

PyGetSetDef properties[] = {{"__name__", GetName},
                            {"__qualname__", GetName},
                            {"__module__", [](PyObject *self, void *) { return Py_NewRef(Self(self).module_name); }},
                            {"__doc__", GetFromPrototype, nullptr, nullptr, const_cast<char *>("doc")},
                            {"__signature__", GetFromPrototype, nullptr, nullptr, const_cast<char *>("signature")},
                            {"prototype", GetFromPrototype},
                            {}};

// Pickled and copied by name, like any function.
PyMethodDef methods[] = {{"__reduce__", [](PyObject *self, PyObject *) { return GetName(self, nullptr); }, METH_NOARGS},
                         {}};

}  // namespace

PyTypeObject function_type = {PyVarObject_HEAD_INIT(nullptr, 0)};

void InitFunctionType() {
  function_type.tp_name = "esgen._core.Function";
  function_type.tp_basicsize = sizeof(Function);
  function_type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL;
  function_type.tp_vectorcall_offset = offsetof(Function, vectorcall);
  function_type.tp_call = PyVectorcall_Call;
  function_type.tp_dealloc = Deallocate;
  function_type.tp_traverse = Traverse;
  function_type.tp_getset = properties;
  function_type.tp_methods = methods;
  function_type.tp_repr = [](PyObject *self) {
    return PyUnicode_FromFormat("<operator %S.%s>", Self(self).module_name, Self(self).entry->name);
  };
  // `inspect` and `help` take an object with __get__ for a function.
  function_type.tp_descr_get = [](PyObject *self, PyObject *, PyObject *) { return Py_NewRef(self); };
  if (PyType_Ready(&function_type) < 0) throw Raised{};
}

Ref NewFunction(const EsgenFunction &entry, PyObject *module_name, PyObject *describe) {
  Ref object = Ref::Take(function_type.tp_alloc(&function_type, 0));
  Function &function = Self(object.get());
  function.vectorcall = Invoke;
  function.entry = &entry;
  function.module_name = Py_NewRef(module_name);
  function.describe = Py_NewRef(describe);
  return object;
}

const EsgenFunction *EntryOf(PyObject *function) {
  return Py_IS_TYPE(function, &function_type) ? Self(function).entry : nullptr;
}

}  // namespace esgen::python
