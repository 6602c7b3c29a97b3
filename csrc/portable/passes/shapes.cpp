// InferShapeUtil and GeUtils.
#include "rewrite/shapes.h"

#include "ge/fusion/infer_shape_util.h"
#include "ge/ge_utils.h"
#include "infer/inference.h"
#include "passes/access.h"

namespace ge {

using esgen::Access;
using esgen::PassAccess;
using esgen::rewrite::InferFromTensors;

Status fusion::InferShapeUtil::InferShape(const Graph &replacement, const SubgraphBoundary &boundary) {
  return esgen::StatusOf([&] { InferFromTensors(Access::Of(replacement), PassAccess::InputsOf(boundary)); });
}

Status fusion::InferShapeUtil::InferShape(const Graph &replacement, const MatchResult &match) {
  return esgen::StatusOf([&] { InferFromTensors(Access::Of(replacement), PassAccess::Of(match).ToRegion().inputs); });
}

Status fusion::InferShapeUtil::InferShape(const Graph &replacement, const GNode &node) {
  return esgen::StatusOf([&] {
    esgen::Graph &graph = Access::Of(replacement);
    InferFromTensors(graph, esgen::rewrite::EncloseNode(Access::Of(node), graph).inputs);
  });
}

Status GeUtils::InferShape(const Graph &graph, const std::vector<Shape> &input_shapes) {
  std::vector<esgen::Dims> shapes;
  for (const Shape &shape : input_shapes) shapes.push_back(shape.GetDims());
  return esgen::StatusOf([&] { esgen::rewrite::InferFromShapes(Access::Of(graph), shapes); });
}

Status GeUtils::CheckNodeSupportOnAicore(const GNode &node, bool &is_supported, AscendString &reason) {
  return esgen::StatusOf([&] {
    const std::vector<esgen::infer::Problem> problems = esgen::infer::ProblemsOf(Access::Of(node));
    is_supported = problems.empty();
    reason = is_supported ? "" : esgen::ToAscend(problems[0].message);
  });
}

}  // namespace ge
