#ifndef ESGEN_GE_FUSION_GRAPH_FUSE_INSPECTOR_UTILS_H_
#define ESGEN_GE_FUSION_GRAPH_FUSE_INSPECTOR_UTILS_H_

#include <vector>

#include "register/register_custom_pass.h"

namespace ge {
namespace fusion {
inline namespace portable_fusion {

// For a pass that edits edge by edge.
class ESGEN_API GraphFuseInspectorUtils {
 public:
  // Nodes cannot become one if they disagree on a stream label or the like, or if a path leaves them and returns.
  static bool CanFuse(const std::vector<GNode> &nodes, AscendString &reason);
  // Call it before the old nodes are removed.
  static Status ReportFuse(const std::vector<GNode> &old_nodes, const std::vector<GNode> &new_nodes,
                           CustomPassContext &context);
};

}  // namespace portable_fusion
}  // namespace fusion
}  // namespace ge

#endif
