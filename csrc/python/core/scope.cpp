#include "scope.h"

#include "holder.h"
#include "natives.h"

namespace esgen::python {

PyObject *current_scope;

ActiveScope::ActiveScope(Builder &builder, const char *op) : builder_(builder) {
  PyObject *scope, *attrs, *holders;
  if (PyContextVar_Get(current_scope, nullptr, &scope) < 0) throw Raised{};
  if (scope == nullptr) return;
  scope_ = Ref::Take(scope);
  const char *prefix;
  if (!PyArg_ParseTuple(scope, "OO!s", &attrs, &PyTuple_Type, &holders, &prefix)) throw Raised{};
  attrs_ = &AsAttrs(attrs);
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(holders); ++i) {
    const Holder *holder = AsHolder(PyTuple_GET_ITEM(holders, i));
    if (holder == nullptr || holder->output->node->graph != builder.graph().get()) {
      Fail({op, ": the control_dependency_scope holds a tensor of another builder"});
    }
    Node &node = *holder->output->node;
    if (node.removed) Fail({op, ": the control_dependency_scope holds node '", node.name, "', which was removed"});
    awaited_.push_back(&node);
  }
  builder.name_prefix = prefix;
}

void ActiveScope::Apply(Node &node, bool overwrites) const {
  for (const Attr &attr : *attrs_) {
    if (overwrites || node.attrs.Find(attr.name) == nullptr) node.SetAttr(attr.name, attr.value);
  }
  builder_.AddControlEdges(node, awaited_);
}

}  // namespace esgen::python
