// What operator calls store and refuse on CANN's builder. The operators are those of tests/portable/protos.h.
#include "../portable/check.h"
#include "compliant_node_builder.h"
#include "es_all_ops.h"

using namespace ge;
using namespace ge::es;

namespace {

std::unique_ptr<Graph> Branch(const char *name, size_t outputs = 1) {
  EsGraphBuilder builder(name);
  return builder.BuildAndReset(builder.CreateInputs(outputs));
}

}  // namespace

TEST(OnlyAnExactDefaultIsLeftOut) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  for (const char *name : {"epsilon", "shift", "mode", "type", "rows", "words"}) {
    CHECK(!Norm(x).GetProducer()->HasAttr(name));
  }
  CHECK(AttrOf<float>(Norm(x, 5e-7f), "epsilon") == 5e-7f);
  CHECK(AttrOf<float>(Norm(x, 0.0f), "epsilon") == 0.0f);
  CHECK(AttrOf<int64_t>(ConcatD({x, x}, 0), "N") == 2);
}

TEST(ARefusedCallLeavesTheGraphAsItWas) {
  EsGraphBuilder b("g"), other("other");
  const auto x = b.CreateInput(0);
  const auto done = Sink(x);
  const auto missing = b.GetCGraphBuilder()->GetTensorHolderFromNode(*done.GetProducer(), 3);
  CHECK_REFUSED("Add: input 'x2' belongs to another builder", Add(x, other.CreateInput(0)));
  CHECK_REFUSED("Add: input 'x2' belongs to another builder", x + other.CreateInput(1));
  CHECK_REFUSED("Add: input 'x1' is required", Add(nullptr, x));
  CHECK_REFUSED("Add: input 'x2' comes from an operator that has no outputs", Add(x, done));
  CHECK_REFUSED("Maybe: parameter 'owner_builder' is required", Maybe());
  CHECK_REFUSED("SplitD: output 'y' has size 1000000000", SplitD(x, 1000000000, 0, 1000000000));
  CHECK_REFUSED("SplitD: attribute 'num_split' is 3", SplitD(x, 2, 0, 3));
  CHECK_REFUSED("If: subgraph 'else_branch' has 2 outputs", If(x, {x}, 1, Branch("a"), Branch("b", 2)));
  CHECK_REFUSED("second graph named 'a'", If(x, {x}, 1, Branch("a"), Branch("a")));
  CHECK_REFUSED("second graph named 'g'", If(x, {x}, 1, Branch("a"), Branch("g")));
  CHECK_REFUSED("must be a built graph", If(x, {x}, 1, Branch("a"), std::make_unique<Graph>("empty")));
  EsgenClearFailure(b.GetCGraphBuilder());
  CHECK(NameOf(Bias(x)) == "Bias_1");
  CHECK_REFUSED("Add: input 'x2' names an output that is not in the graph", Add(x, EsTensorHolder(missing)));
  CHECK(NamesOf(b) == "input_0 Sink_0 Bias_1");
  CHECK(b.BuildAndReset({x}) != nullptr);
  CHECK_REFUSED("Bias: input 'x' belongs to a graph that is already built", Bias(x));
}

TEST(AFailedCallIsNotAnAbsentInput) {
  {
    EsGraphBuilder b("g");
    const auto x = b.CreateInput(0);
    CHECK_REFUSED("a call that failed earlier", Bias(x, Add(x, nullptr)));
    EsgenClearFailure(b.GetCGraphBuilder());
    CHECK(!Failed(Bias(x)));
    CHECK_REFUSED("a call that failed earlier", Bias(x, Maybe()));
  }
  EsGraphBuilder next("next");
  CHECK(!Failed(Bias(next.CreateInput(0))));
}

TEST(SubgraphsAndTensorsPassToTheBuilder) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  CHECK(NameOf(Const(b)) == "Const_0" && NameOf(Const(b)) == "Const_1");
  const auto loop = StatelessWhile({x, x}, 2, Branch("cond"), Branch("body", 2));
  CHECK(loop.size() == 2);
  CHECK_REFUSED("second graph named 'body'", If(x, {x}, 1, Branch("a"), Branch("body")));

  auto *twice = reinterpret_cast<EsCGraph *>(Branch("twice").release());
  auto *handle = x.GetCTensorHolder();
  CHECK_REFUSED("second graph named 'twice'", EsIf(handle, &handle, 1, 1, twice, twice).output);
  CHECK_REFUSED("'cond' is required", EsIf(nullptr, nullptr, 0, 0, nullptr, nullptr).output);
  CHECK(b.BuildAndReset(loop)->GetAllSubgraphs().size() == 2);
}

TEST(HandWrittenNodesShareTheGraph) {
  EsGraphBuilder b("g");
  EsCGraphBuilder &builder = *b.GetCGraphBuilder();
  const auto before = Bias(b.CreateInput(0));
  GNode node = CompliantNodeBuilder(builder.GetGraph())
                   .OpType("Mine")
                   .Name(builder.GenerateNodeName("Mine").GetString())
                   .IrDefInputs({{"x", CompliantNodeBuilder::kEsIrInputRequired, ""}})
                   .IrDefOutputs({{"y", CompliantNodeBuilder::kEsIrOutputRequired, ""}})
                   .Build();
  CHECK_OK(AddEdgeAndUpdatePeerDesc(*builder.GetGraph(), *before.GetProducer(), 0, node, 0));
  const auto after = Bias(EsTensorHolder(builder.GetTensorHolderFromNode(node, 0)));
  CHECK(NameOf(*after.GetProducer()->GetInDataNodesAndPortIndexs(0).first) == "Mine_1");
  CHECK(NamesOf(*b.BuildAndReset({after})) == "input_0 Bias_0 Mine_1 Bias_2 NetOutput_g");
}

TEST(CSavesOverAFile) {
  for (const char *name : {"first", "second"}) {
    auto *graph = reinterpret_cast<EsCGraph *>(Branch(name).release());
    CHECK_OK(EsgenSaveGraph(graph, "saved.air"));
    CHECK_REFUSED("cannot save saved.air/x.air", EsgenSaveGraph(graph, "saved.air/x.air"));
    EsgenDestroyGraph(graph);
  }
  Graph loaded;
  CHECK_OK(loaded.LoadFromFile("saved.air"));
  CHECK(NamesOf(loaded) == "input_0 NetOutput_second");
}

TEST(CSavesALoopWired) {
  EsGraphBuilder b("g"), cond("test");
  auto without_inputs = cond.BuildAndReset({cond.CreateScalar(int64_t{0})});
  const auto graph = b.BuildAndReset(StatelessWhile(b.CreateInputs(1), 1, std::move(without_inputs), Branch("step")));
  CHECK_OK(EsgenSaveGraph(reinterpret_cast<EsCGraph *>(graph.get()), "loop.air"));
  Graph loaded;
  CHECK_OK(loaded.LoadFromFile("loop.air"));
  CHECK(NamesOf(*loaded.GetSubGraph("step")) == "StatelessWhile_0_step/input_0 NetOutput_step");
  CHECK(loaded.GetSubGraph("step")->GetDirectNode()[0].HasAttr("_parent_node_index"));
  CHECK(loaded.GetSubGraph("test")->GetDirectNode().back().HasAttr("_parent_node_index"));
  CHECK(NamesOf(*graph->GetSubGraph("step")) == "input_0 NetOutput_step");
}
