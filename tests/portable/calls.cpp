// What operator calls store, and what they refuse.
#include "check.h"
#include "es_all_ops.h"

using namespace ge;
using namespace ge::es;

TEST(OnlyAnExactDefaultIsLeftOut) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  for (const char *name : {"epsilon", "shift", "mode", "type", "rows", "words"})
    CHECK(!Norm(x).GetProducer()->HasAttr(name));
  CHECK(AttrOf<float>(Norm(x, 5e-7f), "epsilon") == 5e-7f);
  CHECK(AttrOf<float>(Norm(x, 0.0f), "epsilon") == 0.0f);
  CHECK(Norm(x, 1e-7f, -0.0f).GetProducer()->HasAttr("shift"));

  using Rows = std::vector<std::vector<int64_t>>;
  const auto changed = Norm(x, 1e-7f, 0, "upper", DT_INT8, Rows{{}, {0}}, {"b"});
  CHECK(AttrOf<AscendString>(changed, "mode") == "upper");
  CHECK(AttrOf<DataType>(changed, "type") == DT_INT8);
  CHECK(AttrOf<Rows>(changed, "rows") == Rows{{}, {0}});
  CHECK(AttrOf<std::vector<AscendString>>(changed, "words") == std::vector<AscendString>{"b"});
}

TEST(EqualCallsKeepAttributesOfTheirOwn) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  const auto first = ConcatD({x, x}, 1), second = ConcatD({x, x}, 1);
  CHECK_OK(first.GetProducer()->SetAttr("concat_dim", int64_t{5}));
  CHECK(AttrOf<int64_t>(second, "concat_dim") == 1);
  CHECK(AttrOf<int64_t>(ConcatD({x, x}, 1), "concat_dim") == 1);
  CHECK(AttrOf<int64_t>(ConcatD({x, x, x}, 1), "N") == 3);
  for (int64_t axis = 0; axis < 1000; ++axis) CHECK(AttrOf<int64_t>(ConcatD({x}, axis), "concat_dim") == axis);
}

TEST(CountingAttributesFollowTheirPort) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  CHECK(AttrOf<int64_t>(ConcatD({x, x}, 0), "N") == 2);
  CHECK(!ConcatD({x}, 0).GetProducer()->HasAttr("N"));
  CHECK_REFUSED("ConcatD: attribute 'N' is 3, but the call has 2 inputs", ConcatD({x, x}, 0, 3));
  CHECK_REFUSED("SplitD: attribute 'num_split' is 3, but the call has 2 outputs", SplitD(x, 2, 0, 3));
}

TEST(NumbersBecomeConstantsFromLeftToRight) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  const auto type_of = [](const EsTensorHolder &sum) {
    Tensor value;
    CHECK_OK(sum.GetProducer()->GetInputConstData(1, value));
    return value.GetDataType();
  };
  CHECK(type_of(Add(x, 1)) == DT_INT64);
  CHECK(type_of(Add(x, 0)) == DT_INT64);
  CHECK(type_of(Add(x, 1.0)) == DT_FLOAT);
  CHECK(type_of(Add(x, std::vector<float>{})) == DT_FLOAT);
  CHECK(NamesOf(b) == "input_0 Const_0 Add_1 Const_2 Add_3 Const_4 Add_5 Const_6 Add_7");
}

TEST(ARefusedCallLeavesTheGraphAsItWas) {
  EsGraphBuilder b("g"), other("other");
  const auto x = b.CreateInput(0);
  CHECK_REFUSED("Add: input 'x2' belongs to another builder", Add(x, other.CreateInput(0)));
  CHECK_REFUSED("Add: input 'x2' belongs to another builder", x + other.CreateInput(1));
  CHECK_REFUSED("Add: input 'x1' is required", Add(nullptr, x));
  CHECK_REFUSED("Maybe: input 'x' belongs to another builder", Maybe(x, &other));
  CHECK_REFUSED("Maybe: parameter 'owner_builder' is required", Maybe());
  CHECK_REFUSED("ConcatD: input 'x' lacks a tensor at position 1", ConcatD({x, EsTensorHolder()}, 0));
  CHECK_REFUSED("SplitD: output 'y' has size -1", SplitD(x, -1, 0, -1));
  CHECK_REFUSED("SplitD: output 'y' has size 1000000000", SplitD(x, 1000000000, 0, 1000000000));
  CHECK_REFUSED("Norm: attribute 'mode' is null", Norm(x, 0, 0, nullptr));
  CHECK_REFUSED("Norm: attribute 'type' holds 99", Norm(x, 0, 0, "", static_cast<DataType>(99)));
  CHECK_REFUSED("Norm: attribute 'words' is null at position 0", Norm(x, 0, 0, "", DT_FLOAT, {}, {nullptr}));
  CHECK_REFUSED("If: subgraph 'then_branch' is required", If(1, {x}, 1, nullptr, nullptr));
  CHECK(NameOf(x * x) == "Mul_0");
  CHECK(NamesOf(b) == "input_0 Mul_0");
}

TEST(ABuiltGraphTakesNoMoreCalls) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  const auto graph = b.BuildAndReset({x});
  CHECK_REFUSED("Add: input 'x1' belongs to a graph that is already built", Add(x, 1));
  CHECK_REFUSED("Const: parameter 'owner_builder' has already built", Const(b));
  CHECK_REFUSED("already built", b.CreateInput(1));
  CHECK_REFUSED("already built", b.BuildAndReset());
  CHECK(NamesOf(*graph) == "input_0 NetOutput_g");
}

TEST(AnOperatorWithoutOutputsGivesAControlHandle) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  const auto sink = Sink(x);
  CHECK(sink.GetProducerOutIndex() == -1);
  const auto y = x - x;
  CHECK_OK(y.AddControlEdge({sink, sink}));
  CHECK(y.GetProducer()->GetInControlNodes().size() == 1);
  CHECK_REFUSED("Add: input 'x1' comes from an operator that has no outputs", Add(sink, x));
  CHECK_REFUSED("output 0 of graph 'g' comes from an operator that has no outputs", b.BuildAndReset({sink}));
}

TEST(CCanPassOneTensorForTwoAttributes) {
  EsGraphBuilder b("g");
  const int32_t value = 7;
  EsCTensor *tensor = EsCreateEsCTensor(&value, nullptr, 0, C_DT_INT32, C_FORMAT_ND);
  const EsTensorHolder pair = EsPair(b.GetCGraphBuilder(), tensor, tensor);
  CHECK(AttrOf<Tensor>(pair, "first").GetData()[0] == 7 && AttrOf<Tensor>(pair, "second").GetData()[0] == 7);
}

TEST(TheDefaultTensorServesEveryCall) {
  EsGraphBuilder b("g");
  CHECK(AttrOf<Tensor>(Const(b), "value").GetSize() == 0);
  CHECK(AttrOf<Tensor>(Const(b), "value").GetSize() == 0);
}

namespace {

// Returns its first input `outputs` times.
std::unique_ptr<Graph> Branch(const std::string &name, size_t inputs = 1, size_t outputs = 1) {
  EsGraphBuilder b(name.c_str());
  return b.BuildAndReset(std::vector<EsTensorHolder>(outputs, b.CreateInputs(inputs)[0]));
}

std::unique_ptr<Graph> Around(const std::string &name, std::unique_ptr<Graph> inner) {
  EsGraphBuilder b(name.c_str());
  const auto x = b.CreateInput(0);
  std::vector<std::unique_ptr<Graph>> branches;
  branches.push_back(std::move(inner));
  const auto results = Case(x, {x}, 1, std::move(branches));
  return results.empty() ? nullptr : b.BuildAndReset(results);
}

}  // namespace

TEST(SubgraphsMustFitTheirOperator) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  CHECK_REFUSED("If: subgraph 'else_branch' has 2 outputs, but the operator has 1",
                If(x, {x}, 1, Branch("a"), Branch("b", 1, 2)));
  CHECK_REFUSED("If: subgraph 'then_branch' reads input 1", If(x, {x}, 1, Branch("a", 2), Branch("b")));
  CHECK_REFUSED("must be a built graph", If(x, {x}, 1, std::make_unique<Graph>("a"), Branch("b")));
  CHECK(StatelessWhile({x, x}, 2, Branch("c", 2, 1), Branch("d", 2, 2)).size() == 2);
  CHECK(For(x, x, x, {x}, 1, Branch("with_counter", 2)).size() == 1);
}

TEST(GraphNamesAreUniqueAtAnyDepth) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  CHECK_REFUSED("'else_branch' brings a second graph named 'a'", If(x, {x}, 1, Branch("a"), Branch("a")));
  CHECK_REFUSED("second graph named 'g'", If(x, {x}, 1, Branch("g"), Branch("b")));
  const auto first = If(x, {x}, 1, Around("a", Branch("deep")), Branch("b"));
  CHECK_REFUSED("second graph named 'deep'", If(x, {x}, 1, Branch("c"), Around("d", Branch("deep"))));

  const auto graph = b.BuildAndReset(first);
  CHECK(graph->GetAllSubgraphs().size() == 3);
  GraphPtr outer, inner;
  CHECK_OK(graph->FindNodeByName("If_0")->GetSubgraph(0, outer));
  CHECK_OK(outer->FindNodeByName("Case_0")->GetSubgraph(0, inner));
  CHECK(NamesOf(*inner) == "input_0 NetOutput_deep");
  CHECK(graph->GetAllNodes().size() == 10);

  CHECK_REFUSED("in use by node 'Case_0'", graph->RemoveSubgraph("deep"));
  CHECK_OK(graph->RemoveNode(*graph->FindNodeByName("If_0")));
  CHECK(graph->GetAllSubgraphs().empty());
  CHECK(outer->GetSubGraph("deep") != nullptr);
}

TEST(ASubgraphServesOneNode) {
  const GraphPtr inner = Around("dropped", Around("inner", Branch("deep")))->GetSubGraph("inner");
  CHECK_REFUSED("Case: subgraph 'branches' cannot be attached: graph 'inner' is already a subgraph",
                Around("again", std::make_unique<Graph>(*inner)));
}

TEST(SubgraphsAreSetAllOrNone) {
  const auto graph = Branch("root");
  GNode owner = *graph->FindNodeByName("input_0");
  const Graph first = *Branch("first");
  CHECK_REFUSED("already a graph named 'first'", owner.SetSubgraphs("branches", {first, *Branch("first")}));
  CHECK(graph->GetAllSubgraphs().empty());
  CHECK_OK(owner.SetSubgraphs("branches", {first}));
}

TEST(ASubgraphThatOutlivesItsRootStaysWhole) {
  const GraphPtr inner = Around("root", Around("middle", Around("inner", Branch("deep"))))->GetSubGraph("inner");
  Graph loaded;
  CHECK_OK(inner->SaveToFile("inner.air"));
  CHECK_OK(loaded.LoadFromFile("inner.air"));
  CHECK(loaded.GetAllSubgraphs().size() == 1 && loaded.GetSubGraph("deep") != nullptr);
}

TEST(ASubgraphThatNoNodeOwnsKeepsItsOwn) {
  const auto graph = Branch("root");
  CHECK_OK(graph->AddSubGraph(*Around("spare", Branch("deep"))));
  CHECK_REFUSED("in use by node 'Case_0'", graph->RemoveSubgraph("deep"));
  GNode owner = *graph->GetSubGraph("spare")->FindNodeByName("Case_0");
  CHECK_REFUSED("is not in graph 'root'", graph->RemoveNode(owner));
  CHECK_OK(graph->RemoveNode(owner, true));
  CHECK(graph->GetAllSubgraphs().size() == 1);
}

TEST(ABranchCannotTakeTheNameOfTheRootAboveItsBuilder) {
  const auto root = Branch("root");
  EsGraphBuilder b("open");
  const auto x = b.CreateInput(0);
  CHECK_OK(root->AddSubGraph(*b.GetCGraphBuilder()->GetGraph()));
  std::vector<std::unique_ptr<Graph>> branches;
  branches.push_back(Branch("root"));
  CHECK_REFUSED("'root'", Case(x, {x}, 1, std::move(branches)));
  CHECK(NamesOf(b) == "input_0");
}

TEST(NestingStopsAtItsLimit) {
  auto graph = Branch("0");
  for (int depth = 1; depth <= 1000; ++depth) graph = Around(std::to_string(depth), std::move(graph));
  CHECK(graph->GetAllSubgraphs().size() == 1000);
  CHECK_REFUSED("more than 1000 deep", Around("top", std::move(graph)));
}
