// Reading a graph: from an .air file, from a ge_proto dump, or from inside an .om. The content tells which.
// Bad content throws esgen::Error, and a failing file system std::system_error.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/graph.h"

namespace esgen {

// A constant whose values the file left out has no attribute `value`.
std::shared_ptr<Graph> LoadGraph(const std::string &path);

// The same in memory, where there are no external weights.
std::shared_ptr<Graph> DecodeGraph(std::string_view bytes);

}  // namespace esgen
