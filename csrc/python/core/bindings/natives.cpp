#include "natives.h"

#include "bindings.h"

namespace esgen::python {
namespace {

// The `_core` object inside one of the public wrappers.
template <typename T>
py::object NativeOf(PyObject *wrapper) {
  py::object native = py::getattr(wrapper, "_native", py::none());
  return py::isinstance<T>(native) ? native : py::object();
}

}  // namespace

Builder *AsBuilder(PyObject *object) {
  if (!py::isinstance<Builder>(object)) return nullptr;
  // pybind11 would hand out raw memory.
  if (!py::detail::is_holder_constructed(object)) Fail({"the builder is used before GraphBuilder.__init__ has run"});
  return py::handle(object).cast<Builder *>();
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
