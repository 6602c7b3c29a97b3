// The private attributes that GE carries from replaced nodes over to new ones.
#pragma once

#include <string>
#include <vector>

#include "core/graph.h"

namespace esgen::rewrite {

// Says which stream label, super kernel, core count or the like the nodes disagree on; empty if there is none.
std::string ScopeConflict(const std::vector<Node *> &nodes);

// Keeps what a new node already has.
void InheritAttrs(const std::vector<Node *> &old_nodes, const std::vector<Node *> &new_nodes);

constexpr size_t kOriginAttrCount = 3;

// Lists the old nodes' names and types on the new ones, and the passes that made them unless `pass_name` is null.
void RecordOrigins(const std::vector<Node *> &old_nodes, const std::vector<Node *> &new_nodes,
                   const std::string *pass_name);

// Frees those lists on a removed node, which lives as long as its graph.
void ForgetOrigins(Node &node);

}  // namespace esgen::rewrite
