#ifndef ESGEN_GE_FUSION_PATTERN_MATCHER_H_
#define ESGEN_GE_FUSION_PATTERN_MATCHER_H_

#include <memory>

#include "ge/fusion/match_result.h"
#include "ge/fusion/pattern_matcher_config.h"

namespace ge {
namespace fusion {
inline namespace portable_fusion {

// Searches one graph, without its subgraphs. The graph may be edited between matches.
class ESGEN_API PatternMatcher {
 public:
  explicit PatternMatcher(std::unique_ptr<Pattern> pattern, const GraphPtr &graph);
  PatternMatcher(std::unique_ptr<Pattern> pattern, const GraphPtr &graph, std::unique_ptr<PatternMatcherConfig> config);
  ~PatternMatcher();

  // Null after the last.
  std::unique_ptr<MatchResult> MatchNext();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace portable_fusion
}  // namespace fusion
}  // namespace ge

#endif
