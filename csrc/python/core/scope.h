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

  // Without `overwrites`, the attributes that the node has already stay, such as those from an inner scope.
  void ApplyTo(Node &node, bool overwrites = true) const {
    if (attrs_ != nullptr && !(attrs_->empty() && awaited_.empty())) Apply(node, overwrites);
  }

 private:
  void Apply(Node &node, bool overwrites) const;

  Builder &builder_;
  Ref scope_;
  const Attrs *attrs_ = nullptr;
  std::vector<Node *> awaited_;
};

}  // namespace esgen::python
