// ESGen's addition, on the portable backend: operators and edits on a graph that is built or loaded.
#ifndef ESGEN_ES_GRAPH_EDITOR_H_
#define ESGEN_ES_GRAPH_EDITOR_H_

#include <vector>

#include "es_graph_builder.h"

namespace ge {
namespace es {
inline namespace portable_es {

// A builder whose nodes go into an existing graph. An edit that fails prints its cause and changes nothing.
class ESGEN_API EsGraphEditor : public EsGraphBuilder {
 public:
  explicit EsGraphEditor(const Graph &graph);

  // The tensor that a node gives, and the one that it takes: that is absent where the slot is not connected.
  EsTensorHolder OutputOf(const GNode &node, int32_t index = 0) const;
  EsTensorHolder InputOf(const GNode &node, int32_t index) const;

  // Moves every consumer of `from`, graph outputs included, to `to`.
  Status ReplaceAllUses(const EsTensorHolder &from, const EsTensorHolder &to);
  // The same, but for the consumers that `to` is computed from.
  Status InsertAfter(const EsTensorHolder &from, const EsTensorHolder &to);
  // Removes the node. There is one result for each of its outputs; that of an unused one may be nullptr.
  Status ReplaceNode(const GNode &node, const std::vector<EsTensorHolder> &results);
  Status SetOutputs(const std::vector<EsTensorHolder> &outputs);
  // Copies `piece` in, with `inputs` for its inputs, and returns its outputs; or none, if that fails.
  std::vector<EsTensorHolder> Splice(const Graph &piece, const std::vector<EsTensorHolder> &inputs);
  // Removes the nodes that no output needs, as GE does. Inputs stay.
  Status RemoveDeadNodes();
};

}  // namespace portable_es
}  // namespace es
}  // namespace ge

#endif
