#include "rewrite/equality.h"

#include <algorithm>
#include <cstring>

namespace esgen::rewrite {
namespace {

template <typename Items, typename Same>
bool AllSame(const Items &a, const Items &b, Same same) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), same);
}

bool SameTypeAndShape(const DescPtr &a, const DescPtr &b) {
  return Deref(a).dtype == Deref(b).dtype && Deref(a).shape == Deref(b).shape;
}

struct SameBits {
  template <typename T>
  bool operator()(const T &a, const T &b) const {
    return a == b;
  }
  bool operator()(float a, float b) const { return std::memcmp(&a, &b, sizeof a) == 0; }
  bool operator()(const std::vector<float> &a, const std::vector<float> &b) const { return AllSame(a, b, *this); }
  bool operator()(const Encoded &a, const Encoded &b) const { return a.attr_def == b.attr_def; }
  bool operator()(const Tensor &a, const Tensor &b) const {
    const uint8_t *first = a.bytes.data.get(), *second = b.bytes.data.get();
    return SameTypeAndShape(a.desc, b.desc) && std::equal(first, first + a.bytes.size, second, second + b.bytes.size);
  }
};

bool SameAttr(const Attr &a, const Attr &b) { return a.name == b.name && SameValue(&a.value, &b.value); }

bool SameSource(const Input &a, const Input &b) {
  if (a.source == nullptr || b.source == nullptr) return a.source == b.source;
  return a.source->node->position == b.source->node->position && a.source->index == b.source->index;
}

bool SameCall(const Node *a, const Node *b) {
  return a->type() == b->type() && AllSame(a->attrs, b->attrs, SameAttr) && AllSame(a->inputs, b->inputs, SameSource) &&
         AllSame(a->outputs, b->outputs,
                 [](const Output &x, const Output &y) { return SameTypeAndShape(x.desc, y.desc); });
}

}  // namespace

bool SameValue(const Value *a, const Value *b) {
  if (a == nullptr || b == nullptr) return a == b;
  const auto same = [&](const auto &first) { return SameBits()(first, std::get<std::decay_t<decltype(first)>>(*b)); };
  return a->index() == b->index() && std::visit(same, *a);
}

bool SameCalls(const Graph &a, const Graph &b) { return AllSame(a.Nodes(), b.Nodes(), SameCall); }

}  // namespace esgen::rewrite
