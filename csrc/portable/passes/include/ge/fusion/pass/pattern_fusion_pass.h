#ifndef ESGEN_GE_FUSION_PASS_PATTERN_FUSION_PASS_H_
#define ESGEN_GE_FUSION_PASS_PATTERN_FUSION_PASS_H_

#include <memory>
#include <vector>

#include "ge/fusion/match_result.h"
#include "ge/fusion/pass/fusion_pass_reg.h"
#include "ge/fusion/pattern_matcher_config.h"

namespace ge {
namespace fusion {
inline namespace portable_fusion {

using PatternUniqPtr = std::unique_ptr<Pattern>;

// Replaces each match of its patterns, one pattern after another. If it fails, the replacements so far stay.
class ESGEN_API PatternFusionPass : public FusionBasePass {
 public:
  PatternFusionPass() = default;
  explicit PatternFusionPass(std::unique_ptr<PatternMatcherConfig> config) : config_(std::move(config)) {}

  Status Run(GraphPtr &graph, CustomPassContext &context) override;

 protected:
  virtual std::vector<PatternUniqPtr> Patterns() = 0;
  virtual bool MeetRequirements(const std::unique_ptr<MatchResult> &) { return true; }
  // With the inputs and outputs of the pattern. Null fails the pass.
  virtual GraphUniqPtr Replacement(const std::unique_ptr<MatchResult> &match) = 0;

 private:
  std::unique_ptr<PatternMatcherConfig> config_;
};

// The same, with hooks that get the context.
class ESGEN_API PatternFusionPassV2 : public FusionBasePass {
 public:
  PatternFusionPassV2() = default;
  explicit PatternFusionPassV2(std::unique_ptr<PatternMatcherConfig> config) : config_(std::move(config)) {}

  Status Run(GraphPtr &graph, CustomPassContext &context) override;

 protected:
  virtual std::vector<PatternUniqPtr> Patterns() = 0;
  virtual bool MeetRequirements(const std::unique_ptr<MatchResult> &, CustomPassContext &) { return true; }
  virtual GraphUniqPtr Replacement(const std::unique_ptr<MatchResult> &match, CustomPassContext &context) = 0;

 private:
  std::unique_ptr<PatternMatcherConfig> config_;
};

#define REG_FUSION_PASS(pass_class) ESGEN_REGISTER_PASS(#pass_class, pass_class())

}  // namespace portable_fusion
}  // namespace fusion
}  // namespace ge

#endif
