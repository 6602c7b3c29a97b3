// Attributes and tensor descriptors, to and from their messages. A `depth` is that of the message given or written.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"
#include "io/air/wire.h"

namespace esgen::air {

inline std::string_view View(const Blob &blob) { return {reinterpret_cast<const char *>(blob.data.get()), blob.size}; }

// One entry of an attribute map, still encoded.
struct MapEntry {
  std::string_view name;
  std::string_view attr_def;
  std::string_view whole;  // the field that holds it
};

MapEntry ReadEntry(const wire::Field &field);
// By name. Of two with one name the later stays, as in protobuf.
void SortEntries(std::vector<MapEntry> &entries);

// A value that Value has no type for, or that has parts unknown to us, comes back as Encoded.
Value ReadValue(std::string_view attr_def, int depth);
// Of sorted entries, in a message at `depth`.
Attrs ReadAttrs(const std::vector<MapEntry> &entries, int depth);
TensorDesc ReadDesc(std::string_view bytes, int depth);

// One entry of the map in field `number`, in a message at `depth`. Large tensors are borrowed, not copied.
void WriteAttr(wire::Writer &out, uint32_t number, std::string_view name, const Value &value, int depth);
void WriteDesc(wire::Writer &out, const TensorDesc &desc, int depth);
std::string EncodeDesc(const TensorDesc &desc);  // As that of a slot.

// A list with no val_type, which GE reads only where it expects one.
Encoded BareInts(const std::vector<int64_t> &values);

// The names under which a descriptor's attributes hold members of TensorDesc.
namespace desc_attr {
constexpr std::string_view kFormat = "format_for_int", kOriginLayout = "origin_format",
                           kOriginFormat = "origin_format_for_int", kOriginFormatIsSet = "origin_format_is_set",
                           kOriginShape = "origin_shape", kHasOriginShape = "origin_shape_initialized",
                           kPlacement = "placement", kShapeRange = "shape_range";
}

// A descriptor's attr_groups when all that they hold is a symbolic shape.
std::string SymbolShapeGroups(const std::vector<std::string> &symbols);

}  // namespace esgen::air
