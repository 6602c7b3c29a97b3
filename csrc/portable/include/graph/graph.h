#ifndef ESGEN_GRAPH_GRAPH_H_
#define ESGEN_GRAPH_GRAPH_H_

#include <iosfwd>
#include <memory>
#include <vector>

#include "graph/gnode.h"

namespace ge {
inline namespace portable {

class Operator;

// A handle to a graph; copies share it. A change, save or load that fails prints its cause to stderr.
class ESGEN_API Graph {
 public:
  enum class DumpFormat : uint32_t { kOnnx, kTxt, kReadable };

  Graph() = default;
  explicit Graph(const char_t *name);

  bool IsValid() const { return graph_ != nullptr; }
  graphStatus GetName(AscendString &name) const;
  const std::string &GetName() const;  // Empty for a graph that is not valid.
  graphStatus GetAttr(const AscendString &name, AttrValue &value) const;
  graphStatus SetAttr(const AscendString &name, const AttrValue &value);

  // Makes this a copy of `source`, with its subgraphs. It keeps its own name if it has one.
  graphStatus CopyFrom(const Graph &source);

  std::vector<GNode> GetDirectNode() const;
  std::vector<GNode> GetAllNodes() const;
  GNodePtr FindNodeByName(const AscendString &name) const;
  GNode AddNodeByOp(const Operator &op);  // In ESGen::passes.
  // With `contain_subgraph`, the node may also be one of a subgraph.
  graphStatus RemoveNode(GNode &node, bool contain_subgraph = false);
  // Pairs of a node and one of its outputs. A built graph gets a new NetOutput node.
  graphStatus SetOutputs(const std::vector<std::pair<GNode, int32_t>> &outputs);

  // An edge that would make a cycle is refused.
  graphStatus AddDataEdge(GNode &source, int32_t output, GNode &target, int32_t input);
  graphStatus AddControlEdge(GNode &source, GNode &target);
  // With -1 for both slots, removes a control edge.
  graphStatus RemoveEdge(GNode &source, int32_t output, GNode &target, int32_t input);

  std::vector<GraphPtr> GetAllSubgraphs() const;
  GraphPtr GetSubGraph(const char_t *name) const;
  graphStatus AddSubGraph(const Graph &subgraph);
  graphStatus RemoveSubgraph(const char_t *name);

  graphStatus SaveToFile(const char_t *path) const;
  graphStatus LoadFromFile(const char_t *path);
  graphStatus LoadFromMem(const uint8_t *data, size_t size);
  graphStatus Dump(DumpFormat format, std::ostream &stream) const;
  graphStatus DumpToFile(DumpFormat format, const AscendString &suffix) const;

 private:
  friend esgen::Access;
  std::shared_ptr<esgen::Graph> graph_;
};

}  // namespace portable
}  // namespace ge

#endif
