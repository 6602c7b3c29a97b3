// GE's three text dumps, for reading and viewing. They hold no weights.
#pragma once

#include <string>
#include <string_view>

#include "core/graph.h"
#include "io/air/wire.h"

namespace esgen {

enum class DumpFormat { kOnnx, kTxt, kReadable };

// Hands the text to `sink` in blocks, so that a large graph takes little memory.
void Dump(const Graph &graph, DumpFormat format, const wire::Sink &sink);

// Writes the dump under the name that GE would give it, and returns that path. If a file there is no such dump, the
// next number is taken.
std::string DumpToFile(const Graph &graph, DumpFormat format, std::string_view suffix);

}  // namespace esgen
