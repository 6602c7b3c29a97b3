#include "api/access.h"

#include <atomic>
#include <map>

#include "esgen_check.h"

namespace esgen {
namespace {

std::atomic<uint64_t> failure_clock{0};
thread_local uint64_t last_failure = 0;
thread_local std::map<int64_t, uint64_t> null_outputs;  // For each index, the failure that came before its null.

Holders::Held Find(const EsCTensorHolder *holder) {
  if (holder == nullptr) Fail({"the tensor is null: the call that made it failed"});
  const Holders::Held held = Holders::Find(holder);
  if (held.builder == nullptr) Fail({"the tensor belongs to a builder that was destroyed"});
  return held;
}

}  // namespace

FailureLog &EsgenFailureLog() { return OwnFailureLog(); }

void NoteFailure() { last_failure = ++failure_clock; }
void NoteNullOutput(int64_t index) { null_outputs[index] = last_failure; }

ApiBuilder::ApiBuilder(EsCGraphBuilder &owner, std::shared_ptr<Builder> builder)
    : owner(&owner),
      builder(std::move(builder)),
      open_graph(std::make_unique<ge::Graph>(Access::Wrap(this->builder->graph()))) {
  ClearFailure();
}

bool ApiBuilder::HasFailure() const {
  return failed || (failure_clock.load(std::memory_order_relaxed) > cleared_at && last_failure > cleared_at);
}

void ApiBuilder::ClearFailure() {
  failed = lacks_control_edge = false;
  cleared_at = failure_clock;
}

void ApiBuilder::CheckNoFailure(const char *suspicion) const {
  if (HasFailure()) Fail({suspicion, kAfterFailure});
}

std::unique_ptr<ge::Graph> ApiBuilder::Build(const std::vector<Output *> &outputs) {
  if (lacks_control_edge) CheckNoFailure("a control input was null");
  for (const auto &[index, failure] : null_outputs) {
    const bool is_set = index < static_cast<int64_t>(outputs.size()) || builder->HasOutput(index);
    if (failure > cleared_at && !is_set) Fail({"output ", index, " was null", kAfterFailure});
  }
  if (outputs.empty() && !builder->built() && !builder->HasOutputs()) CheckNoFailure("the graph has no outputs");
  auto graph = std::make_unique<ge::Graph>(Access::Wrap(builder->Build(outputs)));
  return builder->built() ? std::move(open_graph) : std::move(graph);
}

ApiBuilder &Access::StateOf(const EsCGraphBuilder *builder) {
  if (builder == &DestroyedBuilder()) Fail({"the builder was destroyed"});
  if (builder == nullptr || builder->state_ == nullptr) Fail({"the builder is null"});
  return *builder->state_;
}

ApiBuilder &Access::StateOf(const EsCTensorHolder *holder) { return *Find(holder).builder; }

EsCGraphBuilder &Access::DestroyedBuilder() {
  static EsCGraphBuilder destroyed{std::shared_ptr<Builder>()};
  return destroyed;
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

Output &Access::Of(const EsCTensorHolder *holder) { return *Find(holder).output; }

std::vector<Output *> Access::Of(const std::vector<ge::es::EsTensorHolder> &tensors) {
  std::vector<Output *> outputs;
  for (const ge::es::EsTensorHolder &tensor : tensors) outputs.push_back(&Of(tensor.GetCTensorHolder()));
  return outputs;
}

ge::Graph Access::Wrap(std::shared_ptr<Graph> graph) {
  ge::Graph wrapped;
  wrapped.graph_ = std::move(graph);
  return wrapped;
}

ge::GNode Access::Wrap(Node &node) {
  ge::GNode wrapped;
  wrapped.node_ = node.Share();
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
