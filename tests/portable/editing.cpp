// Inspecting and changing a graph through Graph, GNode and CompliantNodeBuilder.
#include <utility>

#include "check.h"
#include "es_Bias.h"
#include "es_graph_editor.h"

using namespace ge;
using namespace ge::es;
using Compliant = CompliantNodeBuilder;

TEST(ConsumersFollowEveryEdit) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  GNode &input = *x.GetProducer();
  const auto sum = x + x;
  CHECK(input.GetOutDataNodesAndPortIndexs(0).size() == 2);
  const auto product = sum * x;
  CHECK_OK(product.AddControlEdge({sum}));
  CHECK(input.GetOutDataNodesAndPortIndexs(0).size() == 3);
  CHECK(NameOf(*sum.GetProducer()->GetOutControlNodes().at(0)) == "Mul_1");

  const auto graph = b.BuildAndReset({product});
  CHECK_REFUSED("input 0 of node 'Mul_1' is already connected",
                graph->AddDataEdge(input, 0, *product.GetProducer(), 0));
  CHECK_OK(graph->RemoveNode(*sum.GetProducer()));
  CHECK(graph->FindNodeByName("Add_0") == nullptr);
  CHECK(product.GetProducer()->GetInControlNodes().empty());
  CHECK_REFUSED("'Add_0' is not in graph 'g'", graph->AddDataEdge(*sum.GetProducer(), 0, *product.GetProducer(), 0));
  CHECK_REFUSED("has no output 1", graph->AddDataEdge(input, 1, *product.GetProducer(), 0));
  CHECK_OK(graph->AddDataEdge(input, 0, *product.GetProducer(), 0));
  CHECK(input.GetOutDataNodesAndPortIndexs(0).size() == 2);

  Graph loaded;
  CHECK_OK(graph->SaveToFile("edited.air"));
  CHECK_OK(loaded.LoadFromFile("edited.air"));
  CHECK(NamesOf(loaded) == "input_0 Mul_1 NetOutput_g");
}

TEST(AnOptionalInputIsPresentWhileConnected) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  GNode &node = *Bias(x).GetProducer();
  Graph &graph = *b.GetCGraphBuilder()->GetGraph();
  int32_t slot = 0;
  CHECK_OK(node.GetInputIndexByName("bias", slot));
  CHECK(node.GetInputsSize() == 1);
  CHECK_OK(graph.AddDataEdge(*x.GetProducer(), 0, node, slot));
  CHECK(node.GetInputsSize() == 2);
  CHECK_OK(graph.RemoveEdge(*x.GetProducer(), 0, node, slot));
  CHECK(node.GetInputsSize() == 1);
}

TEST(AttributesAreReadOnlyAsWhatTheyAre) {
  EsGraphBuilder b("g");
  GNode &node = *b.CreateInput(0).GetProducer();
  CHECK_OK(node.SetAttr("wide", int64_t{1} << 40));
  CHECK_OK(node.SetAttr("text", "literal"));
  CHECK_OK(node.SetAttr("narrow", std::vector<int32_t>{-1, 2}));
  int32_t narrow = 5;
  float real;
  AscendString text;
  std::vector<uint32_t> naturals;
  std::vector<int64_t> integers;
  CHECK(node.GetAttr("wide", narrow) != GRAPH_SUCCESS && narrow == 5);
  CHECK(node.GetAttr("wide", real) != GRAPH_SUCCESS);
  CHECK(node.GetAttr("narrow", naturals) != GRAPH_SUCCESS);
  CHECK(node.GetAttr("narrow", integers) == GRAPH_SUCCESS && integers == std::vector<int64_t>{-1, 2});
  CHECK(node.GetAttr("text", text) == GRAPH_SUCCESS && text == "literal");
}

TEST(AStoredTensorKeepsItsValue) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  Tensor tensor(TensorDesc(Shape({1}), FORMAT_ND, DT_UINT8), {1});
  uint8_t *bytes = tensor.GetData();
  CHECK_OK(x.GetProducer()->SetAttr("t", tensor));
  bytes[0] = 2;
  AttrOf<Tensor>(x, "t").GetData()[0] = 3;
  CHECK(AttrOf<Tensor>(x, "t").GetData()[0] == 1);
}

TEST(UpdatingADescriptorTouchesOneSlot) {
  EsGraphBuilder b("g");
  auto x = b.CreateInput(0, "x", DT_INT8, FORMAT_NCHW, {1, 2, 3, 4});
  CHECK_OK(x.SetAttr("_mark", true));
  GNode &sum = *(x + x).GetProducer();
  TensorDesc desc;
  CHECK_OK(x.GetProducer()->GetOutputDesc(0, desc));
  desc.SetDataType(DT_BF16);
  CHECK_OK(sum.UpdateInputDesc(1, desc));
  AttrValue mark;
  CHECK_OK(sum.GetInputAttr("_mark", 1, mark));
  CHECK(sum.GetInputDesc(1, desc) == GRAPH_SUCCESS && desc.GetDataType() == DT_BF16 &&
        desc.GetShape().GetShapeSize() == 24);
  CHECK(sum.GetInputDesc(0, desc) == GRAPH_SUCCESS && desc.GetDataType() == DT_FLOAT);
  CHECK(x.GetProducer()->GetOutputDesc(0, desc) == GRAPH_SUCCESS && desc.GetDataType() == DT_INT8);
  CHECK_REFUSED("has no input 2", sum.UpdateInputDesc(2, desc));
}

TEST(HandWrittenNodesMixWithGeneratedOnes) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  EsCGraphBuilder &builder = *b.GetCGraphBuilder();
  Compliant draft(builder.GetGraph());
  draft.OpType("Fan")
      .Name(builder.GenerateNodeName("Fan").GetString())
      .IrDefInputsV2({{"x", Compliant::kEsIrInputRequired, ""}, {"mask", Compliant::kEsIrInputOptional, ""}})
      .IrDefOutputs({{"y", Compliant::kEsIrOutputDynamic, ""}})
      .IrDefAttrs({{"kept", Compliant::kEsAttrOptional, "Float", CreateFromIfNotEqual(1e-7f, 1e-12f)},
                   {"unset", Compliant::kEsAttrOptional, "Int", AttrValue()}})
      .InstanceDynamicOutputNum("y", 2)
      .InstanceOutputShape("y1", {3});
  GNode node = draft.Build();
  CHECK_OK(AddEdgeAndUpdatePeerDesc(*builder.GetGraph(), *x.GetProducer(), 0, node, 0));
  CHECK(node.HasAttr("kept") && !node.HasAttr("unset") && node.GetInputsSize() == 1);
  TensorDesc desc;
  CHECK(node.GetOutputDesc(1, desc) == GRAPH_SUCCESS && desc.GetOriginShape().GetDim(0) == 3);

  CHECK_REFUSED("already has a node named 'Fan_0'", draft.Build());
  CHECK_REFUSED("no dynamic port 'z'", draft.Name("other").InstanceDynamicInputNum("z", 1).Build());
  const auto &outputs = *builder.CreateDynamicTensorHolderFromNode(node, 0, 2);
  CHECK(NamesOf(*b.BuildAndReset({EsTensorHolder(outputs[0]) + outputs[1]})) == "input_0 Fan_0 Add_1 NetOutput_g");
}

TEST(DefinitionsCanBeSetOneByOne) {
  EsGraphBuilder b("g");
  const auto input = Compliant::IrInputDefV2().Name("x").InputType(Compliant::kEsIrInputDynamic).SymbolId(nullptr);
  const auto output = Compliant::IrOutputDefV2().Name("y").SymbolId("T");
  auto attr = Compliant::IrAttrDefV2().AttrName("mode").AttrType(Compliant::kEsAttrOptional).AttrDataType("Int");
  attr.DefaultValue(CreateFrom(int64_t{3}));
  CHECK(*input.GetSymbolId() == '\0' && output.GetOutputType() == Compliant::kEsIrOutputRequired);
  const GNode node = Compliant(b.GetCGraphBuilder()->GetGraph())
                         .OpType("Fan")
                         .Name("fan")
                         .IrDefInputsV2({input})
                         .IrDefOutputsV2(&output, 1)
                         .IrDefAttrsV2({attr, {"unset", Compliant::kEsAttrOptional, "Int", AttrValue()}})
                         .InstanceDynamicInputNum("x", 2)
                         .Build();
  int64_t mode = 0;
  CHECK(node.GetAttr("mode", mode) == GRAPH_SUCCESS && mode == 3 && !node.HasAttr("unset"));
  CHECK(node.GetInputsSize() == 2 && node.GetOutputsSize() == 1);
}

TEST(ListsConvertForTheCApi) {
  CHECK(DataTypesToEsCDataTypes({DT_INT8, DT_BOOL}) == std::vector<C_DataType>{C_DT_INT8, C_DT_BOOL});
  const std::vector<std::vector<int64_t>> rows{{}, {4, 5}};
  const auto [starts, sizes] = ListListTypeToPtrAndCounts(rows);
  CHECK(sizes == std::vector<int64_t>{0, 2} && starts[1][1] == 5);
  std::vector<std::unique_ptr<Graph>> graphs;
  const void *graph = graphs.emplace_back(std::make_unique<Graph>("g")).get();
  const std::vector<EsCGraph *> handles = GeGraphsToEsCGraphs(std::move(graphs));
  CHECK(handles.size() == 1 && handles[0] == graph);
  EsgenDestroyGraph(handles[0]);
}

TEST(TensorsFollowAMovedBuilder) {
  EsCGraphBuilder first("g"), third("replaced");
  EsCTensorHolder *x = first.AppendGraphInput();
  EsCGraphBuilder second(std::move(first));
  CHECK(&x->GetOwnerBuilder() == &second);
  CHECK_REFUSED("the builder is null", EsCreateScalarFloat(&first, 1));
  third = std::move(second);
  CHECK_OK(EsSetGraphOutput(x, 0));
  CHECK(NamesOf(*third.BuildGraphAndReset()) == "input_0 NetOutput_g");
}

TEST(OutputsCanBeSetOnAnyGraph) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0), y = b.CreateInput(1);
  const auto first_output = [](const Graph &graph) {
    return NameOf(*graph.FindNodeByName("NetOutput_g")->GetInDataNodesAndPortIndexs(0).first);
  };
  CHECK_OK(EsGraphBuilder::SetOutput(x, 0));
  CHECK_OK(b.GetCGraphBuilder()->GetGraph()->SetOutputs({{*y.GetProducer(), 0}}));
  const auto graph = b.BuildAndReset();
  CHECK(first_output(*graph) == "input_1");

  CHECK_OK(graph->AddControlEdge(*y.GetProducer(), *graph->FindNodeByName("NetOutput_g")));
  CHECK_REFUSED("has no output 1", graph->SetOutputs({{*x.GetProducer(), 1}}));
  CHECK_REFUSED("an operator that has no outputs", graph->SetOutputs({{*x.GetProducer(), -1}}));
  CHECK_OK(graph->SetOutputs({{*x.GetProducer(), 0}, {*y.GetProducer(), 0}}));
  CHECK(first_output(*graph) == "input_0" && graph->FindNodeByName("NetOutput_g")->GetInControlNodes().size() == 1);

  Graph loaded;
  CHECK_OK(graph->SaveToFile("outputs.air"));
  CHECK_OK(loaded.LoadFromFile("outputs.air"));
  CHECK_REFUSED("is not in graph", loaded.SetOutputs({{*y.GetProducer(), 0}}));
  CHECK_OK(loaded.SetOutputs({{*loaded.FindNodeByName("input_1"), 0}}));
  CHECK(first_output(loaded) == "input_1" && NamesOf(loaded) == "input_0 input_1 NetOutput_g");
}

TEST(BytesThatWereShownStayReadable) {
  Tensor tensor = *CreateTensor("ab", nullptr, 0, DT_UINT8);
  const uint8_t *shown = std::as_const(tensor).GetData();
  CHECK(tensor.GetData()[0] == 'a' && shown[0] == 'a');

  CHECK_OK(tensor.SetData(shown, 1));
  shown = std::as_const(tensor).GetData();
  CHECK(tensor.GetData() == shown);
}

TEST(AConstantMadeFromATensorFillsItsShape) {
  EsGraphBuilder b("g");
  const Tensor one_byte(TensorDesc(Shape({2}), FORMAT_ND, DT_UINT8), {1});
  CHECK_REFUSED("needs 2 bytes, but 1", b.CreateConst(std::make_unique<Tensor>(one_byte)));
}

TEST(AnEditorCallsOperatorsOnACopy) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0, "x");
  const auto original = b.BuildAndReset({Bias(x) * x});
  Graph graph;
  CHECK_OK(graph.CopyFrom(*original));
  EsGraphEditor editor(graph);
  const GNode bias = *graph.FindNodeByName("Bias_0"), product = *graph.FindNodeByName("Mul_1");
  const auto input = editor.InputOf(bias, 0);
  CHECK(editor.InputOf(bias, 1).IsAbsent());
  CHECK_REFUSED("would make a cycle", editor.ReplaceAllUses(input, editor.OutputOf(product)));
  CHECK_REFUSED("is not in graph", editor.ReplaceAllUses(input, x));
  CHECK_OK(editor.ReplaceNode(bias, editor.Splice(*original, {input + input})));
  CHECK_OK(editor.InsertAfter(input, Bias(input, 1.0f)));
  CHECK_OK(editor.SetOutputs({editor.InputOf(product, 0)}));
  CHECK_OK(editor.RemoveDeadNodes());
  CHECK(NamesOf(graph) == "x Add_4 Bias_0_1 Mul_1_2 Const_5 Bias_6 NetOutput_g");
  CHECK(NamesOf(*original) == "x Bias_0 Mul_1 NetOutput_g");
  CHECK_REFUSED("the graph is empty", EsGraphEditor(Graph()).RemoveDeadNodes());
}

TEST(ADeclaredAttributeKeepsItsType) {
  EsGraphBuilder b("g");
  CHECK_REFUSED("'index' has type Int, not String", b.CreateInput(0).SetAttrForNode("index", "first"));
}
