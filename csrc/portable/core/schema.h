// What a node records of its prototype.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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
};

size_t SlotCount(const std::vector<Port> &ports);

// A dynamic port `x` has the slots `x0`, `x1` and so on; any other port names its one slot.
std::string SlotName(std::string_view port, EsgenPortKind kind, size_t element);
std::vector<std::string> SlotNames(const std::vector<Port> &ports);

// The port that holds `slot`, or null.
const Port *PortOfSlot(const std::vector<Port> &ports, size_t slot);

}  // namespace esgen
