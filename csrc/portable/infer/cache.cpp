#include "infer/cache.h"

#include <algorithm>
#include <utility>

namespace esgen::infer {
namespace {

class Hasher {
 public:
  void Add(uint64_t word) { state_ = (state_ + word) * 0x9e3779b97f4a7c15; }
  void Add(const void *address) { Add(reinterpret_cast<uintptr_t>(address)); }
  void AddList(RuleValue list) {
    Add(uint64_t{list.known() ? list.size + 1 : 0});
    for (const RuleValue item : list) {
      state_ ^= state_ >> 32;  // A product moves bits only upwards.
      Add(uint64_t{item.known()});
      Add(static_cast<uint64_t>(item.known() ? item.number : 0));
    }
  }
  uint64_t value() const { return state_; }

  template <typename Table>
  auto &EntryOf(Table &table) const {
    return table[(state_ >> 40) * table.size() >> 24];
  }

 private:
  uint64_t state_ = 0;
};

bool AreAlike(const Node &a, const Node &b) {
  if (a.schema != b.schema || a.attrs.begin() != b.attrs.begin()) return false;
  const auto same_input = [](const Input &x, const Input &y) { return x.desc == y.desc && InfoAt(x) == InfoAt(y); };
  const auto same_output = [](const Output &x, const Output &y) { return x.desc == y.desc; };
  return std::equal(a.inputs.begin(), a.inputs.end(), b.inputs.begin(), b.inputs.end(), same_input) &&
         std::equal(a.outputs.begin(), a.outputs.end(), b.outputs.begin(), b.outputs.end(), same_output);
}

}  // namespace

Fingerprint FingerprintOf(const RuleCall &call, const Node &node) {
  Hasher types, shapes;
  const auto add = [&](const TensorInfo *info) {
    types.Add(info != nullptr ? uint64_t(info->dtype) + 2 : 1);
    shapes.AddList(info != nullptr ? info->sizes : kUnknown);
    shapes.AddList(info != nullptr ? info->elements : kUnknown);
  };
  std::for_each(call.inputs, call.inputs + node.inputs.size(), add);
  std::for_each(call.outputs, call.outputs + node.outputs.size(), add);
  return {types.value(), shapes.value()};
}

InferenceCache &InferenceCache::Create(Graph &graph) { return *(graph.inference = std::make_shared<InferenceCache>()); }

RuleValue InferenceCache::KeepList(RuleValue list) {
  if (!list.known()) return kUnknown;
  RuleValue *items = arena_.Allocate<RuleValue>(list.size);
  for (size_t i = 0; i < list.size; ++i) {
    items[i] = list.items[i];
    items[i].origin = 0;
    if (items[i].kind == Kind::kBool) items[i].kind = Kind::kInt;
  }
  return List(items, list.size);
}

const TensorInfo &InferenceCache::Keep(const TensorInfo &info) {
  Hasher hasher;
  hasher.Add(uint64_t(info.dtype) << 8 | info.format);
  for (const RuleValue size : info.sizes) hasher.Add(static_cast<uint64_t>(size.number) + 1);
  for (const RuleValue element : info.elements) hasher.Add(static_cast<uint64_t>(element.number));
  const TensorInfo *&entry = hasher.EntryOf(recent_infos_);
  if (entry != nullptr && (entry == &info || *entry == info)) return *entry;
  TensorInfo *kept = new (arena_.Allocate<TensorInfo>(1)) TensorInfo(info);
  kept->sizes = KeepList(info.sizes);
  kept->elements = KeepList(info.elements);
  return *(entry = kept);
}

const NodeResult &InferenceCache::Keep(const RuleCall &call, const Node &node, uint8_t stale) {
  const TensorInfo **outputs = arena_.Allocate<const TensorInfo *>(node.outputs.size());
  for (size_t slot = 0; slot < node.outputs.size(); ++slot) outputs[slot] = &Keep(*call.outputs[slot]);
  Format *layouts = nullptr;
  if (call.layouts != nullptr) {
    layouts = arena_.Allocate<Format>(node.inputs.size());
    std::uninitialized_copy_n(call.layouts, node.inputs.size(), layouts);
  }
  return *new (arena_.Allocate<NodeResult>(1)) NodeResult{outputs, layouts, !call.error.empty(), stale};
}

const NodeResult *InferenceCache::Recall(const Node &node) {
  Hasher hasher;
  hasher.Add(node.schema);
  hasher.Add(node.attrs.begin());
  for (const Input &input : node.inputs) hasher.Add(InfoAt(input));
  const uint32_t position = std::exchange(hasher.EntryOf(recent_nodes_), node.position);
  const Node *recent = node.graph->NodeAt(position);
  if (recent == nullptr || recent->result == nullptr || recent->result->outputs == nullptr) return nullptr;
  return recent->result->stale == 0 && AreAlike(*recent, node) ? recent->result : nullptr;
}

}  // namespace esgen::infer
