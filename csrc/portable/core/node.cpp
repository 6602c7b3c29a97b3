#include "core/node.h"

#include <algorithm>
#include <set>

#include "esgen_error.h"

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

}  // namespace

Node::Node(Graph &graph, Arena &arena, const Schema &schema, std::string name, uint32_t position, size_t input_count,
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
