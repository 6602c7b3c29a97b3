// Turns a ModelDef into a graph.
#pragma once

#include <memory>

#include "core/graph.h"
#include "io/air/stream.h"
#include "io/air/weights.h"

namespace esgen::air {

// GE's compiler writes graphs that are in the middle of a change, or are parts of a larger one. Their lists of inputs
// and outputs may name nodes that are gone, and a subgraph may be left out: an empty graph then takes its place.
enum class Writer { kSave, kCompiler };

// Without `weights`, a constant whose bytes are in another file is an error.
std::shared_ptr<Graph> ReadModel(wire::Source source, WeightReader *weights, Writer writer);

}  // namespace esgen::air
