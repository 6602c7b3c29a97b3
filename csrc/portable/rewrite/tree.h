// Runs a pass as GE runs a registered one.
#pragma once

#include <functional>

#include "core/graph.h"

namespace esgen::rewrite {

using PassBody = std::function<void(Graph &)>;

// On `graph`, and then on each subgraph that it has by then.
void RunOnTree(Graph &graph, const PassBody &body);

// For a pass that edits edge by edge, and so can stop halfway: if `action` throws, the graph gets its old content back.
// If it succeeds and reports nothing itself, what it removed and added is recorded as one replacement.
void RunGuarded(Graph &graph, const std::function<void()> &action);

}  // namespace esgen::rewrite
