// What a node records of its prototype.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/binding.h"
#include "core/value.h"
#include "esgen_op.h"

namespace esgen {

struct Port {
  std::string name;
  EsgenPortKind kind = ESGEN_REQUIRED;
  size_t slot_count = 1;  // Other than 1 only for a dynamic port.
};

// Shared by all nodes of a graph that have the same type and the same sizes of dynamic ports.
struct Schema {
  std::string type;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<std::string> attr_names;  // Also those that a node leaves at their default.

  // Of a loaded node: the encoded attributes that the members above were read from, to be written back as they are.
  std::optional<std::string> encoded_attrs;

  // Other tools record less. If a file does not list the ports, each slot that it names is a port of its own here.
  bool lists_inputs = true;
  size_t unnamed_inputs = 0, unnamed_outputs = 0;

  // The operator that was called, or else the registered one that is most like this record. Null if there is none.
  const EsgenOp *op() const;
  // Made once, as soon as the operator is known.
  const Binding &binding() const;
  // The values of the operator's optional attributes.
  const Attrs &defaults() const;

  mutable const EsgenOp *known_op = nullptr;
  mutable Attrs known_defaults{};
  mutable Binding known_binding{};
};

size_t Hash(const Schema &schema);
bool CanStandFor(const Schema &known, const Schema &wanted);

// The operator's attribute of this name, or null.
const EsgenAttr *FindAttr(const EsgenOp &op, std::string_view name);

// None for a value that only the file format knows.
std::optional<EsgenAttrType> TypeOf(const Value &value);

// An argument or a default of a descriptor.
Value ToValue(EsgenAttrType type, const EsgenValue &value);

size_t SlotCount(const std::vector<Port> &ports);

// A dynamic port `x` has the slots `x0`, `x1` and so on; any other port names its one slot.
std::string SlotName(std::string_view port, EsgenPortKind kind, size_t element);
std::vector<std::string> SlotNames(const std::vector<Port> &ports);

// The port that holds `slot`, or null.
const Port *PortOfSlot(const std::vector<Port> &ports, size_t slot);

}  // namespace esgen
