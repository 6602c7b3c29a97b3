// What a file must say beyond its graph for every release of GE to compile it as meant. Saving adds it, and loading
// takes it away again, so that a graph comes back as it was and can be edited without anything going stale.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/graph.h"
#include "infer/inference.h"

namespace esgen::air {

constexpr std::string_view kParentIndexAttr = "_parent_node_index", kKeepFormatAttr = "_enable_storage_format_spread";

// CANN 8.5 to 9.1 tell a While's condition from its body by the slot name `cond`, which a file does not store. They
// leave a subgraph alone if its inputs are already tied to the parent's, so the file does their pass's work: it ties
// the inputs and the body's outputs, and gives the nodes names that are unique in the whole model.
struct Wiring {
  std::string name_prefix;
  bool ties_outputs = false;
  std::shared_ptr<Graph> spare_input;  // Holds one node, for a condition that has no input to tie.
};
// For those of `graphs` that need it.
std::unordered_map<const Graph *, Wiring> PlanWiring(const std::vector<const Graph *> &graphs);
bool KeepsItsName(const Node &node);

// atc relabels each input that lacks kKeepFormatAttr as NCHW. These are the inputs that it would spoil.
std::unordered_set<const Node *> InputsToMark(const Graph &top, const infer::SlotDescs &laid_out = {});

// Undoes exactly what saving would do again.
void RemoveSaveFixups(Graph &root);

}  // namespace esgen::air
