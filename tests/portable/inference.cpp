// Types and shapes, from C and C++.
#include "check.h"
#include "es_all_ops.h"

using namespace ge;
using namespace ge::es;
using Sizes = std::vector<int64_t>;

TEST(EveryCallIsInferred) {
  EsGraphBuilder builder("g");
  EsTensorHolder x = builder.CreateInput(0), row = builder.CreateInput(1, "row", DT_FLOAT16, FORMAT_ND, {3});
  const EsTensorHolder y = ConcatD({Add(x, row), x + row}, 0);
  CHECK(y.GetShape() == Sizes{-2} && x.GetDataType() == DT_UNDEFINED && x.GetFormat() == FORMAT_RESERVED);
  x.SetDataType(DT_FLOAT16).SetShape({2, 1});
  CHECK(y.GetShape() == (Sizes{4, 3}) && y.GetDataType() == DT_FLOAT16 && y.GetFormat() == FORMAT_ND);
  int64_t sizes[] = {0, 0};
  CHECK(EsgenGetShape(y.GetCTensorHolder(), sizes, 1) == 2 && sizes[0] == 4 && sizes[1] == 0);
}

TEST(AWrongCallFailsUnlessChecksAreOff) {
  EsGraphBuilder builder("g");
  const EsTensorHolder x = builder.CreateInput(0, "x", DT_FLOAT, FORMAT_ND, {2});
  CHECK_REFUSED("cannot be broadcast", Add(x, std::vector<float>{1, 2, 3}));
  EsgenSetCheck(builder.GetCGraphBuilder(), false);
  const EsTensorHolder y = Add(x, std::vector<float>{1, 2, 3});
  CHECK(y.GetShape() == Sizes{-2} && builder.BuildAndReset({y})->GetDirectNode().size() == 4);
}

TEST(ANumberMustFitAFloat) {
  EsGraphBuilder builder("g");
  const EsTensorHolder x = builder.CreateInput(0);
  CHECK_REFUSED("does not fit a 32-bit float", Add(x, 1e300));
  CHECK(Add(x, 1e30).GetCTensorHolder() != nullptr);
}
