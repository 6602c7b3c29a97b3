#ifndef ESGEN_GE_GE_UTILS_H_
#define ESGEN_GE_GE_UTILS_H_

#include <vector>

#include "graph/graph.h"

namespace ge {
inline namespace portable {

class ESGEN_API GeUtils {
 public:
  // Gives the graph's inputs these shapes, and infers the rest. What ESGen has no rule for keeps its descriptors.
  static Status InferShape(const Graph &graph, const std::vector<Shape> &input_shapes);
  // Uses the data types of the node's prototype, since only a device's kernels could say more.
  static Status CheckNodeSupportOnAicore(const GNode &node, bool &is_supported, AscendString &reason);
};

}  // namespace portable
}  // namespace ge

#endif
