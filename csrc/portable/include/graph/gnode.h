#ifndef ESGEN_GRAPH_GNODE_H_
#define ESGEN_GRAPH_GNODE_H_

#include <memory>
#include <utility>
#include <vector>

#include "graph/attr_value.h"

namespace ge {
inline namespace portable {

class GNode;
class Graph;
using GNodePtr = std::shared_ptr<GNode>;
using GraphPtr = std::shared_ptr<Graph>;

// A handle to a node, which keeps the node's graph alive. Asking for what is not there fails quietly.
class ESGEN_API GNode {
 public:
  graphStatus GetType(AscendString &type) const;
  graphStatus GetName(AscendString &name) const;

  size_t GetInputsSize() const;  // As in GE, without absent optional inputs.
  size_t GetOutputsSize() const;
  graphStatus GetInputIndexByName(const AscendString &name, int32_t &index) const;
  graphStatus GetOutputIndexByName(const AscendString &name, int32_t &index) const;

  std::pair<GNodePtr, int32_t> GetInDataNodesAndPortIndexs(int32_t index) const;
  std::vector<std::pair<GNodePtr, int32_t>> GetOutDataNodesAndPortIndexs(int32_t index) const;
  std::vector<GNodePtr> GetInControlNodes() const;
  std::vector<GNodePtr> GetOutControlNodes() const;
  graphStatus GetInputConstData(int32_t index, Tensor &data) const;

  graphStatus GetInputDesc(int32_t index, TensorDesc &desc) const;
  graphStatus GetOutputDesc(int32_t index, TensorDesc &desc) const;
  graphStatus UpdateInputDesc(int32_t index, const TensorDesc &desc);
  graphStatus UpdateOutputDesc(int32_t index, const TensorDesc &desc);

  bool HasAttr(const AscendString &name) const;
  graphStatus GetAttr(const AscendString &name, AttrValue &value) const;
  graphStatus SetAttr(const AscendString &name, const AttrValue &value) const;
  template <typename T>
  graphStatus GetAttr(const AscendString &name, T &value) const {
    AttrValue held;
    return GetAttr(name, held) == GRAPH_SUCCESS ? held.GetAttrValue(value) : GRAPH_FAILED;
  }
  template <typename T>
  graphStatus SetAttr(const AscendString &name, const T &value) const {
    AttrValue held;
    return held.SetAttrValue(value) == GRAPH_SUCCESS ? SetAttr(name, held) : GRAPH_FAILED;
  }

  graphStatus GetInputAttr(const AscendString &name, uint32_t index, AttrValue &value) const;
  graphStatus GetOutputAttr(const AscendString &name, uint32_t index, AttrValue &value) const;
  graphStatus SetInputAttr(const AscendString &name, uint32_t index, const AttrValue &value);
  graphStatus SetOutputAttr(const AscendString &name, uint32_t index, const AttrValue &value);

  graphStatus GetSubgraph(uint32_t index, GraphPtr &graph) const;
  graphStatus GetALLSubgraphs(std::vector<GraphPtr> &graphs) const;
  graphStatus SetSubgraph(const AscendString &ir_name, const Graph &subgraph);
  graphStatus SetSubgraphs(const AscendString &ir_name, const std::vector<Graph> &subgraphs);

 private:
  friend esgen::Access;
  std::shared_ptr<esgen::Node> node_;
};

}  // namespace portable
}  // namespace ge

#endif
