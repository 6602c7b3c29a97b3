// Turns what inference knows into descriptors.
#include <utility>

#include "esgen_check.h"
#include "infer/cache.h"
#include "infer/inference.h"

namespace esgen::infer {
namespace {

// `desc` with `facts` in it. What it gains is marked, so that it does not count as a declaration later.
DescPtr Describing(const DescPtr &desc, const TensorInfo &facts) {
  const TensorDesc &old = Deref(desc);
  if (WasConverted(old)) return desc;
  Scratch scratch;
  const TensorInfo declared = InfoOfDesc(old, scratch);
  TensorDesc copy = old;
  if (old.dtype_from == Source::kInference || (facts.has_dtype() && facts.dtype != declared.dtype)) {
    copy.dtype = facts.has_dtype() ? facts.dtype : ge::DT_FLOAT;
    copy.dtype_from = Source::kInference;
  }
  if (old.shape_from == Source::kInference || (facts.sizes.known() && facts.shape() != declared.shape())) {
    if (!declared.has_dtype()) copy.dtype_from = Source::kInference;
    copy.SetShape(facts.shape().value_or(Dims()));
    copy.shape_from = Source::kInference;
    copy.shape_range.reset();
  }
  if (old.format_from == Source::kInference || (facts.has_layout() && !declared.has_layout())) {
    copy.SetFormat(facts.has_layout() ? facts.format : ge::FORMAT_ND);
    copy.format_from = Source::kInference;
  }
  const bool gains = copy.dtype_from == Source::kInference || copy.shape_from == Source::kInference ||
                     copy.format_from == Source::kInference;
  if (!gains) return desc;
  FillDeclared(copy);
  return std::make_shared<const TensorDesc>(std::move(copy));
}

// Most slots of a graph have the same descriptor and the same facts as others.
class Describer {
 public:
  void Update(DescPtr &desc, const TensorInfo &facts) {
    if (!last_ || last_->first.first != desc.get() || last_->first.second != &facts) {
      const auto [entry, is_new] = made_.try_emplace({desc.get(), &facts});
      if (is_new) entry->second = {desc, Describing(desc, facts)};
      last_ = &*entry;
    }
    desc = last_->second.second;
  }

 private:
  // The old descriptor is kept too, or another could take its address.
  using Made = std::map<std::pair<const TensorDesc *, const TensorInfo *>, std::pair<DescPtr, DescPtr>>;
  Made made_;
  const Made::value_type *last_ = nullptr;
};

TensorInfo InLayout(TensorInfo facts, Format layout) {
  if (layout != kUnknownFormat && IsPlain(facts.has_format() ? facts.format : ge::FORMAT_ND)) facts.format = layout;
  return facts;
}

bool HasBoundLayouts(const Node &node) {
  const auto is_declared = [](const Input &input) { return input.source != nullptr && !InfoAt(input)->IsBlank(); };
  return node.outcome->layouts != nullptr && std::any_of(node.inputs.begin(), node.inputs.end(), is_declared);
}

bool BindsLayouts(const Node &node) {
  const Program *rule = InferenceCache::Of(*node.graph).PlanOf(*node.schema).rule;
  return rule != nullptr && rule->binds_layouts;
}

std::vector<DescPtr> WithLayouts(Node &node, Describer &describer) {
  std::vector<DescPtr> descs;
  if (node.outputs.empty()) return descs;
  InfoOf(node.outputs[0]);
  if (!HasBoundLayouts(node)) return descs;
  InferenceCache &store = InferenceCache::Of(*node.graph);
  const auto add = [&](const DescPtr &desc, const TensorInfo *facts) {
    const bool is_set = Deref(desc).format != ge::FORMAT_ND && Deref(desc).format_from != Source::kInference;
    descs.push_back(desc);
    if (facts != nullptr && facts->has_layout() && !is_set) describer.Update(descs.back(), *facts);
  };
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    const TensorInfo *facts = InfoAt(node.inputs[slot]);
    const Format layout = node.outcome->layouts[slot];
    add(node.inputs[slot].desc, facts && layout != kUnknownFormat ? &store.Keep(InLayout(*facts, layout)) : nullptr);
  }
  for (const Output &output : node.outputs) add(output.desc, &node.outcome->Output(output.index));
  return descs;
}

// Puts the old descriptors back, unless it is kept.
class Redeclaration {
 public:
  Redeclaration(Graph &graph, const std::map<Node *, Dims> &input_shapes) : graph_(graph) {
    for (const auto &entry : input_shapes) CheckShape(entry.second);
    for (const auto &entry : input_shapes) {
      const Dims &shape = entry.second;
      const DescPtr desc = Edited(entry.first->OutputAt(0).desc, [&](TensorDesc &changed) {
        changed.SetShape(shape);
        changed.shape_from = Source::kUser;
        changed.shape_range.reset();
      });
      Replace(entry.first->outputs[0].desc, desc);
      for (Input &input : entry.first->inputs) Replace(input.desc, desc);
    }
    // The shapes that a file holds for other nodes were for other inputs.
    for (Node *node : input_shapes.empty() ? std::vector<Node *>() : graph.AllNodes()) {
      if (node->inputs.empty() || node->IsVariable() || (IsInputType(node->type()) && node->graph == &graph)) continue;
      for (Output &output : node->outputs) Outdate(output.desc);
      for (Input &input : node->inputs) Outdate(input.desc);
    }
    ForgetAll(graph);
  }
  Redeclaration(const Redeclaration &) = delete;

  ~Redeclaration() {
    for (auto &entry : former_) *entry.first = std::move(entry.second);
    if (!former_.empty()) ForgetAll(graph_);
  }

  void Keep() { former_.clear(); }

 private:
  void Replace(DescPtr &place, DescPtr desc) { former_.emplace_back(&place, std::exchange(place, std::move(desc))); }

  void Outdate(DescPtr &desc) {
    if (!desc || desc->shape.empty() || desc->shape_from != Source::kFile || WasConverted(*desc)) return;
    DescPtr &outdated = outdated_[desc.get()];
    if (!outdated) {
      TensorDesc copy = *desc;
      copy.shape_from = Source::kInference;
      outdated = std::make_shared<const TensorDesc>(std::move(copy));
    }
    Replace(desc, outdated);
  }

  Graph &graph_;
  std::vector<std::pair<DescPtr *, DescPtr>> former_;
  std::unordered_map<const TensorDesc *, DescPtr> outdated_;
};

}  // namespace

void WriteDescs(Graph &graph, const std::map<Node *, Dims> &input_shapes) {
  Redeclaration redeclaration(graph, input_shapes);
  CheckNodes(graph);
  redeclaration.Keep();

  Describer describer;
  for (Node *node : graph.AllNodes()) {
    for (Output &output : node->outputs) describer.Update(output.desc, InfoOf(output));
    const Format *layouts = Infer(*node).layouts;
    for (size_t slot = 0; slot < node->inputs.size(); ++slot) {
      Input &input = node->inputs[slot];
      if (input.source == nullptr) continue;
      const TensorInfo &facts = *InfoAt(input);
      const bool is_bound = layouts != nullptr && HasBoundLayouts(*node);
      describer.Update(input.desc,
                       is_bound ? InferenceCache::Of(*node->graph).Keep(InLayout(facts, layouts[slot])) : facts);
    }
  }
}

SlotDescs DescsToSave(const Graph &top) {
  SlotDescs all;
  Describer describer;
  const Schema *unbound = nullptr;
  for (Node *node : top.AllNodes()) {
    if (node->schema == unbound) continue;
    if (!BindsLayouts(*node)) {
      unbound = node->schema;
    } else if (std::vector<DescPtr> descs = WithLayouts(*node, describer); !descs.empty()) {
      all.emplace(node, std::move(descs));
    }
  }
  return all;
}

std::vector<DescPtr> DescsToSave(Node &node) {
  Describer describer;
  return BindsLayouts(node) ? WithLayouts(node, describer) : std::vector<DescPtr>();
}

}  // namespace esgen::infer
