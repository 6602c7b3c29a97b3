// Turns what inference knows into descriptors.
#include <utility>

#include "esgen_check.h"
#include "infer/cache.h"
#include "infer/inference.h"

namespace esgen::infer {
namespace {

// Which parts of a descriptor are written, besides those that inference wrote earlier.
struct Update {
  bool adds;      // Those that say less than inference knows.
  uint8_t stale;  // Those that a file stored, if they are stale.
};

// `desc` with `info` in it. What changes is marked, so that it does not count as a declaration later.
DescPtr Describing(const DescPtr &desc, const TensorInfo &info, Update update) {
  const TensorDesc &old = Deref(desc);
  // The preparation for passes writes [-2] for what is unknown. That stays until more is known.
  const bool is_still_unknown = old.shape_from == Source::kInference && old.shape == Dims{-2} && !info.sizes.known();
  if (WasConverted(old) || (is_still_unknown && old.dtype == info.dtype)) return desc;
  Scratch scratch;
  const TensorInfo stated = InfoOfDesc(old, scratch);
  const bool has_stale_type = (update.stale & kStaleTypes) && old.dtype_from == Source::kFile && stated.has_dtype();
  const bool has_stale_shape = (update.stale & kStaleShapes) && old.shape_from == Source::kFile && !old.shape.empty();
  TensorDesc copy = old;
  bool changes = false;
  const auto mark = [&](Source &source) {
    if (std::exchange(source, Source::kInference) != Source::kInference) copy.before_inference = desc;
    changes = true;
  };
  if (old.dtype_from == Source::kInference ||
      (info.dtype != stated.dtype && (has_stale_type || (update.adds && info.has_dtype())))) {
    copy.dtype = info.has_dtype() ? info.dtype : ge::DT_FLOAT;
    mark(copy.dtype_from);
  }
  if (old.shape_from == Source::kInference ||
      (info.shape() != stated.shape() && (has_stale_shape || (update.adds && info.sizes.known())))) {
    if (!stated.has_dtype()) mark(copy.dtype_from);
    copy.SetShape(info.shape().value_or(Dims()));
    copy.shape_range.reset();
    mark(copy.shape_from);
  }
  if (old.format_from == Source::kInference || (update.adds && info.has_layout() && !stated.has_layout())) {
    copy.SetFormat(info.has_layout() ? info.format : ge::FORMAT_ND);
    copy.format_from = old.format_from;
    mark(copy.format_from);
  }
  if (!changes) return desc;
  FillDeclared(copy);
  return std::make_shared<const TensorDesc>(std::move(copy));
}

// Most slots of a graph have the same descriptor and the same type and shape as others, and so share the result.
class Describer {
 public:
  const DescPtr &Describe(const DescPtr &desc, const TensorInfo &info, Update update) {
    const auto [entry, is_new] = made_.try_emplace(Key{desc, &info, update.adds, update.stale});
    if (is_new) entry->second = Describing(desc, info, update);
    return entry->second;
  }

 private:
  using Key = std::tuple<DescPtr, const TensorInfo *, bool, uint8_t>;
  std::map<Key, DescPtr> made_;
};

// A node of which nothing is known is saved as it is.
bool StatesLayouts(const Node &node) {
  const auto is_known = [](const Input &input) { return input.source != nullptr && !InfoAt(input)->IsBlank(); };
  return node.result->layouts != nullptr && std::any_of(node.inputs.begin(), node.inputs.end(), is_known);
}

// The layout in which the rule of an inferred node reads an input; kUnknownFormat if it takes any.
Format BoundLayout(const Node &node, size_t slot) {
  const bool is_bound = node.result->layouts != nullptr && node.inputs[slot].source != nullptr;
  return is_bound ? node.result->layouts[slot] : kUnknownFormat;
}

// A connected input of an inferred node, in the layout in which the node reads it.
const TensorInfo &InfoAsRead(const Node &node, size_t slot) {
  TensorInfo info = *InfoAt(node.inputs[slot]);
  if (BoundLayout(node, slot) == kUnknownFormat || (info.has_format() && !IsPlain(info.format)))
    return *InfoAt(node.inputs[slot]);
  info.format = BoundLayout(node, slot);
  return InferenceCache::Of(*node.graph).Keep(info);
}

// Slots are numbered with the inputs first. The node must be inferred.
DescPtr DescribeSlot(Node &node, size_t slot, Describer &describer, bool adds) {
  const Update update{adds, node.result->stale};
  if (slot >= node.inputs.size()) {
    slot -= node.inputs.size();
    return describer.Describe(node.outputs[slot].desc, node.result->Output(slot), update);
  }
  const Input &input = node.inputs[slot];
  if (input.source == nullptr) return input.desc;
  return describer.Describe(input.desc, StatesLayouts(node) ? InfoAsRead(node, slot) : *InfoAt(input), update);
}

DescPtr &DescAt(Node &node, size_t slot) {
  return slot < node.inputs.size() ? node.inputs[slot].desc : node.outputs[slot - node.inputs.size()].desc;
}

bool DeclaresLayout(const DescPtr &desc) {
  return BeforeInference(Deref(desc), &TensorDesc::format_from).format != ge::FORMAT_ND;
}

bool LacksLayout(Node &node, size_t slot) {
  if (DeclaresLayout(DescAt(node, slot))) return false;
  if (slot >= node.inputs.size()) return node.result->Output(slot - node.inputs.size()).has_layout();
  return BoundLayout(node, slot) != kUnknownFormat && InfoAsRead(node, slot).has_layout();
}

std::vector<DescPtr> DescsToSave(Node &node, Describer &describer, bool with_layouts) {
  std::vector<DescPtr> descs;
  if (!with_layouts && !node.graph->may_have_stale_descs) return descs;
  InferInContext(node);
  with_layouts &= StatesLayouts(node);
  if (!with_layouts && !node.graph->may_have_stale_descs) return descs;
  for (size_t slot = 0; slot < node.inputs.size() + node.outputs.size(); ++slot)
    descs.push_back(DescribeSlot(node, slot, describer, with_layouts && LacksLayout(node, slot)));
  return descs;
}

// Whether a node that is bound to a layout, or whose subgraphs may hold one, is new or changed since PinLayouts.
bool HasUnpinnedNodes(Graph &graph) {
  InferenceCache &cache = InferenceCache::Of(graph);
  for (; cache.listed_end < graph.NextPosition(); ++cache.listed_end) {
    const Node *node = graph.NodeAt(cache.listed_end);
    if (node != nullptr && (node->has_subgraphs() || BindsLayouts(*node))) cache.unpinned.push_back(node->position);
  }
  return !cache.unpinned.empty();
}

// Declares the layouts that saving would add to the inputs of nodes.
void PinLayouts(Graph &graph) {
  if (!HasUnpinnedNodes(graph)) return;
  Describer describer;
  for (const uint32_t position : std::exchange(graph.inference->unpinned, {})) {
    if (graph.NodeAt(position) == nullptr) continue;
    Node &node = *graph.NodeAt(position);
    InferInContext(node);
    std::vector<std::pair<size_t, DescPtr>> pinned;
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      if (!LacksLayout(node, slot)) continue;
      TensorDesc desc = Deref(describer.Describe(node.inputs[slot].desc, InfoAsRead(node, slot), {true, 0}));
      desc.format_from = Source::kUser;
      pinned.emplace_back(slot, std::make_shared<const TensorDesc>(std::move(desc)));
    }
    // The node reads what it read before, so its result stays valid.
    for (auto &[slot, desc] : pinned) node.inputs[slot].desc = std::move(desc);
    graph.may_have_stale_descs |= !pinned.empty();
  }
}

// A layout spreads only to results of the same rank.
std::pair<Format, int64_t> LayoutAndRank(const Output &output) {
  const TensorInfo &info = InfoOf(output);
  return {info.has_layout() ? info.format : ge::FORMAT_ND, info.sizes.known() ? int64_t{info.sizes.size} : -1};
}

// Declares shapes for inputs, unless that makes a node wrong.
void DeclareShapes(Graph &graph, const std::map<Node *, Dims> &input_shapes) {
  for (const auto &entry : input_shapes) CheckShape(entry.second);
  if (!input_shapes.empty()) graph.BeforeChange();
  std::vector<std::pair<DescPtr *, DescPtr>> former;
  try {
    for (const auto &entry : input_shapes) {
      Output &output = entry.first->OutputAt(0);
      const DescPtr desc = Edited(output.desc, [&](TensorDesc &changed) {
        changed.SetShape(entry.second);
        changed.shape_from = Source::kUser;
        changed.shape_range.reset();
      });
      former.emplace_back(&output.desc, std::exchange(output.desc, desc));
      for (Input &input : entry.first->inputs) former.emplace_back(&input.desc, std::exchange(input.desc, desc));
    }
    ForgetAll(graph);
    CheckNodes(graph);
  } catch (...) {
    for (auto &[place, desc] : former) *place = std::move(desc);
    ForgetAll(graph);
    throw;
  }
}

}  // namespace

void WriteDescs(Graph &graph, const std::map<Node *, Dims> &input_shapes) {
  DeclareShapes(graph, input_shapes);
  ++graph.desc_revision;
  Describer describer;
  for (Node *node : graph.AllNodes()) {
    InferInContext(*node);
    node->graph->may_have_stale_descs = true;
    for (size_t slot = 0; slot < node->inputs.size() + node->outputs.size(); ++slot)
      DescAt(*node, slot) = DescribeSlot(*node, slot, describer, /*adds=*/true);
  }
}

DescPtr CurrentDesc(Node &node, size_t slot) {
  if (node.removed || !node.graph->may_have_stale_descs) return DescAt(node, slot);
  InferInContext(node);
  Describer describer;
  return DescribeSlot(node, slot, describer, /*adds=*/false);
}

SlotDescs DescsToSave(const Graph &top, bool with_layouts) {
  SlotDescs all;
  Describer describer;
  const Schema *last_schema = nullptr;
  bool binds_layouts = false;
  for (Node *node : top.AllNodes()) {
    if (std::exchange(last_schema, node->schema) != node->schema) binds_layouts = with_layouts && BindsLayouts(*node);
    std::vector<DescPtr> descs = DescsToSave(*node, describer, binds_layouts);
    if (!descs.empty()) all.emplace(node, std::move(descs));
  }
  return all;
}

std::vector<DescPtr> DescsToSave(Node &node) {
  Describer describer;
  return DescsToSave(node, describer, BindsLayouts(node));
}

void KeepLayouts(const Output &from, const Output *to) {
  Graph &graph = *from.node->graph, &root = graph.Root();
  if (!HasUnpinnedNodes(graph) && !HasUnpinnedNodes(root)) return;
  if (to != nullptr && LayoutAndRank(from) == LayoutAndRank(*to)) return;
  PinLayouts(root);
  for (const auto &subgraph : root.subgraphs()) PinLayouts(*subgraph);
}

void InheritLayout(const Output &from, Output &to) {
  if (!DeclaresLayout(from.desc) || IsInputType(to.node->type()) || to.node->IsVariable()) return;
  const TensorInfo old_info = InfoOf(from), new_info = InfoOf(to);
  if (!old_info.has_layout() || !IsPlain(old_info.format) || new_info.has_layout() ||
      new_info.shape() != old_info.shape())
    return;
  to.node->SetOutputDesc(to.index, Edited(to.desc, [&](TensorDesc &desc) { desc.SetFormat(old_info.format); }));
}

}  // namespace esgen::infer
