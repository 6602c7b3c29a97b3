#include "passes/access.h"

namespace esgen {

using ge::fusion::MatchResult;
using ge::fusion::NodeIo;

Graph &PassAccess::Of(const ge::GraphPtr &graph) {
  if (!graph) Fail({"the graph is null"});
  return Access::Of(*graph);
}

std::vector<Node *> PassAccess::Of(const std::vector<ge::GNode> &nodes) {
  std::vector<Node *> unwrapped;
  for (const ge::GNode &node : nodes) unwrapped.push_back(&Access::Of(node));
  return unwrapped;
}

std::shared_ptr<const rewrite::Pattern> PassAccess::Of(const ge::fusion::Pattern *pattern) {
  if (pattern == nullptr) Fail({"a pattern is null"});
  Graph &graph = Access::Of(pattern->GetGraph());
  std::vector<NodeIo> slots;
  pattern->GetCapturedTensors(slots);
  std::vector<Output *> captures;
  for (const NodeIo &slot : slots) {
    graph.CheckOwn(Access::Of(slot.node));
    captures.push_back(&rewrite::DataOutput(Access::Of(slot.node), slot.index));
  }
  return std::make_shared<rewrite::Pattern>(graph.shared_from_this(), std::move(captures));
}

rewrite::MatchOptions PassAccess::Of(const ge::fusion::PatternMatcherConfig *config) {
  if (config == nullptr) return {};
  return {config->IsEnableIrAttrMatch(), config->IsEnableConstValueMatch()};
}

const rewrite::Match &PassAccess::Of(const MatchResult &result) {
  if (!result.match_) Fail({"the match result is empty"});
  return *result.match_;
}

std::vector<Output *> PassAccess::InputsOf(const ge::fusion::SubgraphBoundary &boundary) {
  std::vector<ge::fusion::SubgraphInput> inputs;
  boundary.GetAllInputs(inputs);
  std::vector<Output *> sources;
  for (const auto &input : inputs) {
    const std::vector<NodeIo> slots = input.GetAllInputs();
    if (slots.empty()) Fail({"input ", sources.size(), " of the boundary names no node"});
    sources.push_back(&rewrite::SourceOf(Access::Of(slots[0].node), slots[0].index));
  }
  return sources;
}

std::vector<Output *> PassAccess::OutputsOf(const ge::fusion::SubgraphBoundary &boundary) {
  std::vector<ge::fusion::SubgraphOutput> outputs;
  boundary.GetAllOutputs(outputs);
  std::vector<Output *> tensors;
  for (const auto &output : outputs) {
    NodeIo slot{};
    output.GetOutput(slot);
    tensors.push_back(&rewrite::DataOutput(Access::Of(slot.node), slot.index));
  }
  return tensors;
}

std::unique_ptr<MatchResult> PassAccess::Wrap(rewrite::MatchPtr match) {
  std::unique_ptr<MatchResult> result(new MatchResult);
  result->pattern_graph_ = Access::Wrap(match->pattern->graph);
  result->match_ = std::move(match);
  return result;
}

}  // namespace esgen
