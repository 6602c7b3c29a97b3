// Inputs, constants, names and finishing a graph.
#include <cstring>
#include <thread>

#include "check.h"

using namespace ge;
using namespace ge::es;

TEST(NodeNamesAreUnique) {
  EsGraphBuilder b("g");
  auto x = b.CreateInput(0, "Add_1");
  CHECK_REFUSED("already has a node named 'Add_1'", b.CreateInput(1, "Add_1"));
  CHECK(NameOf(x + x) == "Add_0");
  CHECK(NameOf(x + x) == "Add_2");
  CHECK_REFUSED("already has a node named 'Add_0'", b.CreateVariable(0, "Add_0"));
  CHECK_REFUSED("already has a node named 'NetOutput_g'", b.CreateInput(1, "NetOutput_g"));
  CHECK_REFUSED("already has a node named 'Add_2'", (x / x).SetName("Add_2"));
  x.SetName("first");
  CHECK(NameOf(b.CreateInput(1, "Add_1")) == "Add_1");
  CHECK(NamesOf(b) == "first Add_0 Add_2 Div_3 Add_1");
}

TEST(InputsAreChecked) {
  EsGraphBuilder b("g");
  b.CreateInput(0);
  CHECK_REFUSED("already has input 0", b.CreateInput(0, "again"));
  CHECK_REFUSED("index -1 is negative", b.CreateInput(-1));
  CHECK_REFUSED("'Relu' is no input type", b.CreateInput(1, "x", "Relu"));
  CHECK_REFUSED("shape [2, -2] is invalid", b.CreateInput(1, "x", DT_FLOAT, FORMAT_ND, {2, -2}));
  CHECK_REFUSED("77 is no format", b.CreateInput(1, "x", DT_FLOAT, static_cast<Format>(77), {}));
  CHECK(NamesOf(b) == "input_0");
}

TEST(AFailedSetterEmptiesItsHolder) {
  EsGraphBuilder b("g");
  CHECK_REFUSED("shape [-3] is invalid", b.CreateInput(0).SetShape({-3}));
}

TEST(AFailedBuildCanBeMended) {
  EsGraphBuilder b("g"), other("other");
  const auto y = b.CreateInput(1);
  CHECK_REFUSED("has input 1 but no input 0", b.BuildAndReset({y}));
  const auto x = b.CreateInput(0);
  CHECK_REFUSED("output 1 of graph 'g' is missing", b.BuildAndReset({x, EsTensorHolder()}));
  CHECK_REFUSED("belongs to another builder", b.BuildAndReset({other.CreateInput(0)}));
  CHECK(EsGraphBuilder::SetOutput(x, 1) == 0);
  CHECK_REFUSED("has output 1 but no output 0", b.BuildAndReset());
  CHECK_REFUSED("output 1 of graph 'g' is already set", b.BuildAndReset({x, y}));
  CHECK(b.BuildAndReset({y})->FindNodeByName("NetOutput_g")->GetInputsSize() == 2);
}

TEST(ControlEdgesCannotFormACycle) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  const auto first = x + x, second = first * x;
  CHECK_REFUSED("cannot wait for itself", first.AddControlEdge({x, first}));
  CHECK(first.GetProducer()->GetInControlNodes().empty());
  CHECK_REFUSED("would make a cycle", first.AddControlEdge({second}));
  CHECK(b.BuildAndReset({second}) != nullptr);
}

TEST(ConstantsMustFillTheirShape) {
  EsGraphBuilder b("g");
  CHECK_REFUSED("needs 16 bytes, but 12 were given", b.CreateConst(std::vector<float>{1, 2, 3}, {2, 2}));
  CHECK_REFUSED("needs 4 bytes, but 8 were given", b.CreateConst(std::vector<float>{1, 2}, {2}, DT_FLOAT16));
  CHECK_REFUSED("needs a known shape", b.CreateConst(std::vector<float>{1}, {-1}));
  CHECK_REFUSED("is too large", b.CreateConst(std::vector<float>{1}, {INT64_MAX, 4}));
  CHECK(AttrOf<Tensor>(b.CreateConst(std::vector<uint8_t>{0x21, 0x03}, {3}, DT_INT4), "value").GetSize() == 2);
  CHECK(b.CreateBoolTensor({true, false}, {2})->GetData()[0] == 1);
}

TEST(TensorsComeFromFiles) {
  const int32_t values[] = {7, 8, 9};
  std::FILE *file = std::fopen("values.bin", "wb");
  std::fwrite(values, 1, sizeof values, file);
  std::fclose(file);
  CHECK(std::memcmp(CreateTensorFromFile<int32_t>("values.bin", {3}, DT_INT32)->GetData(), values, sizeof values) == 0);
  CHECK_REFUSED("values.bin: has 12 bytes", CreateTensorFromFile<int32_t>("values.bin", {1 << 30}, DT_INT32));
  CHECK_REFUSED("missing.bin: No such file", CreateTensorFromFile<int32_t>("missing.bin", {1}, DT_INT32));
}

TEST(NodesOutliveTheirBuilderAndGraph) {
  GNode node;
  {
    EsGraphBuilder b("g");
    const auto x = b.CreateInput(0);
    node = *b.BuildAndReset({x + x})->FindNodeByName("Add_0");
  }
  CHECK(NameOf(*node.GetInDataNodesAndPortIndexs(1).first) == "input_0");
}

TEST(BuildersWorkInParallelThreads) {
  std::vector<size_t> sizes(4);
  std::vector<std::thread> threads;
  for (size_t &size : sizes) {
    threads.emplace_back([&size] {
      for (int round = 0; round < 2500; ++round) {
        EsGraphBuilder b("g");
        size += b.BuildAndReset({b.CreateInput(0) * b.CreateScalar(2.0f)})->GetDirectNode().size();
      }
    });
  }
  for (std::thread &thread : threads) thread.join();
  CHECK(sizes == std::vector<size_t>(4, 2500 * 4));
}
