#include "holder.h"

namespace esgen::python {
namespace {

Holder &HolderOf(PyObject *object) { return *reinterpret_cast<Holder *>(object); }

void DeallocateHolder(PyObject *self) {
  PyObject_GC_UnTrack(self);
  Py_XDECREF(HolderOf(self).owner);
  Py_TYPE(self)->tp_free(self);
}

// There is no tp_clear: a cycle has to pass through the builder's __dict__, and is broken there.
int TraverseHolder(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(HolderOf(self).owner);
  return 0;
}

PyGetSetDef holder_properties[] = {
    {"_owner", [](PyObject *self, void *) { return Py_NewRef(HolderOf(self).owner); }},
    {"output", [](PyObject *self, void *) { return PyLong_FromLong(HolderOf(self).output->index); }, nullptr,
     "Which output of its node this is; -1 for an operator that has none."},
    {}};

}  // namespace

PyTypeObject holder_type = {PyVarObject_HEAD_INIT(nullptr, 0)};

void InitHolderType(PyNumberMethods *arithmetic) {
  holder_type.tp_name = "esgen._core.Holder";
  holder_type.tp_basicsize = sizeof(Holder);
  holder_type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC;
  holder_type.tp_dealloc = DeallocateHolder;
  holder_type.tp_traverse = TraverseHolder;
  holder_type.tp_getset = holder_properties;
  holder_type.tp_as_number = arithmetic;
  if (PyType_Ready(&holder_type) < 0) throw Raised{};
}

Ref NewHolder(PyObject *owner, Builder &builder, Output &output) {
  Ref object = Ref::Take(classes.holder->tp_alloc(classes.holder, 0));
  Holder &holder = HolderOf(object.get());
  holder.owner = Py_NewRef(owner);
  holder.builder = &builder;
  holder.output = &output;
  return object;
}

}  // namespace esgen::python
