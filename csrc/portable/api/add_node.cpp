// EsgenAddNode on the portable backend.
#include <algorithm>
#include <forward_list>

#include "api/access.h"
#include "esgen_check.h"

namespace esgen {
namespace {

// A call's arguments, with the public holders, graphs and tensors turned into what Builder takes.
class Arguments {
 public:
  // From here on it owns the call's graphs and tensors.
  Arguments(const Call &call, const EsgenValue *given) : values(few_), call_(call), given_(given) {
    const auto is_tensor = [](const EsgenAttr &attr) { return attr.type == ESGEN_TENSOR; };
    if (call.op.subgraph_count > 0 || std::any_of(call.op.attrs, call.op.attrs + call.op.attr_count, is_tensor)) {
      const Call::Owned owned = call.OwnedArguments();
      for (void *graph : owned.graphs) Keep().graphs.emplace_back(static_cast<ge::Graph *>(graph));
      for (void *tensor : owned.tensors) Keep().tensors.emplace_back(static_cast<ge::Tensor *>(tensor));
    }
    const size_t count = call.ArgCount();
    if (count > std::size(few_)) values = (Keep().values = std::vector<EsgenValue>(count)).data();
    std::copy_n(given, count, values);
  }

  // Where `state` is null, the first input sets it.
  void Convert(ApiBuilder *&state) {
    for (int i = 0; i < call_.op.input_count; ++i) {
      ConvertPort("input", call_.InputPort(i), call_.InputArg(i), [&](void *holder) -> void * {
        if (holder == nullptr || holder == ESGEN_ABSENT) return nullptr;
        const Holders::Held held = Holders::Find(holder);
        if (held.builder == nullptr)
          call_.Refuse("input", call_.InputPort(i).name, {"belongs to a builder that was destroyed"});
        if (state == nullptr) state = held.builder;
        return held.output;
      });
    }
    for (int i = 0; i < call_.op.subgraph_count; ++i) {
      ConvertPort("subgraph", call_.SubgraphPort(i), call_.SubgraphArg(i), [](void *object) -> void * {
        const auto *graph = static_cast<ge::Graph *>(object);
        return graph != nullptr && graph->IsValid() ? &Access::Of(*graph) : nullptr;
      });
    }
    for (int i = 0; kept_ && i < call_.op.attr_count; ++i) {
      const void *&data = values[&call_.AttrArg(i) - given_].data;
      if (call_.op.attrs[i].type == ESGEN_TENSOR && data != nullptr)
        data = &kept_->tensor_values.emplace_front(Access::Of(*static_cast<const ge::Tensor *>(data)));
    }
  }

  EsgenValue *values;

 private:
  // What few calls need.
  struct Kept {
    std::vector<EsgenValue> values;
    std::forward_list<std::vector<void *>> lists;
    std::forward_list<Tensor> tensor_values;
    std::vector<std::unique_ptr<ge::Graph>> graphs;
    std::vector<std::unique_ptr<ge::Tensor>> tensors;
  };

  Kept &Keep() { return *(kept_ ? kept_ : kept_ = std::make_unique<Kept>()); }

  template <typename ConvertOne>
  void ConvertPort(const char *what, const EsgenPort &port, const EsgenValue &arg, ConvertOne convert) {
    const Elements elements(port, arg);
    const void *&data = values[&arg - given_].data;
    if (port.kind != ESGEN_DYNAMIC) return void(data = convert(elements[0]));
    check::List(call_, what, port.name, arg.data, arg.number);
    std::vector<void *> &list = Keep().lists.emplace_front(elements.size());
    for (int64_t k = 0; k < elements.size(); ++k) list[k] = convert(elements[k]);
    data = list.data();
  }

  const Call &call_;
  const EsgenValue *given_;
  EsgenValue few_[24];
  std::unique_ptr<Kept> kept_;
};

void FillResults(ApiBuilder &state, Node &node, EsgenResult *results) {
  if (node.schema->outputs.empty()) results->tensor = state.holders.Add(node.OutputAt(kControl));
  Output *output = node.outputs.begin();
  for (const Port &port : node.schema->outputs) {
    EsgenResult &result = *results++;
    if (port.kind != ESGEN_DYNAMIC) {
      result.tensor = state.holders.Add(*output++);
      continue;
    }
    auto holders = std::make_shared<std::vector<EsCTensorHolder *>>(port.slot_count);
    for (EsCTensorHolder *&holder : *holders) holder = state.holders.Add(*output++);
    result.tensors = holders->data();
    result.count = static_cast<int64_t>(port.slot_count);
    state.resources.push_back(std::move(holders));
  }
}

}  // namespace
}  // namespace esgen

void EsgenAddNode(const EsgenOp *op, EsCGraphBuilder *builder, const EsgenValue *args, EsgenResult *results) {
  using namespace esgen;
  std::fill_n(results, std::max<int>(op->output_count, 1), EsgenResult{});
  ApiBuilder *state = nullptr;
  const bool added = Attempt([&] {
    const Call call(*op, args);
    Arguments arguments(call, args);
    if (builder != nullptr) state = &Access::StateOf(builder);
    arguments.Convert(state);
    if (state != nullptr && state->HasFailure() && !state->builder->built()) check::NothingLeftOut(call);
    Node &node = Builder::AddNode(*op, state != nullptr ? state->builder.get() : nullptr, arguments.values);
    FillResults(*state, node, results);
  });
  if (added) return;
  NoteFailure();
  if (state != nullptr) state->failed = true;
}
