#include "core/node.h"

#include <algorithm>
#include <set>

#include "core/graph.h"
#include "esgen_check.h"

namespace esgen {
namespace {

void SweepDropped(Node::Extras &extras) {
  if (extras.dropped.empty()) return;
  const std::set<Node *> dropped(extras.dropped.begin(), extras.dropped.end());
  std::vector<Node *> &sources = extras.control_inputs;
  const auto is_dropped = [&](Node *source) { return dropped.count(source) > 0; };
  sources.erase(std::remove_if(sources.begin(), sources.end(), is_dropped), sources.end());
  extras.dropped.clear();
}

void CheckAttr(const Node &node, const EsgenAttr &attr, const Value &value) {
  const auto subject = [&] { return Concatenate({node.type(), " '", node.name, "': attribute '", attr.name, "' "}); };
  const std::optional<EsgenAttrType> type = TypeOf(value);
  const Value *stored = node.attrs.Find(attr.name);  // Another release may have declared it otherwise.
  if (type && type != attr.type && (stored == nullptr || TypeOf(*stored) != type))
    throw TypeError(Concatenate({subject(), "has type ", AttrTypeName(attr.type), ", not ", AttrTypeName(*type)}));
  const int64_t *count = std::get_if<int64_t>(&value);
  if (attr.role == ESGEN_PLAIN || count == nullptr) return;
  const Binding &binding = node.schema->binding();
  for (size_t i = 0; i < binding.ports.size(); ++i) {
    const EsgenPort &port = binding.op->ports[i];
    const size_t slot_count = binding.ports[i].count;
    const bool is_counted =
        port.kind == ESGEN_DYNAMIC && (i < binding.op->input_count) == (attr.role == ESGEN_COUNTS_INPUTS);
    if (is_counted && static_cast<int64_t>(slot_count) != *count)
      Fail({subject(), "cannot be ", *count, ": it counts the ", slot_count, " tensors of '", port.name, "'"});
  }
}

// Tensors and encoded values are not compared.
bool IsSameValue(const Value *a, const Value &b) {
  const auto equals_a = [&](const auto &held) {
    using Held = std::decay_t<decltype(held)>;
    if constexpr (std::is_same_v<Held, Tensor> || std::is_same_v<Held, Encoded>) {
      return false;
    } else {
      return std::get_if<Held>(a) != nullptr && *std::get_if<Held>(a) == held;
    }
  };
  return std::visit(equals_a, b);
}

}  // namespace

Node::Node(Graph &graph, Arena &arena, const Schema &schema, std::string &&name, uint32_t position, size_t input_count,
           size_t output_count)
    : graph(&graph),
      schema(&schema),
      name(std::move(name)),
      inputs(arena, input_count),
      outputs(arena, output_count),
      position(position) {
  for (size_t i = 0; i < output_count; ++i) {
    outputs[i].node = this;
    outputs[i].index = static_cast<int32_t>(i);
  }
}

Node::~Node() = default;

std::shared_ptr<Node> Node::Share() {
  if (!IsConstant()) return {graph->shared_from_this(), this};
  ++handle_count_;
  return {this, [owner = graph->shared_from_this()](Node *node) {
            --node->handle_count_;
            node->FreeIfUnreachable();
          }};
}

void Node::FreeIfUnreachable() {
  constexpr size_t kLargeSize = 1024;  // A smaller value takes little more memory than the node does.
  const Tensor *value = removed && handle_count_ == 0 && IsConstant() ? attrs.Get<Tensor>("value") : nullptr;
  if (value != nullptr && value->bytes.size >= kLargeSize) attrs.Erase("value");
}

bool Node::HasReaders() const {
  const auto is_read = [&](const Output &output) { return !graph->UsesOf(*this, output.index).empty(); };
  return std::any_of(outputs.begin(), outputs.end(), is_read);
}

const Node::Extras &Node::extras() const {
  static const Extras kNone;
  if (!extras_) return kNone;
  SweepDropped(*extras_);
  return *extras_;
}

Node::Extras &Node::mutable_extras() {
  if (!extras_) {
    extras_ = std::make_unique<Extras>();
    extras_->control_handle.node = this;
  }
  SweepDropped(*extras_);
  return *extras_;
}

const EsgenAttr *Node::DeclaredAttr(std::string_view attr_name) const {
  const Binding &binding = schema->binding();
  return binding.op != nullptr && !binding.renames_ports ? FindAttr(*binding.op, attr_name) : nullptr;
}

void Node::SetAttr(std::string_view attr_name, Value value) {
  if (const EsgenAttr *attr = DeclaredAttr(attr_name)) CheckAttr(*this, *attr, value);
  graph->BeforeChange();
  const Tensor *tensor = IsConstant() && attr_name == "value" ? std::get_if<Tensor>(&value) : nullptr;
  if (tensor != nullptr && !outputs.empty()) {
    const TensorDesc &held = Deref(tensor->desc);
    if (tensor->bytes.size > 0 && BitsOf(held.dtype) > 0) CheckByteSize(held.dtype, held.shape, tensor->bytes.size);
    outputs[0].desc = Edited(outputs[0].desc, [&](TensorDesc &desc) {
      desc.dtype = held.dtype;
      if (held.format != ge::FORMAT_ND || held.shape.size() != desc.shape.size()) desc.SetFormat(held.format);
      if (held.shape != desc.shape) desc.shape_range.reset(), desc.origin_symbol_shape.clear();
      desc.SetShape(held.shape);
    });
  }
  const bool is_private = attr_name.substr(0, 1) == "_";
  if (!extras().stored_for.empty() && !is_private && !IsSameValue(AttrOrDefault(attr_name), value))
    extras_->stored_for = {Fingerprint{}};  // That fits no operands.
  attrs.Set(attr_name, std::move(value));
  graph->NoteChange(*this);
}

void Node::SetInputDesc(int64_t slot, DescPtr desc) {
  Input &input = InputAt(slot);
  graph->BeforeChange();
  input.desc = Redeclared(input.desc, std::move(desc));
  graph->NoteChange(*this);
}

void Node::SetOutputDesc(int64_t slot, DescPtr desc) {
  Output &output = OutputAt(slot);
  graph->BeforeChange();
  output.desc = Redeclared(output.desc, std::move(desc));
  // GE reads the type and shape of a graph's input from the input slot of its node.
  if (slot == 0 && !inputs.empty() && inputs[0].desc && inputs[0].source == nullptr && IsInputType(type())) {
    TensorDesc copy = Deref(output.desc);
    copy.attrs = inputs[0].desc->attrs;
    copy.other_fields = inputs[0].desc->other_fields;
    inputs[0].desc = std::make_shared<const TensorDesc>(std::move(copy));
  }
  graph->NoteChange(*this);
}

Input &Node::InputAt(int64_t slot) {
  if (static_cast<size_t>(slot) >= inputs.size()) Fail({"node '", name, "' has no input ", slot});
  return inputs[slot];
}

Output &Node::OutputAt(int64_t slot) {
  if (slot == kControl) return mutable_extras().control_handle;
  if (static_cast<size_t>(slot) >= outputs.size()) Fail({"node '", name, "' has no output ", slot});
  return outputs[slot];
}

}  // namespace esgen
