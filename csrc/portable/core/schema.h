// What a node records of its prototype.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

  // The operator that was called, or else the registered one that is most like this record. Null if there is none.
  // A file of another release may record other ports than the operator has: see SamePorts.
  const EsgenOp *op() const;
  // The values of the operator's optional attributes.
  const Attrs &defaults() const;

  mutable const EsgenOp *known_op = nullptr;
  mutable Attrs known_defaults{};
};

size_t Hash(const Schema &schema);
bool CanStandFor(const Schema &known, const Schema &wanted);

// Whether port n of the schema is port n of `op`, as far as both go: releases add optional ports at the end.
bool SamePorts(const Schema &schema, const EsgenOp &op);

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
