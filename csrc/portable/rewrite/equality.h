// Exact comparisons, bit for bit as GE makes them: 0 is not -0, and a NaN equals itself.
#pragma once

#include "core/graph.h"

namespace esgen::rewrite {

// Either may be null, which equals only null.
bool SameValue(const Value *a, const Value *b);

// Whether the same calls built both, in the same order and on the same shapes. Subgraphs are not looked into.
bool SameCalls(const Graph &a, const Graph &b);

}  // namespace esgen::rewrite
