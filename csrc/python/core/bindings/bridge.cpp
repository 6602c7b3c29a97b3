// `_core.bridge`: Python's objects as the public C++ classes, for users' extensions.
#include "esgen/bridge.h"

#include "api/access.h"
#include "bindings.h"
#include "natives.h"
#include "scope.h"

namespace esgen::python {
namespace {

struct BuilderView : ge::es::EsGraphBuilder {
  explicit BuilderView(Builder &builder) : EsGraphBuilder(Access::Wrap(builder.shared_from_this())) {}
};

// Turns an exception into a Python error and an empty result.
template <auto function>
struct Guarded;
template <typename Result, typename... Arguments, Result (*function)(Arguments...)>
struct Guarded<function> {
  static Result Call(Arguments... arguments) {
    try {
      return function(arguments...);
    } catch (py::error_already_set &error) {
      error.restore();
    } catch (...) {
      RaiseCurrent();
    }
    return {};
  }
};

ge::es::EsGraphBuilder *ViewOfBuilder(PyObject *object) {
  Builder *builder = AsBuilder(object);
  if (builder == nullptr) return nullptr;
  py::object view = py::getattr(object, "_cpp_view", py::none());
  if (view.is_none()) {
    view = py::capsule(new BuilderView(*builder), [](void *owned) { delete static_cast<BuilderView *>(owned); });
    py::setattr(object, "_cpp_view", view);
  }
  return view.cast<py::capsule>().get_pointer<BuilderView>();
}

EsCTensorHolder *ViewOfHolder(PyObject *object) {
  const Holder *holder = AsHolder(object);
  return holder != nullptr ? Access::Wrap(ViewOfBuilder(holder->owner)->GetCGraphBuilder(), *holder->output) : nullptr;
}

bool ViewOfGraph(PyObject *object, ge::Graph *graph) { return (*graph = Access::Wrap(AsGraph(object))).IsValid(); }

bool ViewOfNode(PyObject *object, ge::GNode *node) {
  const py::object native = py::getattr(object, "_native", py::none());
  if (!py::isinstance<Node>(native)) return false;
  *node = Access::Wrap(native.cast<Node &>());
  return true;
}

bool ViewOfTensor(PyObject *object, ge::Tensor *tensor) {
  std::optional<Tensor> value = AsTensor(object);
  if (value) *tensor = Access::Wrap(std::move(*value));
  return value.has_value();
}

PyObject *FromBuilder(const ge::es::EsGraphBuilder &builder) {
  return ObjectOf(Access::Of(builder.GetCGraphBuilder())).release();
}

PyObject *FromHolder(EsCTensorHolder *holder) {
  const Ref owner = ObjectOf(*Access::StateOf(holder).builder);
  return NewHolder(owner.get(), *AsBuilder(owner.get()), Access::Of(holder)).release();
}

PyObject *FromGraph(const ge::Graph &graph) { return PublicGraph(Access::Of(graph)).release().ptr(); }
PyObject *FromNode(const ge::GNode &node) { return PublicNode(Access::Of(node)).release().ptr(); }
PyObject *FromTensor(const ge::Tensor &tensor) { return Wrap(Access::Of(tensor)).release(); }

bool UpdateGraph(PyObject *object, const ge::Graph &given, const ge::Graph &now) {
  if (!now.IsValid() || &Access::Of(now) == &Access::Of(given)) return true;
  const py::object updated = PublicGraph(Access::Of(now));
  for (const char *name : {"_native", "_root"}) py::setattr(object, name, updated.attr(name));
  return true;
}

size_t MarkOf(EsCGraphBuilder *builder) { return Access::Of(builder).Mark(); }

bool ApplyScopeSince(EsCGraphBuilder *view, size_t mark) {
  Builder &builder = Access::Of(view);
  if (builder.built() || builder.Mark() <= mark) return true;
  const ActiveScope scope(builder, "an extension's function");
  for (; mark < builder.Mark(); ++mark) {
    Node *node = builder.graph()->NodeAt(mark);
    if (node != nullptr && !node->IsNetOutput()) scope.ApplyTo(*node, /*overwrites=*/false);
  }
  return true;
}

}  // namespace

void BindBridge(py::module_ &module) {
  static const Bridge bridge = {Guarded<ViewOfBuilder>::Call,   Guarded<ViewOfHolder>::Call,
                                Guarded<ViewOfGraph>::Call,     Guarded<ViewOfNode>::Call,
                                Guarded<ViewOfTensor>::Call,    Guarded<FromBuilder>::Call,
                                Guarded<FromHolder>::Call,      Guarded<FromGraph>::Call,
                                Guarded<FromNode>::Call,        Guarded<FromTensor>::Call,
                                Guarded<UpdateGraph>::Call,     Guarded<MarkOf>::Call,
                                Guarded<ApplyScopeSince>::Call, {EsgenRegisterOps, EsgenUnregisterOps, EsgenFindOp}};
  module.attr("bridge") = py::capsule(&bridge, ESGEN_BRIDGE_NAME);
}

}  // namespace esgen::python
