// Writing GE's .air files. A graph that they cannot hold throws esgen::Error, and a failing file system
// std::system_error.
#pragma once

#include <string>

#include "core/graph.h"

namespace esgen {

// Replaces `path` only once the new file is whole. Above 2 GiB, constants go to files beside it.
void SaveAir(const Graph &graph, const std::string &path);

// The same in memory, where there are no external weights.
std::string EncodeAir(const Graph &graph);

}  // namespace esgen
