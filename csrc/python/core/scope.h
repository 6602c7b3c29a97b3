// What attr_scope and control_dependency_scope add to each new node.
#pragma once

#include "core/builder.h"
#include "objects.h"

namespace esgen::python {

// A ContextVar. It holds a pair of a `_core.Attrs` and a tuple of TensorHolders, or is unset.
extern PyObject *current_scope;

class ActiveScope {
 public:
  // Throws if the scope cannot apply to a node of `builder`, so construct it before adding the node.
  ActiveScope(Builder &builder, const char *op);

  void ApplyTo(Node &node) const {
    if (attrs_ != nullptr) Apply(node);
  }

 private:
  void Apply(Node &node) const;

  Builder &builder_;
  Ref scope_;
  const Attrs *attrs_ = nullptr;
  std::vector<Node *> awaited_;
};

}  // namespace esgen::python
