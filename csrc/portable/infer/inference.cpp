// Which nodes are inferred when, and how subgraphs learn what their owner passes.
#include "infer/inference.h"

#include <utility>

#include "esgen_check.h"
#include "infer/cache.h"
#include "infer/stated.h"

namespace esgen::infer {
namespace {

// Deeper subgraphs are inferred from their own declarations.
constexpr int kMaxRunNesting = 32;

// After a change to a node with more inputs, its consumers are forgotten without comparing its results.
constexpr size_t kMaxRevisedInputs = 256;

constexpr NodeResult kInProgress{nullptr, nullptr, false, 0};

thread_local int run_nesting = 0;

Node *OwnerOf(const InferenceCache &cache) { return cache.parent.expired() ? nullptr : cache.owner; }

template <typename Visit>
void ForEachSubgraph(Node &node, Visit visit) {
  for (const SubgraphRef &ref : node.extras().subgraphs) {
    if (const std::shared_ptr<Graph> subgraph = node.graph->FindSubgraph(ref.graph)) visit(*subgraph);
  }
}

void LinkSubgraphs(Node &owner) {
  ForEachSubgraph(owner, [&](Graph &subgraph) {
    InferenceCache &cache = InferenceCache::Of(subgraph);
    cache.owner = &owner;
    cache.parent = owner.graph->weak_from_this();
  });
}

void ForgetFrom(Node &start, const Graph *changed_subgraph) {
  for (std::vector<Node *> pending{&start}; !pending.empty();) {
    Node *node = pending.back();
    pending.pop_back();
    ForEachSubgraph(*node, [&](Graph &subgraph) {
      if (&subgraph != changed_subgraph && subgraph.inference) subgraph.inference->arguments_are_current = false;
    });
    node->result = nullptr;
    if (!std::exchange(node->feeds_inferred, false)) continue;
    for (const Output &output : node->outputs) {
      for (const Use use : node->graph->UsesOf(*node, output.index)) pending.push_back(use.node);
    }
  }
}

// Most edits leave the types and shapes as they were. Stopping there keeps a run of edits and calls linear.
void Revise(Graph &graph) {
  if (!graph.inference || graph.inference->changes.empty()) return;
  InferenceCache &cache = *graph.inference;
  cache.revising = true;
  for (const InferenceCache::Change &change : std::exchange(cache.changes, {})) {
    Node *node = graph.NodeAt(change.position);
    if (node == nullptr) continue;
    const NodeResult &now = Infer(*node);
    bool same = node->outputs.size() == change.output_count;
    for (size_t slot = 0; same && slot < change.output_count; ++slot)
      same = now.Output(slot) == change.former->Output(slot);
    if (!same) ForgetFrom(*node, nullptr);
  }
  cache.revising = false;
}

// Makes sure that a subgraph knows what its owner passes.
void UpdateArguments(Graph &graph) {
  if (!graph.is_subgraph()) return;
  InferenceCache &cache = InferenceCache::Of(graph);
  if (cache.running) return;
  if (cache.owner == nullptr && !std::exchange(cache.searched_for_owner, true)) {
    for (Node *node : graph.Root().AllNodes()) LinkSubgraphs(*node);
  }
  if (Node *owner = OwnerOf(cache)) {
    UpdateArguments(*owner->graph);
    Revise(*owner->graph);
    if (!cache.arguments_are_current) Infer(*owner);
  }
}

int64_t IndexInOwner(const Node &input) {
  const int64_t *index = input.attrs.Get<int64_t>("_parent_node_index");
  if (index == nullptr) index = input.attrs.Get<int64_t>("index");
  return index != nullptr ? *index : -1;
}

const TensorInfo *ArgumentFor(const Node &input, const std::vector<const TensorInfo *> &arguments) {
  if (arguments.empty()) return nullptr;
  const auto index = static_cast<size_t>(IndexInOwner(input));
  return index < arguments.size() ? arguments[index] : nullptr;
}

// `_parent_node_index` counts all the owner's inputs, also a condition or a For's bounds. The first stands for its
// counter.
std::vector<const TensorInfo *> AsNumberedByInputs(Graph &subgraph, std::vector<const TensorInfo *> arguments) {
  const Node &owner = *subgraph.inference->owner;
  const std::vector<Node *> inputs = subgraph.Inputs();
  const bool is_wired = !inputs.empty() && inputs[0]->attrs.Find("_parent_node_index") != nullptr;
  if (is_wired && !arguments.empty() && arguments.size() < owner.inputs.size())
    arguments.insert(arguments.begin() + owner.Is("For"), owner.inputs.size() - arguments.size(), nullptr);
  return arguments;
}

void SetArguments(Graph &subgraph, std::vector<const TensorInfo *> info) {
  InferenceCache &cache = InferenceCache::Of(subgraph);
  if (info == cache.arguments) return;
  for (Node *input : subgraph.Inputs()) {
    if (ArgumentFor(*input, info) != ArgumentFor(*input, cache.arguments)) ForgetFrom(*input, nullptr);
  }
  cache.arguments = std::move(info);
}

std::string Subject(const Node &node) {
  return Concatenate({"node '", node.name, "' (", node.type(), ") of graph '", node.graph->name, "'"});
}

std::string ErrorOf(Node &node) {
  RuleCall call(node, InferenceCache::Of(*node.graph).PlanOf(*node.schema));
  Apply(call, node);
  return call.Describe(call.error);
}

// Null if no node is wrong.
Node *InferAll(Graph &graph) {
  Node *wrong = nullptr;
  for (size_t position = 0; position < graph.NextPosition(); ++position) {
    Node *node = graph.NodeAt(position);
    if (node != nullptr && Infer(*node).is_wrong && wrong == nullptr) wrong = node;
  }
  return wrong;
}

// The runs of one node's subgraphs.
class Runs {
 public:
  explicit Runs(Node &owner) {
    LinkSubgraphs(owner);
    ForEachSubgraph(owner, [&](Graph &subgraph) { graphs_.push_back(&subgraph); });
    ran_.resize(graphs_.size());
    for (Graph *subgraph : graphs_) subgraph->inference->running = true;
    ++run_nesting;
  }
  Runs(const Runs &) = delete;

  ~Runs() {
    --run_nesting;
    for (size_t i = 0; i < graphs_.size(); ++i) {
      if (!ran_[i]) Attempt([&] { SetArguments(*graphs_[i], {}); });
      graphs_[i]->inference->running = false;
      graphs_[i]->inference->arguments_are_current = true;
    }
  }

  RuleValue Run(RuleCall &call, size_t index, RuleValue inputs) {
    if (index >= graphs_.size() || run_nesting > kMaxRunNesting) return kUnknown;
    Graph &subgraph = *graphs_[index];
    std::vector<const TensorInfo *> info;
    for (const RuleValue input : inputs)
      info.push_back(&subgraph.inference->Keep(input.kind == Kind::kTensor ? *input.info : kNothingKnown));
    SetArguments(subgraph, AsNumberedByInputs(subgraph, std::move(info)));
    ran_[index] = true;
    if (Node *wrong = InferAll(subgraph); wrong != nullptr && subgraph.checks)
      Refuse({"in ", Subject(*wrong), ": ", ErrorOf(*wrong)});
    const std::vector<Output *> results = subgraph.Results();
    const std::vector<size_t> order = ResultOrder(subgraph);
    return call.scratch.NewList(results.size(), [&](size_t i) {
      const Output *result = results[order[i]];
      return TensorValue(result != nullptr ? result->node->result->Output(result->index) : kNothingKnown);
    });
  }

 private:
  std::vector<Graph *> graphs_;
  std::vector<bool> ran_;
};

// As in GE, only the format comes from a constant's descriptor, unless a dump has left its value out.
TensorInfo InfoOfConstant(const Node &node, const TensorInfo &declared, RuleCall &call) {
  const Tensor *value = node.attrs.Get<Tensor>("value");
  if (value == nullptr || IsCompiled(node) || WasConverted(Deref(node.outputs[0].desc))) return declared;
  TensorInfo info = InfoOfTensor(*value, call.scratch);
  if (declared.has_layout()) info.format = declared.format;
  if (declared.sizes.known() && declared.shape() != info.shape() && value->bytes.size > 0) {
    info.sizes = info.elements = kUnknown;  // Releases differ in which they believe.
    call.warnings.emplace_back("its declared shape is not that of its value");
  }
  if (declared.has_dtype() && declared.dtype != info.dtype) {
    info.dtype = ge::DT_UNDEFINED, info.elements = kUnknown;
    call.warnings.emplace_back("its declared type is not that of its value");
  }
  return info;
}

// Compares the operands and what the rule made of them with those that the file's descriptors were stored for.
uint8_t Staleness(const RuleCall &call, Node &node) {
  if (!node.is_from_file) return 0;
  if (InferenceCache::Of(*node.graph).takes_fingerprints)
    node.mutable_extras().stored_for.push_back(FingerprintOf(call, node));
  if (node.extras().stored_for.empty()) return 0;
  const Fingerprint now = FingerprintOf(call, node);
  uint8_t stale = kStaleTypes | kStaleShapes;
  for (const Fingerprint &stored : node.extras().stored_for) {
    if (stored.types == now.types) stale &= stored.shapes == now.shapes ? 0 : kStaleShapes;
  }
  return stale;
}

// What was declared, or stored and is not stale, fills the gaps that the rule leaves. A declared layout wins.
TensorInfo WithDeclared(const TensorInfo &inferred, const Output &output, uint8_t stale, Scratch &scratch) {
  const TensorDesc &desc = *output.desc;
  TensorInfo declared = InfoOfOutput(*output.node, desc, scratch);
  const TensorDesc &of_type = BeforeInference(desc, &TensorDesc::dtype_from);
  const bool declares_shape = BeforeInference(desc, &TensorDesc::shape_from).shape_from == Source::kUser;
  // Who gives only a shape does not mean float32 by that.
  const bool is_default_type = declares_shape && of_type.dtype == ge::DT_FLOAT;
  if (of_type.dtype_from != Source::kUser && (is_default_type || (stale & kStaleTypes)))
    declared.dtype = ge::DT_UNDEFINED;
  if (!declares_shape && (stale & kStaleShapes)) declared.sizes = kUnknown;
  TensorInfo info = Completed(inferred, declared, scratch);
  if (declared.has_layout()) info.format = declared.format;
  return info;
}

void InferReady(Node &node, InferenceCache &cache) {
  const bool is_unique = node.has_subgraphs() || (node.is_from_file && node.graph->may_have_stale_descs);
  if (const NodeResult *result = is_unique || cache.revising ? nullptr : cache.Recall(node)) {
    node.result = result;
    return;
  }
  node.result = &kInProgress;
  RuleCall call(node, cache.PlanOf(*node.schema));
  const uint8_t stale = Apply(call, node);
  node.result = &cache.Keep(call, node, stale);
}

// The first producer from `slot` on that has no result, or null.
Node *NextUninferred(const Node &node, size_t &slot) {
  for (; slot < node.inputs.size(); ++slot) {
    if (node.inputs[slot].source == nullptr) continue;
    Node &producer = *node.inputs[slot].source->node;
    producer.feeds_inferred = true;
    if (producer.result == nullptr) return &producer;
  }
  return nullptr;
}

}  // namespace

uint8_t Apply(RuleCall &call, Node &node) {
  Scratch &scratch = call.scratch;
  if (!node.outputs.empty() && (IsInputType(node.type()) || node.IsVariable() || node.IsConstant())) {
    const TensorInfo *passed =
        IsInputType(node.type()) ? ArgumentFor(node, InferenceCache::Of(*node.graph).arguments) : nullptr;
    const TensorInfo declared = InfoOfOutput(node, Deref(node.outputs[0].desc), scratch);
    TensorInfo info = passed != nullptr ? *passed : node.IsConstant() ? InfoOfConstant(node, declared, call) : declared;
    if (declared.has_layout()) info.format = declared.format;
    if (node.Is("AippData")) info = {};  // Preprocessing changes the image.
    call.outputs[0] = &scratch.Copy(info);
    return passed != nullptr ? Staleness(call, node) : 0;  // Otherwise its descriptor is a declaration.
  }

  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (const TensorInfo *info = InfoAt(node.inputs[slot])) call.SetInput(slot, *info);
  }
  if (node.has_subgraphs()) {
    Runs runs(node);
    call.nesting = run_nesting;
    call.runner = [&](RuleCall &self, size_t index, RuleValue inputs) { return runs.Run(self, index, inputs); };
    call.Apply();
  } else {
    call.Apply();
  }
  const uint8_t stale = Staleness(call, node);
  for (const Output &output : node.outputs) {
    const TensorInfo *&info = call.outputs[output.index];
    if (output.desc) info = &scratch.Copy(WithDeclared(*info, output, stale, scratch));
  }
  return stale;
}

const NodeResult &Infer(Node &start) {
  Revise(*start.graph);
  if (start.result != nullptr) return *start.result;
  InferenceCache &cache = InferenceCache::Of(*start.graph);
  std::vector<std::pair<Node *, size_t>> path;  // Each node that waits for a producer, with that producer's slot.
  Node *node = &start;
  for (size_t slot = 0;;) {
    if (Node *producer = NextUninferred(*node, slot)) {
      node->result = &kInProgress;
      path.emplace_back(std::exchange(node, producer), std::exchange(slot, 0));
      continue;
    }
    InferReady(*node, cache);
    if (path.empty()) return *start.result;
    std::tie(node, slot) = path.back();
    path.pop_back();
  }
}

const NodeResult &InferInContext(Node &node) {
  UpdateArguments(*node.graph);
  return Infer(node);
}

const TensorInfo &InfoOf(const Output &output) {
  if (output.index == kControl || output.node->removed) return kNothingKnown;
  return InferInContext(*output.node).Output(output.index);
}

void CheckCall(Node &node) {
  if (!InferInContext(node).is_wrong) return;
  if (node.graph->checks) Fail({node.type(), ": ", ErrorOf(node)});
  if (EsgenHasPasses()) std::fprintf(stderr, "esgen: warning: %s: %s\n", node.type().c_str(), ErrorOf(node).c_str());
}

void CheckNodes(Graph &graph) {
  UpdateArguments(graph);
  if (Node *wrong = InferAll(graph); wrong != nullptr && graph.checks) Fail({Subject(*wrong), ": ", ErrorOf(*wrong)});
}

void Forget(Node &node) {
  if (!node.graph->inference) return;
  InferenceCache &cache = *node.graph->inference;
  if (node.position < cache.listed_end && BindsLayouts(node)) cache.unpinned.push_back(node.position);
  const bool has_consumers = node.result != nullptr && node.feeds_inferred;
  if (has_consumers && !node.has_subgraphs() && node.inputs.size() <= kMaxRevisedInputs) {
    cache.changes.push_back({node.position, node.outputs.size(), node.result});
    node.result = nullptr;
  } else if (node.result != nullptr || node.has_subgraphs()) {
    ForgetFrom(node, nullptr);
  }
  for (Graph *graph = node.graph; Node *owner = graph->inference ? OwnerOf(*graph->inference) : nullptr;) {
    ForgetFrom(*owner, owner->IsLoop() ? nullptr : graph);  // What a loop passes depends on what its body returns.
    graph = owner->graph;
  }
}

void FingerprintStoredDescs(Graph &root) {
  std::vector<Graph *> graphs;
  for (const auto &subgraph : root.subgraphs()) graphs.push_back(subgraph.get());
  graphs.push_back(&root);
  ForgetAll(root);
  for (Graph *graph : graphs) {
    InferenceCache::Of(*graph).takes_fingerprints = graph->is_as_loaded;
    graph->may_have_stale_descs |= std::exchange(graph->is_as_loaded, false);
  }
  for (Node *node : root.AllNodes()) InferInContext(*node);
  for (Graph *graph : graphs) graph->inference->takes_fingerprints = false;
}

void ForgetOwner(Graph &subgraph) {
  if (!subgraph.inference) return;
  SetArguments(subgraph, {});
  InferenceCache &cache = *subgraph.inference;
  cache.owner = nullptr;
  cache.arguments_are_current = cache.searched_for_owner = false;
}

std::vector<Problem> ProblemsOf(Node &node) {
  InferInContext(node);
  RuleCall call(node, InferenceCache::Of(*node.graph).PlanOf(*node.schema));
  Apply(call, node);
  call.CheckListedTypes();
  const bool is_from_builder = node.schema->encoded_attrs && node.schema->lists_inputs;  // Exporters set what GE needs.
  for (size_t slot = 0; is_from_builder && call.layouts != nullptr && slot < node.inputs.size(); ++slot) {
    const TensorInfo *info = call.inputs[slot];
    if (call.layouts[slot] == kUnknownFormat || info == nullptr || info->IsBlank() || info->has_layout()) continue;
    call.warnings.push_back("the file gives this node no layout; saving it with ESGen adds one");
    break;
  }

  bool has_wrong_subgraph = false;  // Then the wrong node inside is reported instead.
  ForEachSubgraph(node,
                  [&](Graph &subgraph) { has_wrong_subgraph |= InferAll(subgraph) != nullptr && subgraph.checks; });
  std::vector<Problem> problems;
  if (!call.error.empty() && !has_wrong_subgraph) problems.push_back({&node, true, call.Describe(call.error)});
  for (const std::string &warning : call.warnings) problems.push_back({&node, false, call.Describe(warning)});
  return problems;
}

void ForgetAll(Graph &graph) {
  Graph &root = graph.Root();
  const auto reset = [](Graph &each) {
    for (Node *node : each.inference ? each.Nodes() : std::vector<Node *>()) node->result = nullptr;
    each.inference.reset();
  };
  reset(root);
  for (const auto &subgraph : root.subgraphs()) reset(*subgraph);
}

std::vector<Problem> ProblemsOf(Graph &graph) {
  ForgetAll(graph);
  std::vector<Problem> problems = Contradictions(graph);
  std::unordered_set<const NodeResult *> without_problems;
  for (Node *node : graph.AllNodes()) {
    if (without_problems.count(&InferInContext(*node)) > 0) continue;
    const std::vector<Problem> own = ProblemsOf(*node);
    if (own.empty()) without_problems.insert(node->result);
    problems.insert(problems.end(), own.begin(), own.end());
  }
  return problems;
}

}  // namespace esgen::infer
