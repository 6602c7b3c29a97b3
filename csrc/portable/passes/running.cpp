// The Run of pattern and decompose passes.
#include "ge/fusion/pass/decompose_pass.h"
#include "ge/fusion/pass/pattern_fusion_pass.h"
#include "passes/access.h"
#include "rewrite/driver.h"
#include "rewrite/journal.h"

namespace ge::fusion {
namespace {

using esgen::Access;
using esgen::PassAccess;
using esgen::rewrite::MatchPtr;

std::shared_ptr<esgen::Graph> Unwrap(const GraphUniqPtr &graph) {
  return graph && graph->IsValid() ? Access::Of(*graph).shared_from_this() : nullptr;
}

// `run` tells whether it changed the graph. What a pass's own code throws is its caller's to catch.
template <typename Run>
Status StatusOfRun(CustomPassContext &context, Run run) {
  try {
    return run(std::string(context.GetPassName().GetString())) ? SUCCESS : GRAPH_NOT_CHANGED;
  } catch (const esgen::Error &error) {
    const std::string own = context.GetErrorMessage().GetString();
    context.SetErrorMessage(esgen::ToAscend(esgen::Concatenate({error.what(), own.empty() ? "" : ": ", own})));
    if (esgen::rewrite::Journal::Current() == nullptr) std::fprintf(stderr, "esgen: error: %s\n", error.what());
    return FAILED;
  }
}

template <typename Meets, typename Replace>
Status RunPatterns(const GraphPtr &graph, CustomPassContext &context, const std::vector<PatternUniqPtr> &patterns,
                   const PatternMatcherConfig *config, Meets meets, Replace replace) {
  std::unique_ptr<MatchResult> result;  // Both hooks see the same one.
  const esgen::rewrite::Hooks<const MatchPtr> hooks{
      [&](const MatchPtr &match) { return meets(result = PassAccess::Wrap(match)); },
      [&](const MatchPtr &) { return Unwrap(replace(result)); }};
  return StatusOfRun(context, [&](const std::string &name) {
    bool changed = false;
    for (const PatternUniqPtr &pattern : patterns) {
      changed |= RunPattern(PassAccess::Of(graph), name, PassAccess::Of(pattern.get()), PassAccess::Of(config), hooks);
    }
    return changed;
  });
}

template <typename Meets, typename Replace>
Status RunOnTypes(const GraphPtr &graph, CustomPassContext &context, const std::vector<AscendString> &op_types,
                  Meets meets, Replace replace) {
  std::vector<std::string> types;
  for (const AscendString &type : op_types) types.emplace_back(type.GetString());
  const esgen::rewrite::Hooks<esgen::Node> hooks{
      [&](esgen::Node &node) { return meets(Access::Wrap(node)); },
      [&](esgen::Node &node) { return Unwrap(replace(Access::Wrap(node))); }};
  return StatusOfRun(context,
                     [&](const std::string &name) { return RunDecompose(PassAccess::Of(graph), name, types, hooks); });
}

}  // namespace

Status PatternFusionPass::Run(GraphPtr &graph, CustomPassContext &context) {
  return RunPatterns(
      graph, context, Patterns(), config_.get(), [&](const auto &match) { return this->MeetRequirements(match); },
      [&](const auto &match) { return this->Replacement(match); });
}

Status PatternFusionPassV2::Run(GraphPtr &graph, CustomPassContext &context) {
  return RunPatterns(
      graph, context, Patterns(), config_.get(),
      [&](const auto &match) { return this->MeetRequirements(match, context); },
      [&](const auto &match) { return this->Replacement(match, context); });
}

Status DecomposePass::Run(GraphPtr &graph, CustomPassContext &context) {
  return RunOnTypes(
      graph, context, op_types_, [&](const GNode &node) { return MeetRequirements(node); },
      [&](const GNode &node) { return Replacement(node); });
}

Status DecomposePassV2::Run(GraphPtr &graph, CustomPassContext &context) {
  return RunOnTypes(
      graph, context, op_types_, [&](const GNode &node) { return MeetRequirements(node, context); },
      [&](const GNode &node) { return Replacement(node, context); });
}

}  // namespace ge::fusion
