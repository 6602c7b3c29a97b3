// The weights that torchair writes beside a large export.
#pragma once

#include <string>

#include "core/graph.h"

namespace esgen::io {

// torchair gives each FileConstant the path that its file had for the exporting process. If the weights are now in the
// folder of the graph's file at `path`, or below it, this points the nodes there.
void FindFileConstants(Graph &root, const std::string &path);

}  // namespace esgen::io
