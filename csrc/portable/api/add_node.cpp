// EsgenAddNode on the portable backend.
#include <algorithm>

#include "api/access.h"
#include "esgen_check.h"

namespace esgen {
namespace {

bool OwnsArguments(const EsgenOp &op) {
  return op.subgraph_count > 0 || std::any_of(op.attrs, op.attrs + op.attr_count,
                                              [](const EsgenAttr &attr) { return attr.type == ESGEN_TENSOR; });
}

// Adds a node whose arguments include public graphs or tensors, and frees those whether or not it succeeds.
Node &AddConsuming(const Call &call, Builder *builder, const EsgenValue *given) {
  const Call::Owned owned = call.OwnedArguments();
  std::vector<std::unique_ptr<ge::Graph>> graphs;
  std::vector<std::unique_ptr<ge::Tensor>> tensors;
  for (void *graph : owned.graphs) graphs.emplace_back(static_cast<ge::Graph *>(graph));
  for (void *tensor : owned.tensors) tensors.emplace_back(static_cast<ge::Tensor *>(tensor));

  std::vector<EsgenValue> args(given, given + call.ArgCount());
  std::vector<std::vector<Graph *>> subgraphs(call.op.subgraph_count);
  for (int i = 0; i < call.op.subgraph_count; ++i) {
    const EsgenPort &port = call.SubgraphPort(i);
    const Elements wrapped = call.Subgraphs(i);
    if (port.kind == ESGEN_DYNAMIC) check::List(call, "subgraph", port.name, call.SubgraphArg(i).data, wrapped.size());
    for (int64_t k = 0; k < wrapped.size(); ++k) {
      const auto *graph = static_cast<ge::Graph *>(wrapped[k]);
      subgraphs[i].push_back(graph != nullptr && graph->IsValid() ? &Access::Of(*graph) : nullptr);
    }
    EsgenValue &arg = args[&call.SubgraphArg(i) - given];
    arg.data = port.kind == ESGEN_DYNAMIC ? static_cast<void *>(subgraphs[i].data()) : subgraphs[i][0];
  }
  std::vector<Tensor> values(call.op.attr_count);
  for (int i = 0; i < call.op.attr_count; ++i) {
    EsgenValue &arg = args[&call.AttrArg(i) - given];
    if (call.op.attrs[i].type != ESGEN_TENSOR || arg.data == nullptr) continue;
    values[i] = Access::Of(*static_cast<const ge::Tensor *>(arg.data));
    arg.data = &values[i];
  }
  return Builder::AddNode(call.op, builder, args.data());
}

void FillResults(Node &node, EsgenResult *results) {
  if (node.schema->outputs.empty()) results->tensor = Access::Wrap(node.OutputAt(kControl));
  Output *output = node.outputs.begin();
  for (const Port &port : node.schema->outputs) {
    EsgenResult &result = *results++;
    if (port.kind != ESGEN_DYNAMIC) {
      result.tensor = Access::Wrap(*output++);
      continue;
    }
    auto holders = std::make_shared<std::vector<EsCTensorHolder *>>(port.slot_count);
    for (EsCTensorHolder *&holder : *holders) holder = Access::Wrap(*output++);
    result.tensors = holders->data();
    result.count = static_cast<int64_t>(port.slot_count);
    static_cast<ApiBuilder *>(node.graph->builder)->resources.push_back(std::move(holders));
  }
}

}  // namespace
}  // namespace esgen

void EsgenAddNode(const EsgenOp *op, EsCGraphBuilder *builder, const EsgenValue *args, EsgenResult *results) {
  std::fill_n(results, std::max<int>(op->output_count, 1), EsgenResult{});
  esgen::Attempt([&] {
    esgen::Builder *given = builder != nullptr ? &esgen::Access::Of(builder) : nullptr;
    esgen::FillResults(esgen::OwnsArguments(*op) ? esgen::AddConsuming({*op, args}, given, args)
                                                 : esgen::Builder::AddNode(*op, given, args),
                       results);
  });
}
