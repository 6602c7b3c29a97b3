#ifndef ESGEN_GE_FUSION_PASS_DECOMPOSE_PASS_H_
#define ESGEN_GE_FUSION_PASS_DECOMPOSE_PASS_H_

#include <vector>

#include "ge/fusion/match_result.h"
#include "ge/fusion/pass/fusion_pass_reg.h"

namespace ge {
namespace fusion {
inline namespace portable_fusion {

// Replaces each node of these types, once. If it fails, the replacements so far stay.
class ESGEN_API DecomposePass : public FusionBasePass {
 public:
  explicit DecomposePass(const std::vector<AscendString> &op_types) : op_types_(op_types) {}

  Status Run(GraphPtr &graph, CustomPassContext &context) override;

 protected:
  virtual bool MeetRequirements(const GNode &) { return true; }
  // With an input for each connected input of the node, and an output for each output. Null fails the pass.
  virtual GraphUniqPtr Replacement(const GNode &node) = 0;

 private:
  std::vector<AscendString> op_types_;
};

// The same, with hooks that get the context.
class ESGEN_API DecomposePassV2 : public FusionBasePass {
 public:
  explicit DecomposePassV2(const std::vector<AscendString> &op_types) : op_types_(op_types) {}

  Status Run(GraphPtr &graph, CustomPassContext &context) override;

 protected:
  virtual bool MeetRequirements(const GNode &, CustomPassContext &) { return true; }
  virtual GraphUniqPtr Replacement(const GNode &node, CustomPassContext &context) = 0;

 private:
  std::vector<AscendString> op_types_;
};

#define REG_DECOMPOSE_PASS(pass_class, op_types) ESGEN_REGISTER_PASS(#pass_class, pass_class(op_types))

}  // namespace portable_fusion
}  // namespace fusion
}  // namespace ge

#endif
