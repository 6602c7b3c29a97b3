#ifndef ESGEN_GE_FUSION_GRAPH_REWRITER_H_
#define ESGEN_GE_FUSION_GRAPH_REWRITER_H_

#include "ge/fusion/match_result.h"

namespace ge {
namespace fusion {
inline namespace portable_fusion {

class ESGEN_API SubgraphRewriter {
 public:
  // Puts a copy of `replacement` in the place of what the boundary encloses. A failure prints why, and changes nothing.
  static Status Replace(const SubgraphBoundary &boundary, const Graph &replacement);
  // With the checks of CanFuse and the record of ReportFuse.
  static Status Replace(const SubgraphBoundary &boundary, const Graph &replacement, CustomPassContext &context);
};

}  // namespace portable_fusion
}  // namespace fusion
}  // namespace ge

#endif
