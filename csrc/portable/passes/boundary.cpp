// Boundaries, and what a pass that draws its own does with them.
#include "ge/fusion/graph_fuse_inspector_utils.h"
#include "ge/fusion/graph_rewriter.h"
#include "passes/access.h"
#include "rewrite/replace.h"

namespace ge::fusion {
namespace {

using esgen::Access;
using esgen::PassAccess;

template <typename End>
Status AddEnd(std::map<int64_t, End> &ends, int64_t index, End end) {
  return esgen::StatusOf([&] {
    if (!ends.emplace(index, std::move(end)).second) esgen::Fail({"index ", index, " of the boundary is taken"});
  });
}

template <typename End>
Status GetEnd(const std::map<int64_t, End> &ends, int64_t index, End &end) {
  const auto found = ends.find(index);
  if (found == ends.end()) return FAILED;
  end = found->second;
  return SUCCESS;
}

template <typename End>
Status AppendEnds(const std::map<int64_t, End> &ends, std::vector<End> &list) {
  for (const auto &entry : ends) list.push_back(entry.second);
  return SUCCESS;
}

Status ReplaceAs(const SubgraphBoundary &boundary, const Graph &replacement, const std::string *pass_name) {
  return esgen::StatusOf([&] {
    const auto region = esgen::rewrite::Enclose(PassAccess::InputsOf(boundary), PassAccess::OutputsOf(boundary));
    ReplaceChecked(region, Access::Of(replacement), pass_name);
  });
}

}  // namespace

Status SubgraphInput::AddInput(const NodeIo &node_input) {
  const auto source_of = [](const NodeIo &slot) {
    return &esgen::rewrite::SourceOf(Access::Of(slot.node), slot.index);
  };
  return esgen::StatusOf([&] {
    const esgen::Output *source = source_of(node_input);
    if (!slots_.empty() && source != source_of(slots_[0]))
      esgen::Fail({"the slots of one input of a boundary must read one tensor"});
    slots_.push_back(node_input);
  });
}

Status SubgraphOutput::SetOutput(const NodeIo &node_output) {
  return esgen::StatusOf([&] {
    if (is_set_) esgen::Fail({"the output of the boundary is already set"});
    esgen::rewrite::DataOutput(Access::Of(node_output.node), node_output.index);
    *this = SubgraphOutput(node_output);
  });
}

Status SubgraphOutput::GetOutput(NodeIo &node_output) const {
  node_output = slot_;
  return SUCCESS;
}

SubgraphBoundary::SubgraphBoundary(std::vector<SubgraphInput> inputs, std::vector<SubgraphOutput> outputs) {
  for (SubgraphInput &input : inputs) inputs_.emplace(inputs_.size(), std::move(input));
  for (SubgraphOutput &output : outputs) outputs_.emplace(outputs_.size(), std::move(output));
}

Status SubgraphBoundary::AddInput(int64_t index, SubgraphInput input) {
  return AddEnd(inputs_, index, std::move(input));
}

Status SubgraphBoundary::AddOutput(int64_t index, SubgraphOutput output) {
  return AddEnd(outputs_, index, std::move(output));
}

Status SubgraphBoundary::GetInput(int64_t index, SubgraphInput &input) const { return GetEnd(inputs_, index, input); }

Status SubgraphBoundary::GetOutput(int64_t index, SubgraphOutput &output) const {
  return GetEnd(outputs_, index, output);
}

Status SubgraphBoundary::GetAllInputs(std::vector<SubgraphInput> &inputs) const { return AppendEnds(inputs_, inputs); }

Status SubgraphBoundary::GetAllOutputs(std::vector<SubgraphOutput> &outputs) const {
  return AppendEnds(outputs_, outputs);
}

Status SubgraphRewriter::Replace(const SubgraphBoundary &boundary, const Graph &replacement) {
  return ReplaceAs(boundary, replacement, nullptr);
}

Status SubgraphRewriter::Replace(const SubgraphBoundary &boundary, const Graph &replacement,
                                 CustomPassContext &context) {
  const std::string pass_name = context.GetPassName().GetString();
  return ReplaceAs(boundary, replacement, &pass_name);
}

bool GraphFuseInspectorUtils::CanFuse(const std::vector<GNode> &nodes, AscendString &reason) {
  std::string obstacle;
  try {
    obstacle = esgen::rewrite::FusionObstacle(PassAccess::Of(nodes));
  } catch (const esgen::Error &error) {
    obstacle = error.what();
  }
  if (!obstacle.empty()) reason = esgen::ToAscend(obstacle);
  return obstacle.empty();
}

Status GraphFuseInspectorUtils::ReportFuse(const std::vector<GNode> &old_nodes, const std::vector<GNode> &new_nodes,
                                           CustomPassContext &context) {
  return esgen::StatusOf([&] {
    esgen::rewrite::ReportFusion(PassAccess::Of(old_nodes), PassAccess::Of(new_nodes),
                                 context.GetPassName().GetString());
  });
}

}  // namespace ge::fusion
