// The attributes in which an operator records its prototype and the names of its slots.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/schema.h"
#include "io/air/values.h"

namespace esgen::air {

bool IsPrototypeAttr(std::string_view name);

// As entries of OpDef's attribute map, sorted.
std::string WritePrototype(const Schema &schema);

// From such entries and the node's encoded descriptors. Where the prototype does not account for the slots, as when
// a dynamic input was added out of order, each named slot becomes a port of its own.
Schema ReadPrototype(std::string_view type, const std::vector<MapEntry> &entries,
                     const std::vector<std::string_view> &input_descs,
                     const std::vector<std::string_view> &output_descs);

// Whether the entries name no slots, so that ReadPrototype looks for names in the descriptors.
bool LacksSlotNames(const std::vector<MapEntry> &entries);

}  // namespace esgen::air
