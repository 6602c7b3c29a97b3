// What inference keeps for one graph.
#pragma once

#include <unordered_map>

#include "core/graph.h"
#include "infer/rule_call.h"

namespace esgen::infer {

// Which parts of the descriptors that a file stored for a node an edit has made stale.
constexpr uint8_t kStaleTypes = 1, kStaleShapes = 2;

// What inference found for a node. Nodes with equal operators, attributes and operands can share one.
struct NodeResult {
  const TensorInfo *const *outputs;  // Null while the node is being inferred, and on a cycle.
  const Format *layouts;             // As in RuleCall.
  bool is_wrong;
  uint8_t stale;

  const TensorInfo &Output(size_t slot) const { return outputs != nullptr ? *outputs[slot] : kNothingKnown; }
};

class InferenceCache {
 public:
  static InferenceCache &Of(Graph &graph) { return graph.inference ? *graph.inference : Create(graph); }

  const Plan &PlanOf(const Schema &schema) { return plans_.try_emplace(&schema, schema).first->second; }

  // A copy that lives as long as the cache. Equal values mostly get the same one, so addresses can be compared.
  const TensorInfo &Keep(const TensorInfo &info);
  const NodeResult &Keep(const RuleCall &call, const Node &node, uint8_t stale);

  // The result of a recent node with the same schema, attributes, descriptors and inputs, or null.
  // The node's producers must have theirs.
  const NodeResult *Recall(const Node &node);

  // Nodes that were changed, and whose consumers keep their results unless the change turns out to matter.
  struct Change {
    uint32_t position;
    size_t output_count;
    const NodeResult *former;
  };
  std::vector<Change> changes;
  bool revising = false;  // While those are inferred again.

  bool takes_fingerprints = false;  // While FingerprintStoredDescs runs.

  // The positions of the nodes that KeepLayouts may have to pin. It has not yet looked at those from `listed_end` on.
  std::vector<uint32_t> unpinned;
  size_t listed_end = 0;

  // Of a subgraph:
  Node *owner = nullptr;  // Valid while `parent` lives.
  std::weak_ptr<Graph> parent;
  std::vector<const TensorInfo *> arguments;  // What the owner passes; empty if it does not run this graph.
  bool arguments_are_current = false;         // False once the owner's inputs may have changed.
  bool running = false;                       // While the owner is being inferred.
  bool searched_for_owner = false;

 private:
  static InferenceCache &Create(Graph &graph);
  RuleValue KeepList(RuleValue list);

  Arena arena_;
  std::unordered_map<const Schema *, Plan> plans_;
  // Apart from the cache, since malloc is fastest up to 1 KiB.
  std::vector<const TensorInfo *> recent_infos_ = std::vector<const TensorInfo *>(128);
  std::vector<uint32_t> recent_nodes_ = std::vector<uint32_t>(256);  // Positions.
};

// Null if the slot is not connected. The producer must have its result.
inline const TensorInfo *InfoAt(const Input &input) {
  return input.source != nullptr ? &input.source->node->result->Output(input.source->index) : nullptr;
}

// Whether the node's rule reads an operand in a certain layout, as that of Conv2D does.
inline bool BindsLayouts(const Node &node) {
  const Program *rule = InferenceCache::Of(*node.graph).PlanOf(*node.schema).rule;
  return rule != nullptr && rule->binds_layouts;
}

// Gives the node, and all that it is computed from, a result.
const NodeResult &Infer(Node &node);
// The same, but a subgraph first learns what its owner passes now.
const NodeResult &InferInContext(Node &node);

Fingerprint FingerprintOf(const RuleCall &call, const Node &node);

// Drops all results in the graph and its subgraphs. That frees their memory, and makes inference see new operators.
void ForgetAll(Graph &graph);

// Applies the rule of a node whose producers have their results. Subgraphs are run.
// Returns which of the node's stored descriptors are stale.
uint8_t Apply(RuleCall &call, Node &node);

}  // namespace esgen::infer
