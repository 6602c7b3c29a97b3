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

// From such entries. Where the prototype does not account for the slots, as when a dynamic input was added out of
// order, each named slot becomes a port of its own.
Schema ReadPrototype(std::string_view type, const std::vector<MapEntry> &entries, size_t input_count,
                     size_t output_count);

}  // namespace esgen::air
