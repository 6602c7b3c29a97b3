// MatchResult and PatternMatcher.
#include "ge/fusion/pattern_matcher.h"
#include "passes/access.h"
#include "rewrite/matcher.h"

namespace ge::fusion {

using esgen::Access;
using esgen::PassAccess;
using esgen::rewrite::Match;

MatchResult::MatchResult(const Pattern *pattern) {
  esgen::Attempt([&] {
    Match match{PassAccess::Of(pattern), nullptr, {}, {}, {}};
    match.bound.resize(match.pattern->graph->NextPosition());
    *this = *PassAccess::Wrap(std::make_shared<Match>(std::move(match)));
  });
}

Status MatchResult::AppendNodeMatchPair(const NodeIo &pattern_node_output, const NodeIo &matched_node_output) {
  return esgen::StatusOf([&] {
    Match match = PassAccess::Of(*this);
    const esgen::Node &wanted = Access::Of(pattern_node_output.node);
    match.pattern->graph->CheckOwn(wanted);
    esgen::Output &found = esgen::rewrite::DataOutput(Access::Of(matched_node_output.node), matched_node_output.index);
    if (!match.graph) match.graph = found.node->graph->shared_from_this();
    match.graph->CheckOwn(*found.node);
    match.bound.at(wanted.position) = &found;
    match.nodes = match.Nodes();
    match_ = std::make_shared<Match>(std::move(match));
  });
}

Status MatchResult::GetMatchedNode(const GNode &pattern_node, GNode &matched_node) const {
  const esgen::Output *found = esgen::ResultOf([&] { return PassAccess::Of(*this).Find(Access::Of(pattern_node)); });
  if (found == nullptr) return FAILED;
  matched_node = Access::Wrap(*found->node);
  return SUCCESS;
}

std::vector<GNode> MatchResult::GetMatchedNodes() const {
  std::vector<GNode> nodes;
  if (!match_) return nodes;
  for (esgen::Node *node : match_->nodes) nodes.push_back(Access::Wrap(*node));
  return nodes;
}

Status MatchResult::GetCapturedTensor(size_t capture_index, NodeIo &node_output) const {
  if (match_ && capture_index >= match_->pattern->captures.size())
    return FAILED;  // Passes tell patterns apart by this.
  return esgen::StatusOf([&] {
    const esgen::Output &tensor = PassAccess::Of(*this).Captured(capture_index);
    node_output = {Access::Wrap(*tensor.node), tensor.index};
  });
}

std::unique_ptr<SubgraphBoundary> MatchResult::ToSubgraphBoundary() const {
  return esgen::ResultOf([&] {
    const Match &match = PassAccess::Of(*this);
    const esgen::rewrite::Region region = match.ToRegion();
    const esgen::rewrite::NodeSet nodes(match.nodes);
    std::vector<SubgraphInput> inputs;
    for (const esgen::Output *tensor : region.inputs) {
      std::vector<NodeIo> slots;
      for (esgen::Node *node : nodes.list()) {
        for (size_t slot = 0; slot < node->inputs.size(); ++slot) {
          if (node->inputs[slot].source == tensor) slots.push_back({Access::Wrap(*node), static_cast<int64_t>(slot)});
        }
      }
      inputs.emplace_back(std::move(slots));
    }
    std::vector<SubgraphOutput> outputs;
    for (const esgen::Output *tensor : region.outputs)
      outputs.emplace_back(NodeIo{Access::Wrap(*tensor->node), tensor->index});
    return std::make_unique<SubgraphBoundary>(std::move(inputs), std::move(outputs));
  });
}

AscendString MatchResult::ToAscendString() const { return match_ ? esgen::ToAscend(match_->Describe()) : ""; }

struct PatternMatcher::State : esgen::rewrite::Matcher {
  using Matcher::Matcher;
};

PatternMatcher::PatternMatcher(std::unique_ptr<Pattern> pattern, const GraphPtr &graph)
    : PatternMatcher(std::move(pattern), graph, nullptr) {}

PatternMatcher::PatternMatcher(std::unique_ptr<Pattern> pattern, const GraphPtr &graph,
                               std::unique_ptr<PatternMatcherConfig> config) {
  esgen::Attempt([&] {
    state_ = std::make_unique<State>(PassAccess::Of(pattern.get()), PassAccess::Of(graph).shared_from_this(),
                                     PassAccess::Of(config.get()));
  });
}

PatternMatcher::~PatternMatcher() = default;

std::unique_ptr<MatchResult> PatternMatcher::MatchNext() {
  return esgen::ResultOf([&] {
    const esgen::rewrite::MatchPtr match = state_ ? state_->Next() : nullptr;
    return match ? PassAccess::Wrap(match) : nullptr;
  });
}

}  // namespace ge::fusion
