// In an .om, the names and the texts of attributes are numbers, which stand for entries in tables of the model.
#pragma once

#include <string>
#include <string_view>

namespace esgen::io {

// The ModelDef with its attributes spelt out, and without the tables.
std::string ExpandAttrs(std::string_view model);

}  // namespace esgen::io
