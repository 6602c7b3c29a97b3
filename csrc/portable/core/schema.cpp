#include "core/schema.h"

#include "esgen_error.h"

namespace esgen {

size_t SlotCount(const std::vector<Port> &ports) {
  size_t count = 0;
  for (const Port &port : ports) count += port.slot_count;
  return count;
}

std::string SlotName(std::string_view port, EsgenPortKind kind, size_t element) {
  return kind == ESGEN_DYNAMIC ? Concatenate({port, element}) : std::string(port);
}

std::vector<std::string> SlotNames(const std::vector<Port> &ports) {
  std::vector<std::string> names;
  for (const Port &port : ports) {
    for (size_t i = 0; i < port.slot_count; ++i) names.push_back(SlotName(port.name, port.kind, i));
  }
  return names;
}

const Port *PortOfSlot(const std::vector<Port> &ports, size_t slot) {
  for (const Port &port : ports) {
    if (slot < port.slot_count) return &port;
    slot -= port.slot_count;
  }
  return nullptr;
}

}  // namespace esgen
