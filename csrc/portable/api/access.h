// Between the public classes, which carry CANN's names, and the portable graph behind them.
#pragma once

#include <unordered_map>

#include "api/holders.h"
#include "core/builder.h"
#include "es_graph_builder.h"
#include "esgen_error.h"

namespace esgen {

// What an EsCGraphBuilder adds to a Builder.
struct ApiBuilder {
  ApiBuilder(EsCGraphBuilder &owner, std::shared_ptr<Builder> builder);

  // Whether a call has failed, in this thread or on this builder, since it was made or its failure was cleared.
  bool HasFailure() const;
  void ClearFailure();
  void CheckNoFailure(const char *suspicion) const;

  std::unique_ptr<ge::Graph> Build(const std::vector<Output *> &outputs);

  EsCGraphBuilder *owner;
  const std::shared_ptr<Builder> builder;
  Holders holders{*this};
  bool failed = false;
  bool lacks_control_edge = false;  // Its source was the null of a failed call.
  uint64_t cleared_at = 0;
  std::unique_ptr<ge::Graph> open_graph;
  std::unordered_map<const Node *, ge::GNode> producers;
  std::vector<std::shared_ptr<void>> resources;
};

// The functions that take a public object throw if it is null or empty.
struct Access {
  static ApiBuilder &StateOf(const EsCGraphBuilder *builder);
  static ApiBuilder &StateOf(const EsCTensorHolder *holder);
  static Builder &Of(const EsCGraphBuilder *builder) { return *StateOf(builder).builder; }
  static Graph &Of(const ge::Graph &graph);
  static Node &Of(const ge::GNode &node);
  static const Value &Of(const ge::AttrValue &value);
  static Tensor Of(const ge::Tensor &tensor);
  static DescPtr Of(const ge::TensorDesc &desc);
  static Output &Of(const EsCTensorHolder *holder);
  static std::vector<Output *> Of(const std::vector<ge::es::EsTensorHolder> &tensors);
  static bool IsSet(const ge::AttrValue &value) { return value.attr_ != nullptr; }

  static ge::Graph Wrap(std::shared_ptr<Graph> graph);
  static ge::GNode Wrap(Node &node);
  static ge::AttrValue Wrap(Value value);
  static ge::Tensor Wrap(Tensor tensor);
  static ge::TensorDesc Wrap(DescPtr desc);
  static EsCTensorHolder *Wrap(EsCGraphBuilder *builder, Output &output) {
    return StateOf(builder).holders.Add(output);
  }
  // The caller owns the result.
  static EsCGraphBuilder *Wrap(std::shared_ptr<Builder> builder) { return new EsCGraphBuilder(std::move(builder)); }
  // What a holder names as its builder once that is gone. Every call on it fails.
  static EsCGraphBuilder &DestroyedBuilder();
};

template <typename Action>
ge::Status StatusOf(Action &&action) {
  return Attempt(action) ? ge::SUCCESS : ge::FAILED;
}

// An empty result could be taken for an argument that was left out, so the thread remembers that it gave one.
void NoteFailure();
template <typename Result>
Result Failed() {
  NoteFailure();
  return {};
}

// A null names no builder, so the thread remembers that it was given as this output of a graph.
void NoteNullOutput(int64_t index);

// What `make` returns, or an empty value if it throws.
template <typename Make>
auto ResultOf(Make &&make) {
  decltype(make()) result{};
  if (!Attempt([&] { result = make(); })) NoteFailure();
  return result;
}

// A holder for the output that `add` makes with the builder.
template <typename Add>
EsCTensorHolder *HolderOf(EsCGraphBuilder *builder, Add &&add) {
  ApiBuilder *state = nullptr;
  EsCTensorHolder *holder = ResultOf([&] {
    state = &Access::StateOf(builder);
    return state->holders.Add(add(*state->builder));
  });
  if (holder == nullptr && state != nullptr) state->failed = true;
  return holder;
}

inline std::string_view View(const ge::AscendString &text) { return {text.GetString(), text.GetLength()}; }
inline ge::AscendString ToAscend(std::string_view text) { return {text.data(), text.size()}; }

// These throw where C passes null for `what`.
std::string_view Required(const char *text, const char *what);
Dims ToDims(const int64_t *dims, int64_t count);

// Fails quietly, so that callers can probe for an attribute.
ge::graphStatus ReadAttr(const Attrs &attrs, const ge::AscendString &name, ge::AttrValue &value);

}  // namespace esgen
