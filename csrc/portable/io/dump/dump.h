// GE's three text dumps, for reading and viewing. They hold no weights.
#pragma once

#include <string>
#include <string_view>

#include "core/graph.h"

namespace esgen {

enum class DumpFormat { kOnnx, kTxt, kReadable };

std::string Dump(const Graph &graph, DumpFormat format);

// Writes the dump under the name that GE would give it, and returns that path.
std::string DumpToFile(const Graph &graph, DumpFormat format, std::string_view suffix);

}  // namespace esgen
