// Passes of each kind, for `esgen passes`, and the cases that need no command.
#include <stdexcept>

#include "../portable/check.h"
#include "activation.h"
#include "es_Abs.h"
#include "es_MatMul.h"
#include "es_Neg.h"
#include "es_Relu.h"
#include "ge/fusion/graph_rewriter.h"
#include "ge/fusion/infer_shape_util.h"
#include "ge/fusion/pass/decompose_pass.h"
#include "ge/fusion/pattern_matcher.h"
#include "ge/ge_utils.h"
#include "platform/platform_info.h"

using namespace ge;
using namespace ge::fusion;

namespace {

template <typename Body>
GraphUniqPtr GraphOf(Body body) {
  es::EsGraphBuilder builder("g");
  return builder.BuildAndReset({body(builder.CreateInput(0))});
}

es::EsTensorHolder NegAbs(es::EsTensorHolder x) { return es::Neg(es::Abs(x)); }
es::EsTensorHolder Relu(es::EsTensorHolder x) { return es::Relu(x); }

std::vector<int64_t> ShapeOfResult(const Graph &graph) {
  TensorDesc desc;
  CHECK_OK(graph.GetDirectNode().back().GetInputDesc(0, desc));
  return desc.GetShape().GetDims();
}

// Wrong, and only for one family of SoCs.
class AbsToRelu : public DecomposePassV2 {
 public:
  using DecomposePassV2::DecomposePassV2;

 protected:
  bool MeetRequirements(const GNode &, CustomPassContext &) override {
    fe::PlatformInfo platform;
    fe::OptionalInfo target;
    return fe::PlatformInfoManager::Instance().GetPlatformInfoWithOutSocVersion(platform, target) == 0 &&
           platform.str_info.short_soc_version == "Ascend910B";
  }
  GraphUniqPtr Replacement(const GNode &, CustomPassContext &) override { return GraphOf(Relu); }
};
REG_DECOMPOSE_PASS(AbsToRelu, {"Abs"}).Stage(CustomPassStage::kCompatibleInherited);

Status AddNodeAndThrow(GraphPtr &graph, CustomPassContext &context) {
  std::puts("what a pass prints is no part of the JSON");
  AscendString unused;
  if (context.GetOptionValue("abort", unused) == GRAPH_SUCCESS) std::abort();
  if (context.GetOptionValue("throw", unused) != GRAPH_SUCCESS) return SUCCESS;
  graph->AddNodeByOp(op::Relu("loose"));
  throw std::runtime_error("as asked");
}
REGISTER_CUSTOM_PASS("Thrower").CustomPassFn(AddNodeAndThrow);
REGISTER_CUSTOM_PASS("Idle").CustomPassFn([](GraphPtr &, CustomPassContext &) { return SUCCESS; });

}  // namespace

TEST(a_matcher_and_a_rewriter_work_without_a_pass) {
  const GraphPtr graph = GraphOf([](auto x) { return NegAbs(NegAbs(x)); });
  CHECK_OK(GeUtils::InferShape(*graph, {Shape({2, 5})}));
  CHECK(ShapeOfResult(*graph) == std::vector<int64_t>{2, 5});
  PatternMatcher matcher(std::make_unique<Pattern>(std::move(*GraphOf(NegAbs))), graph);
  while (const auto match = matcher.MatchNext()) {
    GNode matched;
    CHECK_OK(match->GetMatchedNode(match->GetPatternGraph().GetDirectNode()[2], matched));
    CHECK(NameOf(matched) == NameOf(match->GetMatchedNodes()[1]));
    const GraphUniqPtr replacement = GraphOf(Relu);
    CHECK_OK(InferShapeUtil::InferShape(*replacement, *match));
    CHECK(ShapeOfResult(*replacement) == std::vector<int64_t>{2, 5});
    CHECK_OK(SubgraphRewriter::Replace(*match->ToSubgraphBoundary(), *replacement));
  }
  CHECK(NamesOf(*graph) == "input_0 Relu_0_Neg_1_Abs_0_0 Relu_0_Neg_3_Abs_2_1 NetOutput_g");
}

TEST(a_wrong_boundary_is_refused) {
  const GraphPtr graph = GraphOf(NegAbs);
  const std::vector<GNode> nodes = graph->GetDirectNode();
  SubgraphInput input;
  CHECK_OK(input.AddInput({nodes[1], 0}));
  CHECK_REFUSED("must read one tensor", input.AddInput({nodes[2], 0}));
  CHECK_REFUSED("has no output", SubgraphRewriter::Replace(SubgraphBoundary({input}, {}), *GraphOf(Relu)));
  const SubgraphBoundary twice({input, input}, {SubgraphOutput({nodes[2], 0})});
  CHECK_REFUSED("has 1 input, but", SubgraphRewriter::Replace(twice, *GraphOf(Relu)));
  CHECK_REFUSED("has 1 inputs, but 0", GeUtils::InferShape(*graph, {}));
}

TEST(a_pass_says_when_it_changed_nothing) {
  GraphPtr graph = GraphOf(NegAbs);
  CustomPassContext context;
  CHECK(AbsToRelu({"Abs"}).Run(graph, context) == GRAPH_NOT_CHANGED);
  fe::OptionalInfo target;
  target.soc_version = "Ascend910B3";
  fe::PlatformInfoManager::Instance().SetOptionalCompilationInfo(target);
  CHECK_OK(AbsToRelu({"Abs"}).Run(graph, context));
}

TEST(a_class_of_reg_op_becomes_a_node) {
  auto leaky = op::LeakyRelu("leaky").set_attr_negative_slope(0.25F);
  CHECK_OK(leaky.update_output_desc_y(TensorDesc(Shape({7}))));
  const GNode node = GraphOf(Relu)->AddNodeByOp(leaky);
  float slope = 0;
  TensorDesc desc;
  CHECK_OK(node.GetAttr("negative_slope", slope));
  CHECK_OK(node.GetOutputDesc(0, desc));
  CHECK(NameOf(node) == "leaky" && slope == 0.25F && desc.GetShape().GetDim(0) == 7);
}

TEST(a_program_with_passes_builds_what_cann_would) {
  es::EsGraphBuilder builder("sloppy");
  const auto wide = builder.CreateInput(0, "wide", DT_FLOAT, FORMAT_ND, {2, 3});
  const auto product = es::MatMul(wide, wide);
  TensorDesc desc;
  CHECK(product.GetProducer()->GetInputDesc(2, desc) == GRAPH_FAILED);
  const GraphUniqPtr graph = builder.BuildAndReset({product});
  CHECK(NameOf(graph->AddNodeByOp(op::Relu())) == "Relu");
  CHECK(NameOf(graph->AddNodeByOp(op::Relu("wide"))) != "wide");
  CHECK_OK(product.GetProducer()->SetAttr("_ir_attr_names", std::vector<AscendString>{"transpose_x1"}));
  CHECK_OK(graph->SaveToFile("sloppy.air"));
  CHECK_REFUSED("MatMul", GeUtils::InferShape(*graph, {Shape({2, 3})}));
}
