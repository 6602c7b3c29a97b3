// Fuses each MatMul and Add of a chain into one node, and prints how long the pass took as JSON.
// Usage: fusions COUNT
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "es_MatMul.h"
#include "es_graph_builder.h"
#include "ge/fusion/pass/pattern_fusion_pass.h"

using namespace ge;
using namespace ge::fusion;

class Fuse : public PatternFusionPass {
 protected:
  std::vector<PatternUniqPtr> Patterns() override {
    es::EsGraphBuilder builder("pattern");
    auto [a, b, bias] = builder.CreateInputs<3>();
    std::vector<PatternUniqPtr> patterns;
    patterns.push_back(std::make_unique<Pattern>(std::move(*builder.BuildAndReset({es::MatMul(a, b) + bias}))));
    return patterns;
  }

  GraphUniqPtr Replacement(const std::unique_ptr<MatchResult> &) override {
    es::EsGraphBuilder builder("replacement");
    auto [a, b, bias] = builder.CreateInputs<3>();
    return builder.BuildAndReset({es::MatMul(a, b, bias)});
  }
};

GraphPtr Chain(size_t count) {
  es::EsGraphBuilder builder("chain");
  auto y = builder.CreateInput(0, "x", DT_FLOAT, FORMAT_ND, {8, 8});
  const auto weight = builder.CreateInput(1, "weight", DT_FLOAT, FORMAT_ND, {8, 8});
  const auto bias = builder.CreateInput(2, "bias", DT_FLOAT, FORMAT_ND, {8});
  for (size_t i = 0; i < count; ++i) y = es::MatMul(y, weight) + bias;
  return builder.BuildAndReset({y});
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  const size_t count = std::strtoul(argv[1], nullptr, 10);
  GraphPtr graph = Chain(count);
  CustomPassContext context;
  const std::clock_t start = std::clock();
  const Status status = Fuse().Run(graph, context);
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  if (status != SUCCESS || graph->GetDirectNode().size() != count + 4) return 1;
  std::printf("{\"fuse\": %g}\n", seconds);
}
