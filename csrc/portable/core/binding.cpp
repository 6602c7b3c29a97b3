#include "core/binding.h"

#include <algorithm>
#include <numeric>

#include "core/graph.h"

namespace esgen {
namespace {

// The usual case, which needs no names of slots. Releases add optional ports at the end, so either list may be longer.
bool BindInOrder(const std::vector<Port> &recorded, const EsgenPort *ports, size_t port_count, SlotRange *ranges) {
  const auto same = [](const Port &a, const EsgenPort &b) {
    return a.name == b.name && (a.kind == ESGEN_DYNAMIC) == (b.kind == ESGEN_DYNAMIC);
  };
  const size_t shared = std::min(recorded.size(), port_count);
  if (!std::equal(recorded.begin(), recorded.begin() + shared, ports, same)) return false;
  for (size_t port = 0, slot = 0; port < shared; slot += recorded[port++].slot_count)
    ranges[port] = {slot, recorded[port].slot_count};
  return true;
}

// Shares out the inputs, or the outputs, of a node that does not list its operator's ports.
class SlotBinder {
 public:
  SlotBinder(const std::vector<Port> &recorded, size_t unnamed_count) : names_(SlotNames(recorded)) {
    names_.resize(names_.size() + unnamed_count);
    for (std::string &name : names_) {
      if (name.rfind("__input", 0) == 0 || name.rfind("__output", 0) == 0) name.clear();  // GE's word for no name.
    }
    taken_.resize(names_.size());
  }

  // False if several dynamic ports could have the slots without names.
  bool Bind(const EsgenPort *ports, size_t port_count, SlotRange *ranges) {
    for (size_t port = 0; port < port_count; ++port) ranges[port] = Take(Named(ports[port]));

    size_t unnamed = std::count(names_.begin(), names_.end(), ""), open_lists = 0, open_singles = 0;
    for (size_t port = 0; port < port_count; ++port) {
      if (ranges[port].count == 0) ++(ports[port].kind == ESGEN_DYNAMIC ? open_lists : open_singles);
    }
    unnamed -= std::min(unnamed, open_singles);  // The others go to the dynamic port.
    if (unnamed > 0 && open_lists > 1) return false;

    // As in GE, a required port takes the next slot whatever its name is. Other ports do not take one of another name.
    for (size_t port = 0, next = 0; port < port_count; ++port) {
      const EsgenPortKind kind = ports[port].kind;
      if (ranges[port].count == 0) {
        while (next < names_.size() && taken_[next]) ++next;
        SlotRange range{next, 0};
        const auto fits = [&](size_t slot) {
          return slot < names_.size() && !taken_[slot] && (kind == ESGEN_REQUIRED || names_[slot].empty());
        };
        while (range.count < (kind == ESGEN_DYNAMIC ? unnamed : 1) && fits(next + range.count)) ++range.count;
        ranges[port] = Take(range);
      }
      if (kind != ESGEN_DYNAMIC) next = ranges[port].first + ranges[port].count;
    }
    return true;
  }

 private:
  SlotRange Named(const EsgenPort &port) const {
    const auto first = std::find(names_.begin(), names_.end(), SlotName(port.name, port.kind, 0));
    SlotRange range{static_cast<size_t>(first - names_.begin()), 0};
    for (size_t slot = range.first; slot < names_.size() && !taken_[slot]; ++slot, ++range.count) {
      if (names_[slot] != SlotName(port.name, port.kind, range.count)) break;
      if (port.kind != ESGEN_DYNAMIC) return {slot, 1};
    }
    return range;
  }

  SlotRange Take(SlotRange range) {
    std::fill_n(taken_.begin() + range.first, range.count, true);
    return range;
  }

  std::vector<std::string> names_;
  std::vector<bool> taken_;
};

bool AreConsecutive(const SlotRange *ranges, size_t count) {
  for (size_t port = 0, slot = 0; port < count; slot += ranges[port++].count) {
    if (ranges[port].count > 0 && ranges[port].first != slot) return false;
  }
  return true;
}

// GE's compiler gives such a node the type of the first operator in it. A kernel of one operator has a negative scope.
bool IsFused(const Attrs &attrs) {
  const auto is_set = [&](std::string_view name) { return attrs.Get<bool>(name) && *attrs.Get<bool>(name); };
  const int64_t *scope = attrs.Get<int64_t>("fusion_scope");
  return is_set("_is_fusion_op") || is_set("_is_compiled_fusion_op") || (scope != nullptr && *scope >= 0);
}

}  // namespace

size_t Binding::PortOf(bool is_input, size_t slot) const {
  if (op == nullptr) return ports.size();
  const auto outputs = ports.begin() + op->input_count, end = is_input ? outputs : ports.end();
  const auto found = std::find_if(is_input ? ports.begin() : outputs, end, [&](SlotRange r) { return r.Holds(slot); });
  return found == end ? ports.size() : found - ports.begin();
}

Binding Bind(const Schema &schema, const EsgenOp &op) {
  Binding binding;
  binding.op = &op;
  binding.ports.resize(op.input_count + op.output_count);
  SlotRange *const inputs = binding.ports.data(), *const outputs = inputs + op.input_count;
  const EsgenPort *const output_ports = op.ports + op.input_count;
  bool is_clear = true;
  if (schema.unnamed_inputs > 0 || !BindInOrder(schema.inputs, op.ports, op.input_count, inputs)) {
    is_clear = SlotBinder(schema.inputs, schema.unnamed_inputs).Bind(op.ports, op.input_count, inputs);
    binding.renames_ports = schema.lists_inputs;
  }
  if (schema.unnamed_outputs > 0 || !BindInOrder(schema.outputs, output_ports, op.output_count, outputs))
    is_clear &= SlotBinder(schema.outputs, schema.unnamed_outputs).Bind(output_ports, op.output_count, outputs);

  if (!AreConsecutive(outputs, op.output_count)) binding.misfit = "its outputs are not in the prototype's order";
  if (!is_clear) binding.misfit = "its slots have no names, so they cannot be shared out among several dynamic ports";
  const size_t slot_count = SlotCount(schema.inputs) + schema.unnamed_inputs;
  for (size_t slot = 0; slot < slot_count; ++slot) {
    if (binding.PortOf(true, slot) == binding.ports.size()) binding.spare_inputs.push_back(slot);
  }
  return binding;
}

std::vector<std::string> BoundSlotNames(const Schema &schema, bool inputs) {
  std::vector<std::string> names = SlotNames(inputs ? schema.inputs : schema.outputs);
  const Binding &binding = schema.binding();
  for (size_t left = inputs ? schema.unnamed_inputs : schema.unnamed_outputs; left > 0; --left) {
    const size_t slot = names.size(), number = binding.PortOf(inputs, slot);
    const EsgenPort *port = number < binding.ports.size() ? &binding.op->ports[number] : nullptr;
    names.push_back(port ? SlotName(port->name, port->kind, slot - binding.ports[number].first) : "");
  }
  return names;
}

EsgenPortKind InputKind(const Schema &schema, size_t slot) {
  const Binding &binding = schema.binding();
  if (const size_t port = binding.PortOf(true, slot); port < binding.ports.size()) return binding.op->ports[port].kind;
  const Port *recorded = PortOfSlot(schema.inputs, slot);
  return recorded != nullptr ? recorded->kind : ESGEN_REQUIRED;
}

std::string WhyOpaque(const Node &node) {
  if (const std::string *reason = node.attrs.Get<std::string>(kOpaqueAttr); reason && !reason->empty()) return *reason;
  if (IsFused(node.attrs)) return "GE's compiler fused several operators into it";
  const Binding &binding = node.schema->binding();
  if (binding.misfit != nullptr) return binding.misfit;
  for (const size_t slot : binding.spare_inputs) {
    if (node.inputs[slot].source == nullptr) continue;
    const std::vector<std::string> names = SlotNames(node.schema->inputs);
    if (slot >= names.size()) return Concatenate({"its prototype has no place for input ", slot});
    return Concatenate({"its prototype has no place for input ", slot, " ('", names[slot], "')"});
  }
  return {};
}

std::vector<size_t> ResultOrder(const Graph &subgraph) {
  std::vector<size_t> order(subgraph.Results().size());
  std::iota(order.begin(), order.end(), 0);
  const Node *end = subgraph.NetOutput();
  if (end == nullptr || end->inputs.size() != order.size()) return order;
  const auto recorded = [&](size_t slot) {
    const int64_t *index = Deref(end->inputs[slot].desc).attrs.Get<int64_t>("_parent_node_index");
    return index != nullptr ? *index : static_cast<int64_t>(slot);
  };
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return recorded(a) < recorded(b); });
  return order;
}

}  // namespace esgen
