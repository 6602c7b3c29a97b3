#ifndef ESGEN_GE_FUSION_INFER_SHAPE_UTIL_H_
#define ESGEN_GE_FUSION_INFER_SHAPE_UTIL_H_

#include "ge/fusion/match_result.h"

namespace ge {
namespace fusion {
inline namespace portable_fusion {

// Gives a replacement's inputs the shapes, types and formats of what it is to replace, and infers the rest.
class ESGEN_API InferShapeUtil {
 public:
  static Status InferShape(const Graph &replacement, const SubgraphBoundary &boundary);
  static Status InferShape(const Graph &replacement, const MatchResult &match);
  static Status InferShape(const Graph &replacement, const GNode &node);
};

}  // namespace portable_fusion
}  // namespace fusion
}  // namespace ge

#endif
