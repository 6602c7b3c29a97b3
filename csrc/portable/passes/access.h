// Between the classes of ge/fusion and the rewriter behind them.
#pragma once

#include "api/access.h"
#include "ge/fusion/match_result.h"
#include "ge/fusion/pattern_matcher_config.h"
#include "rewrite/comparison.h"

namespace esgen {

// The functions that take a public object throw if it is null or empty.
struct PassAccess {
  static Graph &Of(const ge::GraphPtr &graph);
  static std::vector<Node *> Of(const std::vector<ge::GNode> &nodes);
  static std::shared_ptr<const rewrite::Pattern> Of(const ge::fusion::Pattern *pattern);
  static rewrite::MatchOptions Of(const ge::fusion::PatternMatcherConfig *config);  // Null is the default.
  static const rewrite::Match &Of(const ge::fusion::MatchResult &result);
  static std::vector<Output *> InputsOf(const ge::fusion::SubgraphBoundary &boundary);
  static std::vector<Output *> OutputsOf(const ge::fusion::SubgraphBoundary &boundary);

  static std::unique_ptr<ge::fusion::MatchResult> Wrap(rewrite::MatchPtr match);
  static void SetOption(ge::CustomPassContext &context, const char *key, const char *value) {
    context.options_[key] = value;
  }
};

}  // namespace esgen
