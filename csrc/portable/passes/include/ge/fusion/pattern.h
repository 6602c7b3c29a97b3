#ifndef ESGEN_GE_FUSION_PATTERN_H_
#define ESGEN_GE_FUSION_PATTERN_H_

#include <vector>

#include "ge/fusion/subgraph_boundary.h"

namespace ge {
namespace fusion {
inline namespace portable_fusion {

// A graph to search for. Its inputs match any tensor.
class Pattern {
 public:
  explicit Pattern(Graph &&graph) : graph_(graph) {}

  const Graph &GetGraph() const { return graph_; }
  // Makes the tensor in this place of each match the next one of MatchResult::GetCapturedTensor.
  Pattern &CaptureTensor(const NodeIo &node_output) {
    captures_.push_back(node_output);
    return *this;
  }
  Status GetCapturedTensors(std::vector<NodeIo> &node_outputs) const {
    node_outputs = captures_;
    return SUCCESS;
  }

 private:
  Graph graph_;
  std::vector<NodeIo> captures_;
};

}  // namespace portable_fusion
}  // namespace fusion
}  // namespace ge

#endif
