// Between the public classes, which carry CANN's names, and the portable graph behind them.
#pragma once

#include <unordered_map>

#include "core/builder.h"
#include "es_c_graph_builder.h"
#include "esgen_error.h"

namespace esgen {

struct ApiBuilder : Builder {
  ApiBuilder(EsCGraphBuilder &owner, std::string name);

  EsCGraphBuilder *owner;
  std::unique_ptr<ge::Graph> open_graph;
  std::unordered_map<const Node *, ge::GNode> producers;
  std::vector<std::shared_ptr<void>> resources;
};

// The functions that take a public object throw if it is null or empty.
struct Access {
  static ApiBuilder &Of(EsCGraphBuilder *builder);
  static Graph &Of(const ge::Graph &graph);
  static Node &Of(const ge::GNode &node);
  static const Value &Of(const ge::AttrValue &value);
  static Tensor Of(const ge::Tensor &tensor);
  static DescPtr Of(const ge::TensorDesc &desc);
  static Output &Of(EsCTensorHolder *holder);
  static bool IsSet(const ge::AttrValue &value) { return value.attr_ != nullptr; }

  static ge::Graph Wrap(std::shared_ptr<Graph> graph);
  static ge::GNode Wrap(Node &node);
  static ge::AttrValue Wrap(Value value);
  static ge::Tensor Wrap(Tensor tensor);
  static ge::TensorDesc Wrap(DescPtr desc);
  // A holder has no state of its own: it is the node's output slot under another name.
  static EsCTensorHolder *Wrap(Output &output) { return reinterpret_cast<EsCTensorHolder *>(&output); }
};

template <typename Action>
ge::Status StatusOf(Action &&action) {
  return Attempt(action) ? ge::SUCCESS : ge::FAILED;
}

// What `make` returns, or an empty value if it throws.
template <typename Make>
auto ResultOf(Make &&make) {
  decltype(make()) result{};
  Attempt([&] { result = make(); });
  return result;
}

inline std::string_view View(const ge::AscendString &text) { return {text.GetString(), text.GetLength()}; }
inline ge::AscendString ToAscend(std::string_view text) { return {text.data(), text.size()}; }

// These throw where C passes null for `what`.
std::string_view Required(const char *text, const char *what);
Dims ToDims(const int64_t *dims, int64_t count);

// Fails quietly, so that callers can probe for an attribute.
ge::graphStatus ReadAttr(const Attrs &attrs, const ge::AscendString &name, ge::AttrValue &value);

}  // namespace esgen
