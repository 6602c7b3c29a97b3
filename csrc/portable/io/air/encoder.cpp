#include "io/air/encoder.h"

#include <algorithm>

#include "esgen_error.h"
#include "io/air/messages.h"
#include "io/air/names.h"
#include "io/air/prototype.h"

namespace esgen::air {
namespace {

constexpr size_t kFlushSize = size_t{1} << 18;
constexpr size_t kMinMovedSize = 1024;

std::optional<int64_t> StoredId(const Node &node) {
  std::optional<int64_t> id;
  for (wire::Reader field(node.extras().other_fields); field.Next();) {
    if (field.number == op_def::kId) id = field.Int();
  }
  return id;
}

// The first id that no node from a file has.
int64_t FirstNewId(const std::vector<Node *> &nodes) {
  int64_t first = std::count_if(nodes.begin(), nodes.end(), [](const Node *node) { return node->is_from_file; });
  if (first == 0 || first == static_cast<int64_t>(nodes.size())) return first;
  for (const Node *node : nodes) first = std::max(first, std::min<int64_t>(StoredId(*node).value_or(0), INT32_MAX) + 1);
  return first;
}

}  // namespace

Encoder::Encoder(const Graph &top, Form form) : form_(form) {
  const std::vector<const Graph *> graphs = GraphTree(top);
  laid_out_ = infer::DescsToSave(top, /*with_layouts=*/form == kSaved);
  if (form == kSaved) {
    wirings_ = PlanWiring(graphs);
    marked_inputs_ = InputsToMark(top, laid_out_);
  }
  for (const Graph *graph : graphs) {
    CheckText(graph->name);
    const std::vector<Node *> nodes = graph->Nodes();
    NodesByName unique(nodes.size());
    for (Node *node : nodes) {
      CheckText(node->name);
      unique.Add(*node);
    }
    const auto wiring = wirings_.find(graph);
    parts_.push_back({graph, wiring != wirings_.end() ? &wiring->second : nullptr});
  }
  if (form == kSaved) Measure();
}

Encoder::~Encoder() = default;

void Encoder::MoveWeights(WeightWriter &weights) {
  weights_ = &weights;
  Measure();
}

void Encoder::Measure() {
  size_ = 0;
  for (Part &part : parts_) {
    part.size = 0;
    const auto count = [&] {
      part.size += out_.size();
      out_.Clear();
    };
    WriteGraph(part, count);
    count();
    out_.Header(model_def::kGraph, part.size);
    size_ += out_.size() + part.size;
    out_.Clear();
  }
  WriteModelFields();
  size_ += out_.size();
  out_.Clear();
}

void Encoder::Write(const wire::Sink &sink) {
  for (const Part &part : parts_) {
    out_.Header(model_def::kGraph, part.size);
    WriteGraph(part, [&] {
      if (out_.size() >= kFlushSize) out_.Flush(sink);
    });
  }
  WriteModelFields();
  out_.Flush(sink);
}

std::string Encoder::ModelFields() {
  WriteModelFields();
  return out_.Take();
}

void Encoder::WriteFieldsOfGraph(size_t number, const wire::Sink &sink) {
  WriteGraph(parts_[number], [&] { sink(out_.Take()); });
  sink(out_.Take());
}

std::string Encoder::ToString() {
  std::string bytes;
  bytes.reserve(size_);
  Write([&](std::string_view part) { bytes += part; });
  return bytes;
}

void Encoder::WriteModelFields() {
  if (const auto &loaded = parts_.front().graph->model_fields) return out_.Raw(*loaded);
  for (const std::string_view name :
       {"event_num", "label_num", "memory_size", "p2p_memory_size", "stream_num", "target_type", "weight_size"}) {
    const Value value = name == "target_type" ? Value(std::string("MINI")) : Value(int64_t{0});
    WriteAttr(out_, model_def::kAttr, name, value, kModelDepth);
  }
}

void Encoder::WriteGraph(const Part &part, const std::function<void()> &after_node) {
  const Graph &graph = *part.graph;
  if (!use_counts_.empty()) use_counts_ = decltype(use_counts_)();
  if (!graph.name.empty()) out_.Bytes(graph_def::kName, graph.name);
  for (const Node *input : graph.inputs) {
    if (!input->removed) WriteName(graph_def::kInput, part, *input, 0);
  }
  for (const Output *output : graph.outputs) {
    if (IsLive(output)) WriteName(graph_def::kOutput, part, *output->node, output->index);
  }
  // Removed nodes have no say in the ids, so that a copy of a graph gives the same file.
  const std::vector<Node *> nodes = graph.Nodes();
  int64_t next_loaded_id = 0, next_new_id = FirstNewId(nodes);
  for (const Node *node : nodes) {
    const int64_t id = node->is_from_file ? next_loaded_id++ : next_new_id++;
    out_.Message(graph_def::kOp, [&] { WriteNode(part, *node, id); });
    after_node();
  }
  if (part.wiring != nullptr && part.wiring->spare_input) {
    out_.Message(graph_def::kOp, [&] { WriteNode(part, *part.wiring->spare_input->Nodes().front(), 0); });
  }
  for (const Attr &attr : graph.attrs) WriteAttr(out_, graph_def::kAttr, attr.name, attr.value, kGraphDepth);
  out_.Raw(graph.other_fields);
}

void Encoder::WriteNode(const Part &part, const Node &node, int64_t id) {
  const Node::Extras &extras = node.extras();
  WriteName(op_def::kName, part, node, std::nullopt);
  out_.Bytes(op_def::kType, node.type());
  for (const Input &input : node.inputs) {
    if (input.source != nullptr) {
      WriteName(op_def::kInput, part, *input.source->node, input.source->index);
    } else {
      out_.Bytes(op_def::kInput, "");
    }
  }
  for (const Node *source : extras.control_inputs) WriteName(op_def::kInput, part, *source, kControl);
  WriteAttrs(node, AttrsOf(part, node));
  WriteOtherFields(node, StoredId(node).value_or(id));

  const auto found = laid_out_.empty() ? laid_out_.end() : laid_out_.find(&node);
  const DescPtr *next = found != laid_out_.end() ? found->second.data() : nullptr;
  if (part.wiring != nullptr && part.wiring->ties_outputs && node.type() == "NetOutput") {
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      TensorDesc desc = Deref(next ? *next++ : node.inputs[slot].desc);
      desc.attrs.Set(kParentIndexAttr, static_cast<int64_t>(slot));
      out_.Message(op_def::kInputDesc, [&] { WriteDesc(out_, desc, kDescDepth); });
    }
  } else {
    for (const Input &input : node.inputs) WriteSharedDesc(op_def::kInputDesc, next ? *next++ : input.desc);
  }
  for (const Output &output : node.outputs) WriteSharedDesc(op_def::kOutputDesc, next ? *next++ : output.desc);
  for (const SubgraphRef &ref : extras.subgraphs) out_.Bytes(op_def::kSubgraphName, ref.graph);
}

// The node's name, and with a slot `name:slot`.
void Encoder::WriteName(uint32_t number, const Part &part, const Node &node, std::optional<int32_t> slot) {
  const std::string other_suffix = slot.value_or(0) != 0 ? ":" + std::to_string(*slot) : std::string();
  const std::string_view suffix = slot == 0 ? ":0" : std::string_view(other_suffix);
  const bool prefixed = part.wiring != nullptr && !KeepsItsName(node);
  out_.Header(number, (prefixed ? part.wiring->name_prefix.size() : 0) + node.name.size() + suffix.size());
  if (prefixed) out_.Raw(part.wiring->name_prefix);
  out_.Raw(node.name);
  out_.Raw(suffix);
}

// The node's attributes, with what this form adds or leaves out.
const Attrs &Encoder::AttrsOf(const Part &part, const Node &node) {
  const Attrs *attrs = &node.attrs;
  const auto changed = [&]() -> Attrs & {
    changed_attrs_ = *attrs;
    attrs = &changed_attrs_;
    return changed_attrs_;
  };
  if (!node.attrs.empty() && IsConstant(node)) {
    if (node.attrs.Find(kLocationAttr) != nullptr && node.attrs.Find(kLengthAttr) != nullptr) {
      Fail({"constant ", Quoted(node.name), " cannot have the attributes location and length: they name a file"});
    }
    const Tensor *value = node.attrs.Get<Tensor>(kTensorAttr);
    if (form_ == kDumped) {
      changed().Erase(kTensorAttr);
    } else if (weights_ != nullptr && value != nullptr && value->bytes.size >= kMinMovedSize &&
               node.attrs.Find(kLocationAttr) == nullptr && node.attrs.Find(kLengthAttr) == nullptr) {
      Attrs &moved = changed();
      moved.Set(kLocationAttr, std::string(weights_->Add(View(value->bytes))));
      moved.Set(kLengthAttr, static_cast<int64_t>(value->bytes.size));
      moved.Set(kTensorAttr, Tensor{value->desc, {}});
    }
  }
  if (part.wiring != nullptr && node.type() == "Data") {
    changed().Set(kParentIndexAttr, int64_t{*node.attrs.Get<int64_t>("index")});
  }
  if (!marked_inputs_.empty() && marked_inputs_.count(&node) > 0 && node.attrs.Find(kKeepFormatAttr) == nullptr) {
    changed().Set(kKeepFormatAttr, true);
  }
  if (form_ == kDumped) {
    std::vector<int64_t> order;
    for (const Input &input : node.inputs) order.push_back(input.source != nullptr ? use_counts_[input.source]++ : -1);
    for (const Node *source : node.extras().control_inputs) order.push_back(use_counts_[source]++);
    changed().Set(kUseOrderAttr, order.empty() ? Encoded{} : BareInts(order));
  }
  return *attrs;
}

void Encoder::WriteAttrs(const Node &node, const Attrs &attrs) {
  const auto [found, is_new] = prototypes_.try_emplace(node.schema);
  Prototype &prototype = found->second;
  if (is_new) {
    CheckText(node.type());
    prototype.encoded = WritePrototype(*node.schema);
    for (wire::Reader field(prototype.encoded); field.Next();) prototype.entries.push_back(ReadEntry(field));
  }
  if (attrs.empty()) return out_.Raw(prototype.encoded);

  auto entry = prototype.entries.begin();
  for (const Attr &attr : attrs) {
    if (IsPrototypeAttr(attr.name)) {
      Fail({"node ", Quoted(node.name), " cannot have the attribute ", Quoted(attr.name), ": the format reserves it"});
    }
    for (; entry != prototype.entries.end() && entry->name < attr.name; ++entry) out_.Raw(entry->whole);
    WriteAttr(out_, op_def::kAttr, attr.name, attr.value, kOpDepth);
  }
  for (; entry != prototype.entries.end(); ++entry) out_.Raw(entry->whole);
}

void Encoder::WriteOtherFields(const Node &node, int64_t id) {
  out_.Int(op_def::kHasOutAttr, 1);
  if (id != 0) out_.Int(op_def::kId, id);
  for (wire::Reader field(node.extras().other_fields); field.Next();) {
    if (field.number != op_def::kId) out_.Raw(field.whole);
  }
  if (node.outputs.empty() && !node.schema->encoded_attrs && node.type() == "NetOutput") {
    out_.PackedInts(op_def::kIsInputConst, std::vector<bool>(node.inputs.size()));  // as GE's builder does
  }
}

void Encoder::WriteSharedDesc(uint32_t number, const DescPtr &desc) {
  if (last_desc_ == nullptr || last_desc_->first != desc.get()) {
    last_desc_ = &*descs_.try_emplace(desc.get()).first;
    if (last_desc_->second.empty()) {
      WriteDesc(scratch_, Deref(desc), kDescDepth);
      last_desc_->second = scratch_.Take();
    }
  }
  out_.Bytes(number, last_desc_->second);
}

}  // namespace esgen::air
