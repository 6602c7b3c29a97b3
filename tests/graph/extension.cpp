// A user's extension, for test_extension.py.
#include <esgen/pybind11.h>

#include "es_Own.h"

using namespace ge;
using namespace ge::es;
using Holder = const EsTensorHolder &;

PYBIND11_MODULE(extension, module) {
  esgen::ImportEsgen();
  module.def("own", [](Holder x, Holder bias) { return Own(x, bias); });
  module.def("reversed", [](std::vector<EsTensorHolder> list) { return decltype(list)(list.rbegin(), list.rend()); });
  module.def("input", [](EsGraphBuilder &builder, int index, DataType type) {
    return builder.CreateInput(index, nullptr, type, FORMAT_ND, {2});
  });
  module.def("new_builder", [] { return EsGraphBuilder("from_cpp"); });
  module.def("build", [](EsGraphBuilder *builder, Holder y) { return builder->BuildAndReset({y}); });
  module.def("find", [](const Graph &graph, const char *name) { return graph.FindNodeByName(name); });
  module.def("constant", [](EsGraphBuilder &builder, std::unique_ptr<Tensor> value) {
    return builder.CreateConst(std::move(value));
  });
  module.def("value", [](const GNode &node) {
    Tensor value;
    node.GetAttr("value", value);
    return value;
  });
  module.def("set_text", [](const GNode &node, const char *name) { node.SetAttr(name, "text"); });
  module.def("connect", [](Graph graph, GNode source, GNode target) { return graph.AddControlEdge(source, target); });
  module.def("copy_from", [](Graph &graph, const Graph &other) { return graph.CopyFrom(other); });
  module.def("load", [](Graph &graph, const char *path) { return graph.LoadFromFile(path); });
  module.def("around", [](Holder x, pybind11::function inner) { return Own(inner(Own(x)).cast<EsTensorHolder>()); });
  module.def("recover", [](EsGraphBuilder &builder) {
    builder.CreateInput(-1);
    EsgenClearFailure(builder.GetCGraphBuilder());
    return builder.CreateScalar(1.0f);
  });
  module.def("fail_and_throw", [](Holder x, Holder) {
    x + EsTensorHolder();
    throw std::out_of_range("thrown");
  });
  module.def("orphan", [] { return EsGraphBuilder("gone").CreateInput(0); });

  static EsTensorHolder stored;
  module.def("store", [](Holder x) { stored = x; });
  module.def("use_stored", [] { return Own(stored); });
}
