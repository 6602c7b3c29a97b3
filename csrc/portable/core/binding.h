// Which slots of a node belong to which port of its operator. Rules, checks, passes and the CPU all use this result.
#pragma once

#include <string>
#include <vector>

#include "esgen_op.h"

namespace esgen {

class Graph;
class Node;
struct Schema;

// A node with this attribute is opaque. The value says why.
constexpr const char *kOpaqueAttr = "_esgen_opaque";

struct SlotRange {
  size_t first = 0;
  size_t count = 0;  // 0 where the node has no slot for the port.

  bool Holds(size_t slot) const { return slot - first < count; }
};

struct Binding {
  const EsgenOp *op = nullptr;       // Null if no operator of the node's type is known.
  std::vector<SlotRange> ports;      // For the operator's inputs, then its outputs.
  std::vector<size_t> spare_inputs;  // The slots of no port. Later releases add optional inputs.
  const char *misfit = nullptr;      // Why the node is opaque whatever is connected to it.
  bool renames_ports = false;        // The node lists its prototype's inputs, and those are not the operator's.

  // The number of the port in `op->ports`, or `ports.size()` for a slot of no port.
  size_t PortOf(bool is_input, size_t slot) const;
};

// Uses the names of the slots, as GE does, and the position of a slot that has no name.
Binding Bind(const Schema &schema, const EsgenOp &op);

// A name for each slot: the one that the schema records, or else that of its place in its port, or else none.
std::vector<std::string> BoundSlotNames(const Schema &schema, bool inputs);

// The kind of an input slot's port: the operator's, or else the one that the schema records.
EsgenPortKind InputKind(const Schema &schema, size_t slot);

// Why the node cannot be taken for a call of its operator; empty if it can. An opaque node has the types and shapes
// that its descriptors state. No rule checks it, no pattern matches it, and it never runs.
std::string WhyOpaque(const Node &node);

// For each output of a subgraph's owner, the number of the subgraph's result. GE's compiler may record another order.
std::vector<size_t> ResultOrder(const Graph &subgraph);

}  // namespace esgen
