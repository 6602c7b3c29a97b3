#include "rewrite/comparison.h"

#include <algorithm>

#include "esgen_check.h"
#include "rewrite/equality.h"
#include "rewrite/journal.h"

namespace esgen::rewrite {
namespace {

bool IsConnected(const Node &node, size_t slot) { return slot < node.inputs.size() && node.inputs[slot].source; }

size_t CountConnected(const Node &node) {
  return std::count_if(node.inputs.begin(), node.inputs.end(), [](const Input &input) { return input.source; });
}

constexpr size_t kNoMorePorts = SIZE_MAX;

// The number of the next connected input's port. Without a prototype, the slot's number stands for it.
size_t NextConnectedPort(const Node &node, size_t &slot) {
  while (slot < node.inputs.size() && !IsConnected(node, slot)) ++slot;
  if (slot == node.inputs.size()) return kNoMorePorts;
  const Binding &binding = node.schema->binding();
  return binding.op != nullptr ? binding.PortOf(true, slot++) : slot++;
}

std::string_view PortName(const Node &node, size_t number) {
  if (const EsgenOp *op = node.schema->op()) return number < op->input_count ? op->ports[number].name : "";
  const Port *port = PortOfSlot(node.schema->inputs, number);
  return port != nullptr ? std::string_view(port->name) : "";
}

// A node of a file from another release may lack an attribute of the pattern's operator, which then has its default.
const Value *AttrOf(const Node &node, const Node &wanted, const std::string &name) {
  const Value *value = node.AttrOrDefault(name);
  return value != nullptr ? value : wanted.schema->defaults().Find(name);
}

const std::string *FindOtherAttr(const Node &wanted, const Node &node) {
  for (const std::string &name : wanted.schema->attr_names) {
    if (!SameValue(AttrOf(wanted, node, name), AttrOf(node, wanted, name))) return &name;
  }
  return nullptr;
}

// When it compares attributes, GE compares nothing else.
bool LookAlikeToGe(const Node &wanted, const Node &node) {
  const std::vector<std::string> &a = wanted.schema->attr_names, &b = node.schema->attr_names;
  return std::is_permutation(a.begin(), a.end(), b.begin(), b.end()) && FindOtherAttr(wanted, node) == nullptr;
}

}  // namespace

bool SameType(const Node &a, const Node &b) { return a.type() == b.type() || (a.IsConstant() && b.IsConstant()); }

Comparison::Comparison(const Pattern &pattern, MatchOptions options)
    : bound(pattern.graph->NextPosition()), options_(options) {}

void Comparison::Reset() {
  std::fill(bound.begin(), bound.end(), nullptr);
  mismatch.reason = overlooked.reason = nullptr;
}

bool Comparison::Extend(const Pattern::Part &part, Node &candidate) {
  const auto output = static_cast<size_t>(part.result->index);
  if (output >= candidate.outputs.size())
    return Reject(kind::kConnection, candidate, {"'", candidate.name, "' has no output ", part.result->index});
  bound[part.result->node->position] = &candidate.outputs[output];
  return std::all_of(part.nodes.begin(), part.nodes.end(), [&](const Node *wanted) {
    Node &node = *bound[wanted->position]->node;
    return wanted->Is("Data") || (CompareNode(*wanted, node) && CompareInputs(*wanted, node));
  });
}

bool Comparison::CompareNode(const Node &wanted, Node &node) {
  if (!SameType(wanted, node)) {
    const std::initializer_list<Piece> text = {
        "'", node.name, "' is of type ", node.type(), ", where the pattern has ", wanted.type()};
    if (!options_.attrs || wanted.IsConstant() || !LookAlikeToGe(wanted, node)) return Reject(kind::kType, node, text);
    Overlook(kind::kType, node, text);
    return true;
  }
  if (const std::string reason = WhyOpaque(node); !reason.empty())
    return Reject(kind::kType, node, {"'", node.name, "' is not a plain ", node.type(), ": ", reason});
  if (!wanted.IsConstant()) return !options_.attrs || CompareAttrs(wanted, node);
  const Value *value = options_.const_values ? wanted.attrs.Find("value") : nullptr;
  return value == nullptr || SameValue(value, node.attrs.Find("value")) ||
         Reject(kind::kConstant, node,
                {"'", node.name, "' differs from the pattern's constant in type, shape or bytes"});
}

bool Comparison::CompareAttrs(const Node &wanted, Node &node) {
  const std::string *name = FindOtherAttr(wanted, node);
  if (name == nullptr) name = FindOtherAttr(node, wanted);
  return name == nullptr ||
         Reject(kind::kAttribute, node, {"attribute '", *name, "' of '", node.name, "' differs from the pattern's"});
}

// GE pairs the connected inputs in their order, whichever ports they are on.
bool Comparison::CompareInputs(const Node &wanted, Node &node) {
  for (size_t slot = 0, wanted_slot = 0, port = 0; port != kNoMorePorts;) {
    port = NextConnectedPort(node, slot);
    const size_t wanted_port = NextConnectedPort(wanted, wanted_slot);
    if (port == wanted_port) continue;
    const bool has = port < wanted_port;
    const std::initializer_list<Piece> text = {
        "input '", has ? PortName(node, port) : PortName(wanted, wanted_port), "' of '", node.name,
        has ? "' is connected, unlike the pattern's" : "' is not connected, unlike the pattern's"};
    if (CountConnected(wanted) != CountConnected(node)) return Reject(kind::kConnection, node, text);
    Overlook(kind::kConnection, node, text);
    break;
  }
  size_t slot = 0;
  for (const Input &input : wanted.inputs) {
    if (input.source == nullptr) continue;
    while (!IsConnected(node, slot)) ++slot;
    if (!Bind(*input.source, node, slot++)) return false;
  }
  return true;
}

bool Comparison::Bind(const Output &wanted, Node &consumer, size_t slot) {
  Output &source = *consumer.inputs[slot].source;
  Output *&earlier = bound[wanted.node->position];
  const bool is_input = wanted.node->Is("Data");
  if (earlier != nullptr && earlier->node != source.node) {
    return Reject(kind::kConnection, consumer,
                  {"input ", slot, " of '", consumer.name, "' comes from '", source.node->name,
                   "', where the pattern uses '", earlier->node->name, "' again"});
  }
  if (is_input && earlier != nullptr && earlier != &source) {
    Overlook(kind::kConnection, consumer,
             {"outputs ", earlier->index, " and ", source.index, " of '", source.node->name,
              "' are used where the pattern uses one input twice"});
  }
  earlier = &source;
  if (is_input || source.index == wanted.index) return true;
  if (!CompareNode(*wanted.node, *source.node)) return false;  // The better reason of the two.
  return Reject(kind::kConnection, consumer,
                {"'", consumer.name, "' reads output ", source.index, " of '", source.node->name,
                 "', where the pattern reads output ", wanted.index});
}

bool Comparison::Reject(const char *reason, Node &node, std::initializer_list<Piece> text) {
  mismatch = {reason, &node, Journal::Current() != nullptr ? Concatenate(text) : ""};
  return false;
}

void Comparison::Overlook(const char *reason, Node &node, std::initializer_list<Piece> text) {
  if (!overlooked) overlooked = {reason, &node, Concatenate(text)};
}

}  // namespace esgen::rewrite
