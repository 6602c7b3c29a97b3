#include "fuse_bias.h"

#include "es_BiasAdd.h"
#include "es_MatMul.h"
#include "es_graph_builder.h"

using namespace ge;
using namespace ge::fusion;

std::vector<PatternUniqPtr> FuseBias::Patterns() {
  es::EsGraphBuilder builder("matmul_then_bias");
  auto [a, b, bias] = builder.CreateInputs<3>();
  auto product = es::MatMul(a, b);
  auto graph = builder.BuildAndReset({es::BiasAdd(product, bias)});

  std::vector<PatternUniqPtr> patterns;
  patterns.push_back(std::make_unique<Pattern>(std::move(*graph)));
  patterns[0]->CaptureTensor({*product.GetProducer(), 0});
  return patterns;
}

GraphUniqPtr FuseBias::Replacement(const std::unique_ptr<MatchResult> &match) {
  NodeIo product;
  if (match->GetCapturedTensor(0, product) != SUCCESS) return nullptr;
  // The pattern matches whatever the attributes are. One that is left at its default is not stored.
  bool transpose_a = false, transpose_b = false;
  product.node.GetAttr("transpose_x1", transpose_a);
  product.node.GetAttr("transpose_x2", transpose_b);

  es::EsGraphBuilder builder("matmul_with_bias");
  auto [a, b, bias] = builder.CreateInputs<3>();
  return builder.BuildAndReset({es::MatMul(a, b, bias, transpose_a, transpose_b)});
}

REG_FUSION_PASS(FuseBias).Stage(CustomPassStage::kBeforeInferShape);
