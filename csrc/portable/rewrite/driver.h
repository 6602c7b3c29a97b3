// The loops of a pattern pass and of a decompose pass, over one graph without its subgraphs.
// Both return whether they replaced anything. If they or a hook throw, the replacements so far stay, each of them
// whole.
#pragma once

#include <functional>

#include "rewrite/comparison.h"

namespace esgen::rewrite {

template <typename Subject>
struct Hooks {
  std::function<bool(Subject &)> meets_requirements;
  std::function<std::shared_ptr<Graph>(Subject &)> replacement;
};

bool RunPattern(Graph &graph, const std::string &pass_name, std::shared_ptr<const Pattern> pattern,
                MatchOptions options, const Hooks<const MatchPtr> &hooks);

bool RunDecompose(Graph &graph, const std::string &pass_name, const std::vector<std::string> &types,
                  const Hooks<Node> &hooks);

}  // namespace esgen::rewrite
