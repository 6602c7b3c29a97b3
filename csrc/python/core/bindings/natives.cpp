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

py::object PublicClass(const char *name) { return py::module_::import("esgen").attr(name); }

}  // namespace

py::object PublicNode(Node &node) {
  static const py::handle node_class = PublicClass("Node").release();
  return node_class(Share(&node), node.graph->Root().shared_from_this());
}

py::object PublicGraph(Graph &graph) {
  return PublicClass("Graph").attr("_wrap")(graph.shared_from_this(), graph.Root().shared_from_this());
}

Builder *AsBuilder(PyObject *object) {
  // A cast would look the class up each time, and hand out raw memory where no constructor has run.
  static const py::detail::type_info *const info = py::detail::get_type_info(typeid(Builder));
  if (!PyObject_TypeCheck(object, info->type)) return nullptr;
  const py::detail::value_and_holder held =
      reinterpret_cast<py::detail::instance *>(object)->get_value_and_holder(info);
  if (!held.holder_constructed()) Fail({"the builder is used before GraphBuilder.__init__ has run"});
  return held.value_ptr<Builder>();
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

Ref ObjectOf(Builder &builder) {
  const py::handle known = py::detail::get_object_handle(&builder, py::detail::get_type_info(typeid(Builder)));
  if (known) return Ref::Share(known.ptr());
  Graph &graph = *builder.graph();
  if (classes.builder == nullptr) py::module_::import("esgen.graph.builder");
  py::object editor =
      py::handle(classes.builder).attr("_editing")(graph.shared_from_this(), graph.Root().shared_from_this());
  return Ref::Take(editor.release().ptr());
}

Ref EditorOf(Graph &graph) { return ObjectOf(*Builder::Editing(graph)); }

Ref HolderFor(Output &output) {
  const Ref editor = EditorOf(*output.node->graph);
  return NewHolder(editor.get(), *AsBuilder(editor.get()), output);
}

Ref Wrap(const Tensor &tensor) {
  if (classes.wrap_tensor == nullptr) PublicClass("Tensor");  // Importing it sets the hook.
  return Ref::Take(PyObject_CallOneArg(classes.wrap_tensor, py::cast(tensor).ptr()));
}

}  // namespace esgen::python
