// Which nodes are inferred when, and how subgraphs learn what their owner passes.
#include "infer/inference.h"

#include <utility>

#include "esgen_check.h"
#include "infer/cache.h"

namespace esgen::infer {
namespace {

// Deeper subgraphs are inferred from their own declarations.
constexpr int kMaxRunNesting = 32;

// A node with more is not worth inferring again after each change.
constexpr size_t kMaxRevisedInputs = 256;

constexpr NodeResult kInProgress{nullptr, nullptr, false};

thread_local int run_nesting = 0;

Node *OwnerOf(const InferenceCache &store) { return store.parent.expired() ? nullptr : store.owner; }

template <typename Visit>
void ForEachSubgraph(Node &node, Visit visit) {
  for (const SubgraphRef &ref : node.extras().subgraphs) {
    if (const std::shared_ptr<Graph> subgraph = node.graph->FindSubgraph(ref.graph)) visit(*subgraph);
  }
}

void LinkSubgraphs(Node &owner) {
  ForEachSubgraph(owner, [&](Graph &subgraph) {
    InferenceCache &store = InferenceCache::Of(subgraph);
    store.owner = &owner;
    store.parent = owner.graph->weak_from_this();
  });
}

void ForgetFrom(Node &start, const Graph *changed_subgraph) {
  for (std::vector<Node *> pending{&start}; !pending.empty();) {
    Node *node = pending.back();
    pending.pop_back();
    ForEachSubgraph(*node, [&](Graph &subgraph) {
      if (&subgraph != changed_subgraph && subgraph.inference) subgraph.inference->bound_is_current = false;
    });
    node->outcome = nullptr;
    if (!std::exchange(node->feeds_inferred, false)) continue;
    for (const Output &output : node->outputs) {
      for (const Use use : node->graph->UsesOf(*node, output.index)) pending.push_back(use.node);
    }
  }
}

// Most edits leave the types and shapes as they were. Stopping there keeps a run of edits and calls linear.
void Revise(Graph &graph) {
  if (!graph.inference || graph.inference->changes.empty()) return;
  InferenceCache &store = *graph.inference;
  store.revising = true;
  for (const InferenceCache::Change &change : std::exchange(store.changes, {})) {
    Node *node = change.position < graph.NextPosition() ? graph.NodeAt(change.position) : nullptr;
    if (node == nullptr) continue;
    const NodeResult &now = Infer(*node);
    bool same = node->outputs.size() == change.output_count;
    for (size_t slot = 0; same && slot < change.output_count; ++slot)
      same = now.Output(slot) == change.former->Output(slot);
    if (!same) ForgetFrom(*node, nullptr);
  }
  store.revising = false;
}

// Makes sure that a subgraph knows what its owner passes.
void Settle(Graph &graph) {
  if (!graph.is_subgraph()) return;
  InferenceCache &store = InferenceCache::Of(graph);
  if (store.running) return;
  if (store.owner == nullptr && !std::exchange(store.owner_was_sought, true)) {
    for (Node *node : graph.Root().AllNodes()) LinkSubgraphs(*node);
  }
  if (Node *owner = OwnerOf(store)) {
    Settle(*owner->graph);
    Revise(*owner->graph);
    if (!store.bound_is_current) Infer(*owner);
  }
}

int64_t IndexInOwner(const Node &input) {
  const int64_t *index = input.attrs.Get<int64_t>("_parent_node_index");
  if (index == nullptr) index = input.attrs.Get<int64_t>("index");
  return index != nullptr ? *index : -1;
}

const TensorInfo *BoundTo(const Node &input, const std::vector<const TensorInfo *> &bound) {
  if (bound.empty()) return nullptr;
  const auto index = static_cast<size_t>(IndexInOwner(input));
  return index < bound.size() ? bound[index] : nullptr;
}

void Bind(Graph &subgraph, std::vector<const TensorInfo *> facts) {
  InferenceCache &store = InferenceCache::Of(subgraph);
  if (facts == store.bound) return;
  for (Node *input : subgraph.Inputs()) {
    if (BoundTo(*input, facts) != BoundTo(*input, store.bound)) ForgetFrom(*input, nullptr);
  }
  store.bound = std::move(facts);
}

std::string Subject(const Node &node) {
  return Concatenate({"node '", node.name, "' (", node.type(), ") of graph '", node.graph->name, "'"});
}

std::string ErrorOf(Node &node) {
  RuleCall application(node, InferenceCache::Of(*node.graph).PlanOf(*node.schema));
  Apply(application, node);
  return application.Describe(application.error);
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
      if (!ran_[i]) Attempt([&] { Bind(*graphs_[i], {}); });
      graphs_[i]->inference->running = false;
      graphs_[i]->inference->bound_is_current = true;
    }
  }

  RuleValue Run(RuleCall &application, size_t index, RuleValue inputs) {
    if (index >= graphs_.size() || run_nesting > kMaxRunNesting) return kUnknown;
    Graph &subgraph = *graphs_[index];
    std::vector<const TensorInfo *> facts;
    for (const RuleValue input : inputs)
      facts.push_back(&subgraph.inference->Keep(input.kind == Kind::kTensor ? *input.facts : kNothingKnown));
    Bind(subgraph, std::move(facts));
    ran_[index] = true;
    if (Node *wrong = InferAll(subgraph); wrong != nullptr && subgraph.checks)
      Refuse({"in ", Subject(*wrong), ": ", ErrorOf(*wrong)});
    const std::vector<Output *> results = subgraph.Results();
    return application.scratch.NewList(results.size(), [&](size_t i) {
      return TensorItem(results[i] != nullptr ? results[i]->node->outcome->Output(results[i]->index) : kNothingKnown);
    });
  }

 private:
  std::vector<Graph *> graphs_;
  std::vector<bool> ran_;
};

// Its descriptor has a say only in the format, as in GE. A dump leaves the value out.
TensorInfo InfoOfConstant(const Node &node, const TensorInfo &declared, RuleCall &application) {
  const Tensor *value = node.attrs.Get<Tensor>("value");
  if (value == nullptr || WasConverted(Deref(node.outputs[0].desc))) return declared;
  TensorInfo facts = InfoOfTensor(*value, application.scratch);
  if (declared.has_layout()) facts.format = declared.format;
  if (declared.sizes.known() && declared.shape() != facts.shape() && value->bytes.size > 0) {
    facts.sizes = facts.elements = kUnknown;  // Releases differ in which they believe.
    application.warnings.emplace_back("its declared shape is not that of its value");
  }
  if (declared.has_dtype() && declared.dtype != facts.dtype) {
    facts.dtype = ge::DT_UNDEFINED, facts.elements = kUnknown;
    application.warnings.emplace_back("its declared type is not that of its value");
  }
  return facts;
}

// What was declared fills the gaps that the rule leaves; a declared layout wins.
TensorInfo WithDeclared(const TensorInfo &inferred, const TensorDesc &desc, Scratch &scratch) {
  TensorInfo declared = InfoOfDesc(desc, scratch);
  // Who gives only a shape does not mean float32 by that.
  if (desc.shape_from == Source::kUser && desc.dtype_from != Source::kUser && desc.dtype == ge::DT_FLOAT)
    declared.dtype = ge::DT_UNDEFINED;
  TensorInfo facts = Completed(inferred, declared, scratch);
  if (declared.has_layout()) facts.format = declared.format;
  return facts;
}

void InferReady(Node &node, InferenceCache &store) {
  if (const NodeResult *outcome = node.has_subgraphs() || store.revising ? nullptr : store.Recall(node)) {
    node.outcome = outcome;
    return;
  }
  node.outcome = &kInProgress;
  RuleCall application(node, store.PlanOf(*node.schema));
  Apply(application, node);
  node.outcome = &store.Keep(application, node);
}

// The first producer from `slot` on that has no outcome, or null.
Node *NextUninferred(const Node &node, size_t &slot) {
  for (; slot < node.inputs.size(); ++slot) {
    if (node.inputs[slot].source == nullptr) continue;
    Node &producer = *node.inputs[slot].source->node;
    producer.feeds_inferred = true;
    if (producer.outcome == nullptr) return &producer;
  }
  return nullptr;
}

}  // namespace

void Apply(RuleCall &application, Node &node) {
  Scratch &scratch = application.scratch;
  const auto set_output = [&](size_t slot, const TensorInfo &facts) {
    application.outputs[slot] = new (scratch.Allocate<TensorInfo>(1)) TensorInfo(facts);
  };
  if (!node.outputs.empty() && (IsInputType(node.type()) || node.IsVariable() || node.IsConstant())) {
    const TensorInfo *bound = IsInputType(node.type()) ? BoundTo(node, InferenceCache::Of(*node.graph).bound) : nullptr;
    const TensorInfo declared = InfoOfDesc(Deref(node.outputs[0].desc), scratch);
    TensorInfo facts = bound != nullptr    ? *bound
                       : node.IsConstant() ? InfoOfConstant(node, declared, application)
                                           : declared;
    if (declared.has_layout()) facts.format = declared.format;
    if (node.Is("AippData")) facts = {};  // Preprocessing changes the image.
    return set_output(0, facts);
  }

  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (const TensorInfo *facts = InfoAt(node.inputs[slot])) application.SetInput(slot, *facts);
  }
  if (node.has_subgraphs()) {
    Runs runs(node);
    application.nesting = run_nesting;
    application.runner = [&](RuleCall &self, size_t index, RuleValue inputs) { return runs.Run(self, index, inputs); };
    application.Apply();
  } else {
    application.Apply();
  }
  for (const Output &output : node.outputs) {
    if (output.desc) set_output(output.index, WithDeclared(*application.outputs[output.index], *output.desc, scratch));
  }
}

const NodeResult &Infer(Node &start) {
  Revise(*start.graph);
  if (start.outcome != nullptr) return *start.outcome;
  InferenceCache &store = InferenceCache::Of(*start.graph);
  std::vector<std::pair<Node *, size_t>> path;  // Each node that waits for a producer, with that producer's slot.
  Node *node = &start;
  for (size_t slot = 0;;) {
    if (Node *producer = NextUninferred(*node, slot)) {
      node->outcome = &kInProgress;
      path.emplace_back(std::exchange(node, producer), std::exchange(slot, 0));
      continue;
    }
    InferReady(*node, store);
    if (path.empty()) return *start.outcome;
    std::tie(node, slot) = path.back();
    path.pop_back();
  }
}

const TensorInfo &InfoOf(const Output &output) {
  if (output.index == kControl || output.node->removed) return kNothingKnown;
  Settle(*output.node->graph);
  return Infer(*output.node).Output(output.index);
}

void CheckCall(Node &node) {
  Settle(*node.graph);
  if (!Infer(node).is_wrong) return;
  if (node.graph->checks) Fail({node.type(), ": ", ErrorOf(node)});
  if (EsgenHasPasses()) std::fprintf(stderr, "esgen: warning: %s: %s\n", node.type().c_str(), ErrorOf(node).c_str());
}

void CheckNodes(Graph &graph) {
  Settle(graph);
  if (Node *wrong = InferAll(graph); wrong != nullptr && graph.checks) Fail({Subject(*wrong), ": ", ErrorOf(*wrong)});
}

void Forget(Node &node) {
  if (!node.graph->inference) return;
  const bool has_consumers = node.outcome != nullptr && node.feeds_inferred;
  if (has_consumers && !node.has_subgraphs() && node.inputs.size() <= kMaxRevisedInputs) {
    node.graph->inference->changes.push_back({node.position, node.outputs.size(), node.outcome});
    node.outcome = nullptr;
  } else if (node.outcome != nullptr || node.has_subgraphs()) {
    ForgetFrom(node, nullptr);
  }
  for (Graph *graph = node.graph; Node *owner = graph->inference ? OwnerOf(*graph->inference) : nullptr;) {
    ForgetFrom(*owner, graph);
    graph = owner->graph;
  }
}

void ForgetOwner(Graph &subgraph) {
  if (!subgraph.inference) return;
  Bind(subgraph, {});
  InferenceCache &store = *subgraph.inference;
  store.owner = nullptr;
  store.bound_is_current = store.owner_was_sought = false;
}

std::vector<Problem> ProblemsOf(Node &node) {
  Settle(*node.graph);
  Infer(node);
  RuleCall application(node, InferenceCache::Of(*node.graph).PlanOf(*node.schema));
  Apply(application, node);
  application.CheckListedTypes();
  for (size_t slot = 0; application.layouts != nullptr && node.schema->encoded_attrs && slot < node.inputs.size();
       ++slot) {
    const TensorInfo *facts = application.inputs[slot];
    if (application.layouts[slot] == kUnknownFormat || facts == nullptr || facts->IsBlank() || facts->has_layout())
      continue;
    application.warnings.push_back("the file gives this node no layout; saving it with ESGen adds one");
    break;
  }

  bool blames_subgraph = false;  // Its nodes speak for themselves.
  ForEachSubgraph(node, [&](Graph &subgraph) { blames_subgraph |= InferAll(subgraph) != nullptr && subgraph.checks; });
  std::vector<Problem> problems;
  if (!application.error.empty() && !blames_subgraph)
    problems.push_back({&node, true, application.Describe(application.error)});
  for (const std::string &warning : application.warnings)
    problems.push_back({&node, false, application.Describe(warning)});
  return problems;
}

void ForgetAll(Graph &graph) {
  Graph &root = graph.Root();
  const auto reset = [](Graph &each) {
    for (Node *node : each.inference ? each.Nodes() : std::vector<Node *>()) node->outcome = nullptr;
    each.inference.reset();
  };
  reset(root);
  for (const auto &subgraph : root.subgraphs()) reset(*subgraph);
}

std::vector<Problem> ProblemsOf(Graph &graph) {
  ForgetAll(graph);
  std::vector<Problem> problems;
  std::unordered_set<const NodeResult *> sound;
  for (Node *node : graph.AllNodes()) {
    Settle(*node->graph);
    if (sound.count(&Infer(*node)) > 0) continue;
    const std::vector<Problem> own = ProblemsOf(*node);
    if (own.empty()) sound.insert(node->outcome);
    problems.insert(problems.end(), own.begin(), own.end());
  }
  return problems;
}

}  // namespace esgen::infer
