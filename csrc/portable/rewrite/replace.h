// Puts a copy of one graph in the place of a region of another, as GE's SubgraphRewriter does.
#pragma once

#include <string>
#include <vector>

#include "rewrite/region.h"

namespace esgen::rewrite {

// Stores each attribute that the node leaves at its default, as GE does on new nodes and before it infers shapes.
void WriteDefaults(Node &node);

// Returns the copies. If it throws, as it does with a CycleError where the result would have a cycle, nothing changed.
// Old nodes stay for as long as something consumes them.
std::vector<Node *> Replace(const Region &region, const Graph &replacement, const std::string *pass_name);

// For a boundary that a pass drew itself: first throws if the region is not closed or cannot be fused.
// Only a named pass is refused a path that leaves and returns, as in GE.
void ReplaceChecked(const Region &region, const Graph &replacement, const std::string *pass_name);

// Notes a replacement that a pass made edge by edge.
void ReportFusion(const std::vector<Node *> &old_nodes, const std::vector<Node *> &new_nodes,
                  const std::string &pass_name);

}  // namespace esgen::rewrite
