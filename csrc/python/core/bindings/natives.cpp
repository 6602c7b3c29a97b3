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

Ref EditorOf(Graph &graph) {
  if (graph.builder != nullptr && !graph.builder->built()) {
    const py::handle known = py::detail::get_object_handle(graph.builder, py::detail::get_type_info(typeid(Builder)));
    if (known) return Ref::Share(known.ptr());
  }
  if (classes.builder == nullptr) py::module_::import("esgen.graph.builder");
  py::object editor =
      py::handle(classes.builder).attr("_editing")(graph.shared_from_this(), graph.Root().shared_from_this());
  return Ref::Take(editor.release().ptr());
}

Ref HolderFor(Output &output) {
  const Ref editor = EditorOf(*output.node->graph);
  return NewHolder(editor.get(), *AsBuilder(editor.get()), output);
}

Ref Wrap(const Tensor &tensor) { return Ref::Take(PyObject_CallOneArg(classes.wrap_tensor, py::cast(tensor).ptr())); }

}  // namespace esgen::python
