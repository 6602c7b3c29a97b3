#ifndef ESGEN_GE_FUSION_PASS_FUSION_BASE_PASS_H_
#define ESGEN_GE_FUSION_PASS_FUSION_BASE_PASS_H_

#include "register/register_custom_pass.h"

namespace ge {
namespace fusion {
inline namespace portable_fusion {

using GraphUniqPtr = std::unique_ptr<Graph>;

class ESGEN_API FusionBasePass {
 public:
  virtual ~FusionBasePass() = default;

  // Sees one graph, without its subgraphs. Anything but SUCCESS and GRAPH_NOT_CHANGED is a failure.
  virtual Status Run(GraphPtr &graph, CustomPassContext &context) = 0;
};

}  // namespace portable_fusion
}  // namespace fusion
}  // namespace ge

#endif
