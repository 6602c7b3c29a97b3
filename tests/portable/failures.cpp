// What a failed call leaves behind, and holders that outlive their builder.
#include <thread>

#include "check.h"
#include "es_Bias.h"
#include "es_SplitD.h"

using namespace ge;
using namespace ge::es;

namespace {

constexpr char kAfterFailure[] = "a call that failed earlier";

EsTensorHolder Orphan() { return EsGraphBuilder("gone").CreateInput(0); }

}  // namespace

TEST(AFailedCallIsNotAnAbsentInput) {
  EsGraphBuilder b("g");
  auto x = b.CreateInput(0);
  CHECK_REFUSED(kAfterFailure, Bias(x, b.CreateConst(std::vector<float>{1}, {2})));
  CHECK_REFUSED(kAfterFailure, EsBias(x.GetCTensorHolder(), nullptr));
  CHECK(!Failed(Bias(x)) && !Failed(Bias(x, nullptr)) && !Failed(Bias(x, EsTensorHolder())));
  EsgenClearFailure(b.GetCGraphBuilder());
  CHECK(!Failed(EsBias(x.GetCTensorHolder(), nullptr)));

  CHECK_REFUSED(kAfterFailure, Bias(x, EsTensorHolder(x).SetShape({-5})));
  EsgenClearFailure(b.GetCGraphBuilder());
  CHECK_REFUSED(kAfterFailure, Bias(x, EsTensorHolder(EsBias(nullptr, nullptr))));
}

TEST(AFailedCallIsNotAnEmptyList) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  const std::vector<EsTensorHolder> parts = SplitD(x, -1, 0, 2);
  CHECK_REFUSED("no outputs", b.BuildAndReset(parts));
  CHECK_REFUSED(kAfterFailure, x.AddControlEdge(parts));
}

TEST(AGraphIsNotBuiltWithoutAFailedOutputOrControlInput) {
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0), y = Bias(x);
  CHECK_REFUSED("null", y.AddControlEdge({b.CreateInput(0)}));
  CHECK_REFUSED(kAfterFailure, b.BuildAndReset({y}));
  EsgenClearFailure(b.GetCGraphBuilder());

  CHECK(EsSetGraphOutput(y.GetCTensorHolder(), 0) == SUCCESS);
  CHECK_REFUSED("null", EsSetGraphOutput(EsCreateGraphInput(b.GetCGraphBuilder(), 0), 1));
  CHECK_REFUSED(kAfterFailure, b.BuildAndReset());
  EsgenClearFailure(b.GetCGraphBuilder());
  CHECK(b.BuildAndReset() != nullptr);
}

TEST(AFailureFollowsItsBuilderAndNoOther) {
  EsGraphBuilder b("g"), other("other");
  EsCTensorHolder *x = b.CreateInput(0).GetCTensorHolder(), *y = other.CreateInput(0).GetCTensorHolder();
  std::thread([&] { b.CreateInput(0); }).join();
  CHECK(!Failed(EsBias(y, nullptr)));
  CHECK_REFUSED(kAfterFailure, EsBias(x, nullptr));
  EsGraphBuilder later("later");
  CHECK(!Failed(EsBias(later.CreateInput(0).GetCTensorHolder(), nullptr)));
}

TEST(AHolderThatOutlivesItsBuilderFailsCleanly) {
  EsTensorHolder orphan = Orphan();
  EsCTensorHolder *handle = orphan.GetCTensorHolder();
  for (int i = 0; i < 70000; ++i) {  // More than the uses that a holder can tell apart.
    EsGraphBuilder next("next");
    next.CreateInput(0);
    CHECK(handle->GetOutIndex() == -1);
  }
  EsGraphBuilder b("g");
  const auto x = b.CreateInput(0);
  CHECK_REFUSED("destroyed", Bias(orphan));
  CHECK_REFUSED("destroyed", Bias(x, orphan));
  CHECK_REFUSED("destroyed", Bias(orphan, 1.0f));
  CHECK_REFUSED("destroyed", x + orphan);
  CHECK_REFUSED("destroyed", x.AddControlEdge({orphan}));
  CHECK_REFUSED("destroyed", b.BuildAndReset({orphan}));
  CHECK_REFUSED("destroyed", EsSetGraphOutput(handle, 0));
  CHECK_REFUSED("destroyed", orphan.SetAttrForNode("a", true));
  CHECK_REFUSED("destroyed", handle->GetOwnerBuilder().AppendGraphInput());
  CHECK(Failed(*orphan.GetProducer()) && handle->GetOwnerBuilder().GetGraph() == nullptr);
  CHECK_REFUSED("destroyed", orphan.SetName("name"));
  CHECK(NamesOf(b) == "input_0");
}
