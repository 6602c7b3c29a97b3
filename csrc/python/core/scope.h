// What attr_scope, control_dependency_scope and name_scope add to each new node.
#pragma once

#include "core/builder.h"
#include "objects.h"

namespace esgen::python {

// A ContextVar. It holds a `_core.Attrs`, a tuple of TensorHolders and a prefix for names, or is unset.
extern PyObject *current_scope;

class ActiveScope {
 public:
  // Throws if the scope cannot apply to a node of `builder`, so construct it before adding the node.
  ActiveScope(Builder &builder, const char *op);
  ActiveScope(const ActiveScope &) = delete;
  ~ActiveScope() { builder_.name_prefix = {}; }

  void ApplyTo(Node &node) const {
    if (attrs_ != nullptr && !(attrs_->empty() && awaited_.empty())) Apply(node);
  }

 private:
  void Apply(Node &node) const;

  Builder &builder_;
  Ref scope_;
  const Attrs *attrs_ = nullptr;
  std::vector<Node *> awaited_;
};

}  // namespace esgen::python
