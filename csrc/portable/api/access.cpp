#include "api/access.h"

#include "esgen_check.h"

namespace esgen {

ApiBuilder::ApiBuilder(EsCGraphBuilder &owner, std::string name)
    : Builder(std::move(name)), owner(&owner), open_graph(std::make_unique<ge::Graph>(Access::Wrap(graph()))) {}

ApiBuilder &Access::Of(EsCGraphBuilder *builder) {
  if (builder == nullptr || builder->state_ == nullptr) Fail({"the builder is null"});
  return *builder->state_;
}

Graph &Access::Of(const ge::Graph &graph) {
  if (!graph.graph_) Fail({"the graph is empty: build or load it first"});
  return *graph.graph_;
}

Node &Access::Of(const ge::GNode &node) {
  if (!node.node_) Fail({"the node is empty: the call that made it failed"});
  return *node.node_;
}

const Value &Access::Of(const ge::AttrValue &value) {
  if (!value.attr_) Fail({"the attribute value was never set"});
  return value.attr_->value;
}

DescPtr Access::Of(const ge::TensorDesc &desc) {
  const TensorDesc &given = Deref(desc.desc_);
  CheckedDataType(given.dtype);
  CheckedFormat(given.format);
  CheckedFormat(given.origin_format);
  CheckShape(given.shape);
  return Declare(given);
}

Output &Access::Of(EsCTensorHolder *holder) {
  if (holder == nullptr) Fail({"the tensor is null: the call that made it failed"});
  return *reinterpret_cast<Output *>(holder);
}

ge::Graph Access::Wrap(std::shared_ptr<Graph> graph) {
  ge::Graph wrapped;
  wrapped.graph_ = std::move(graph);
  return wrapped;
}

ge::GNode Access::Wrap(Node &node) {
  ge::GNode wrapped;
  wrapped.node_ = {node.graph->shared_from_this(), &node};
  return wrapped;
}

ge::AttrValue Access::Wrap(Value value) {
  ge::AttrValue wrapped;
  wrapped.attr_ = std::make_shared<const Attr>("", std::move(value));
  return wrapped;
}

ge::TensorDesc Access::Wrap(DescPtr desc) {
  ge::TensorDesc wrapped;
  wrapped.desc_ = std::move(desc);
  return wrapped;
}

std::string_view Required(const char *text, const char *what) {
  if (text == nullptr) Fail({what, " is null"});
  return text;
}

Dims ToDims(const int64_t *dims, int64_t count) {
  if (count < 0 || count > kMaxCount) Fail({"a shape cannot have ", count, " dimensions"});
  if (count > 0 && dims == nullptr) Fail({"the shape is null, but has ", count, " dimensions"});
  return Dims(dims, dims + count);
}

ge::graphStatus ReadAttr(const Attrs &attrs, const ge::AscendString &name, ge::AttrValue &value) {
  const Value *found = attrs.Find(View(name));
  if (found == nullptr) return ge::GRAPH_FAILED;
  value = Access::Wrap(*found);
  return ge::GRAPH_SUCCESS;
}

}  // namespace esgen
