#ifndef ESGEN_GE_FUSION_MATCH_RESULT_H_
#define ESGEN_GE_FUSION_MATCH_RESULT_H_

#include <memory>
#include <vector>

#include "ge/fusion/pattern.h"

namespace ge {
namespace fusion {
inline namespace portable_fusion {

// One place where a pattern fits.
class ESGEN_API MatchResult {
 public:
  // An empty one, for AppendNodeMatchPair to fill.
  explicit MatchResult(const Pattern *pattern);

  Status AppendNodeMatchPair(const NodeIo &pattern_node_output, const NodeIo &matched_node_output);
  Status GetMatchedNode(const GNode &pattern_node, GNode &matched_node) const;
  // Without those in the place of the pattern's inputs. Captures have a surer order.
  std::vector<GNode> GetMatchedNodes() const;
  Status GetCapturedTensor(size_t capture_index, NodeIo &node_output) const;
  const Graph &GetPatternGraph() const { return pattern_graph_; }
  std::unique_ptr<SubgraphBoundary> ToSubgraphBoundary() const;
  AscendString ToAscendString() const;

 private:
  friend esgen::PassAccess;
  MatchResult() = default;

  Graph pattern_graph_;
  std::shared_ptr<const esgen::rewrite::Match> match_;
};

}  // namespace portable_fusion
}  // namespace fusion
}  // namespace ge

#endif
