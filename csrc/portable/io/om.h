// The graph inside an offline model, as GE's compiler left it.
#pragma once

#include <memory>
#include <string_view>

#include "core/graph.h"

namespace esgen::io {

// Constants get the values that the model holds for them. The others keep an empty tensor.
std::shared_ptr<Graph> ReadOm(std::string_view bytes);

}  // namespace esgen::io
