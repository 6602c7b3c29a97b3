// Turns a ModelDef into a graph.
#pragma once

#include <memory>
#include <string_view>

#include "core/graph.h"
#include "io/air/weights.h"

namespace esgen::air {

// Without `weights`, a constant whose bytes are in another file is an error.
std::shared_ptr<Graph> ReadModel(std::string_view bytes, WeightReader *weights);

}  // namespace esgen::air
