// A graph's own nodes and edges.
#include "core/graph.h"

#include <algorithm>

#include "esgen_check.h"
#include "infer/inference.h"

namespace esgen {

namespace {

// As GE's builder leaves them.
Attrs NewNetOutputAttrs(std::vector<bool> is_const) {
  Attrs attrs;
  attrs.Reserve(3);
  attrs.Set("_datadump_original_op_names", std::vector<std::string>());
  attrs.Set("is_input_const", std::move(is_const));
  attrs.Set("true_branch_stream", int64_t{0});
  return attrs;
}

}  // namespace

Graph::Graph(std::string name) : name(std::move(name)) { nodes_.reserve(8); }

Graph::~Graph() { ReleaseHeldSubgraphs(); }

const Schema &Graph::AddSchema(const Schema &schema) {
  const size_t hash = Hash(schema);
  for (auto [known, end] = schemas_.equal_range(hash); known != end; ++known) {
    if (CanStandFor(known->second, schema)) return known->second;
  }
  return schemas_.emplace(hash, schema)->second;
}

Node &Graph::Insert(const Schema &schema, std::string &&node_name, Attrs &&node_attrs) {
  Node &node = AddNode(schema, std::move(node_name), SlotCount(schema.inputs), SlotCount(schema.outputs));
  node.attrs = std::move(node_attrs);
  Input *input = node.inputs.begin();
  for (const Port &port : schema.inputs) {
    if (port.kind == ESGEN_OPTIONAL) input->desc = AbsentDesc();
    input += port.slot_count;
  }
  return node;
}

Node &Graph::AddNode(const Schema &schema, std::string node_name, size_t input_count, size_t output_count) {
  const auto position = static_cast<uint32_t>(nodes_.size());
  std::unique_ptr<Node, DestroyInPlace> made(new (arena_.Allocate<Node>(1)) Node(
      *this, arena_, schema, std::move(node_name), position, input_count, output_count));
  Node &node = *nodes_.emplace_back(std::move(made));
  if (node.IsNetOutput()) net_outputs_.push_back(&node);
  if (names_) names_->emplace(node.name, &node);
  if (uses_) uses_->AddNode(node);
  if (ranks_) ranks_->Append(position);
  if (listing_) listing_->Append(position);
  return node;
}

void Graph::BeforeChange() {
  if (is_as_loaded) infer::FingerprintStoredDescs(Root());
}

void Graph::NoteChange(Node &node) {
  ++revision;
  infer::Forget(node);
}

void Graph::CheckOwn(const Node &node) const {
  if (node.graph != this || node.removed) Fail({"node '", node.name, "' is not in graph '", name, "'"});
}

void Graph::Rename(Node &node, std::string node_name) {
  CheckOwn(node);
  if (names_) names_->erase(node.name);
  node.name = std::move(node_name);
  if (names_) names_->emplace(node.name, &node);
}

void Graph::Remove(Node &node) {
  CheckOwn(node);
  for (int32_t output = kControl; output < static_cast<int32_t>(node.outputs.size()); ++output) {
    for (const UseIndex::Range uses = UsesOf(node, output); !uses.empty();) {
      const Use use = *uses.begin();
      Disconnect(node.OutputAt(output), *use.node, use.slot);
    }
  }
  Unlink(node);
  node.removed = true;
  node.FreeIfUnreachable();
}

void Graph::Truncate(size_t position) {
  for (; nodes_.size() > position; nodes_.pop_back()) {
    Node &node = *nodes_.back();
    if (!node.removed) Unlink(node);
    if (!journal_) continue;
    // The node is about to be freed, so an enclosing Transaction must not restore its edges.
    const auto ends_at_node = [&](const FormerEdge &edge) { return edge.use.node == &node; };
    journal_->erase(std::remove_if(journal_->begin(), journal_->end(), ends_at_node), journal_->end());
  }
}

void Graph::Clear() {
  is_as_loaded = false;
  const std::vector<Node *> nodes = Nodes();
  std::for_each(nodes.rbegin(), nodes.rend(), [&](Node *node) { Remove(*node); });
  while (!subgraphs_.empty()) EraseSubgraph(subgraphs_.front()->name);
  inputs.clear();
  outputs.clear();
  ranks_.reset();
  listing_.reset();
  added_in_order_ = true;
}

// Drops the node's incoming edges, its subgraphs and its entries in the indexes.
void Graph::Unlink(Node &node) {
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) SetSource(node, slot, nullptr);
  for (Node *source : node.extras().control_inputs) RemoveControlEdge(*source, node);
  while (!node.extras().subgraphs.empty()) DetachLastSubgraph(node);
  if (node.IsNetOutput()) net_outputs_.erase(std::find(net_outputs_.begin(), net_outputs_.end(), &node));
  if (names_) names_->erase(node.name);
  if (ranks_) ranks_->Erase(node.position);
  if (listing_) listing_->Erase(node.position);
}

std::vector<Node *> Graph::Nodes() const {
  std::vector<Node *> nodes;
  nodes.reserve(nodes_.size());
  if (listing_) {
    for (uint32_t at = Sequence::kEnd; (at = listing_->After(at)) != Sequence::kEnd;) nodes.push_back(NodeAt(at));
  } else {
    for (const auto &node : nodes_) {
      if (!node->removed) nodes.push_back(node.get());
    }
  }
  return nodes;
}

// The list `inputs` does not do: a file may lack it.
std::vector<Node *> Graph::Inputs() const {
  std::vector<std::pair<int64_t, uint32_t>> keys;  // Index and position.
  keys.reserve(inputs.size());
  for (const auto &node : nodes_) {
    if (node->removed || !IsInputType(node->type())) continue;
    const int64_t *index = node->attrs.Get<int64_t>("index");
    keys.emplace_back(index != nullptr ? *index : INT64_MAX, node->position);
  }
  std::sort(keys.begin(), keys.end());
  std::vector<Node *> nodes;
  nodes.reserve(keys.size());
  for (const auto &key : keys) nodes.push_back(nodes_[key.second].get());
  return nodes;
}

// The list `outputs` comes second: a file's drops repeats.
std::vector<Output *> Graph::Results() const {
  std::vector<Output *> results;
  if (NetOutput() != nullptr) {
    for (const Input &input : NetOutput()->inputs) results.push_back(input.source);
  } else {
    for (Output *output : outputs) results.push_back(IsLive(output) ? output : nullptr);
  }
  return results;
}

Node *Graph::Find(std::string_view node_name) {
  if (!names_) {
    names_.emplace(2 * nodes_.size());
    for (Node *node : Nodes()) names_->emplace(node->name, node);
  }
  const auto found = names_->find(node_name);
  return found == names_->end() ? nullptr : found->second;
}

std::string Graph::UniqueName(std::string wanted) {
  for (const size_t size = wanted.size(); Find(wanted) != nullptr;)
    wanted.replace(size, wanted.npos, Concatenate({"_", ++last_suffix_}));
  return wanted;
}

void Graph::Connect(Output &source, Node &target, int64_t slot) {
  CheckOwn(*source.node);
  CheckOwn(target);
  if (target.InputAt(slot).source != nullptr)
    Fail({"input ", slot, " of node '", target.name, "' is already connected"});
  Reconnect(&source, target, slot);
}

void Graph::Disconnect(Output &source, Node &target, int64_t slot) {
  if (source.index == kControl && slot == kControl) return RemoveControlEdge(*source.node, target);
  CheckOwn(target);
  if (target.InputAt(slot).source != &source) {
    Fail({"input ", slot, " of node '", target.name, "' is not connected to output ", source.index, " of '",
          source.node->name, "'"});
  }
  Reconnect(nullptr, target, slot);
}

void Graph::Reconnect(Output *source, Node &target, int64_t slot) {
  CheckOwn(target);
  const Output *former = target.InputAt(slot).source;
  if (source != nullptr) {
    CheckOwn(*source->node);
    if (source->index == kControl) Fail({"node '", source->node->name, "' has no output to connect"});
    if (source->node == &target) throw CycleError(Concatenate({"node '", target.name, "' cannot be its own input"}));
    RankBefore(*source->node, target);
  }
  if (former == source) return;
  BeforeChange();
  if (former != nullptr) infer::KeepLayouts(*former, source);
  SetSource(target, slot, source);
}

void Graph::SetSource(Node &target, size_t slot, Output *source) {
  Input &input = target.inputs[slot];
  if (input.source == source) return;
  BeforeChange();
  const Use use{&target, static_cast<int32_t>(slot)};
  if (journal_) journal_->push_back({use, input.source, input.desc, false});
  if (input.source != nullptr && uses_) uses_->Erase(*input.source->node, use);
  input.source = nullptr;
  if (source != nullptr) ConnectNew(*source, target, slot);

  // GE tells from the descriptor, not from the edge, whether an optional input is there.
  if (InputKind(*target.schema, slot) == ESGEN_OPTIONAL && IsAbsent(Deref(input.desc)) == (source != nullptr)) {
    input.desc = source != nullptr ? PresentDesc() : AbsentDesc();
  }
  const auto *is_const = source != nullptr ? target.attrs.Get<std::vector<bool>>("is_input_const") : nullptr;
  if (is_const != nullptr && slot < is_const->size() && (*is_const)[slot] != source->node->IsConstant()) {
    std::vector<bool> flags = *is_const;
    flags[slot].flip();
    target.attrs.Set("is_input_const", std::move(flags));
  }
  if (&target == listed_output_) {
    outputs[slot] = source;
  } else if (target.IsNetOutput()) {
    ListOutputs(target);
  }
  NoteChange(target);
}

void Graph::ListOutputs(const Node &net_output) {
  listed_output_ = &net_output;
  outputs.clear();
  for (const Input &input : net_output.inputs) outputs.push_back(input.source);
}

void Graph::SetOutputs(const std::vector<Output *> &results) {
  std::vector<bool> is_const;
  for (const Output *result : results) {
    CheckOwn(*result->node);
    if (result->index == kControl || result->node->IsNetOutput())
      Fail({"node '", result->node->name, "' has no output that graph '", name, "' could return"});
    is_const.push_back(result->node->IsConstant());
  }
  Node *replaced = NetOutput();
  if (replaced != nullptr && &Root() != this && results.size() != replaced->inputs.size())
    Fail({"subgraph '", name, "' must keep its ", replaced->inputs.size(), " outputs, which its node returns"});
  // A builder keeps the name free, so its graph needs no index of names.
  std::string node_name = replaced != nullptr ? replaced->name : "NetOutput_" + name;
  if (replaced == nullptr && (builder == nullptr || names_)) node_name = UniqueName(std::move(node_name));

  Schema schema;
  schema.type = "NetOutput";
  schema.inputs.push_back({"x", ESGEN_DYNAMIC, results.size()});
  Attrs node_attrs;
  std::vector<Input> old_inputs;
  std::vector<Node *> awaited;
  if (replaced != nullptr) {
    BeforeChange();
    for (size_t slot = 0; &Root() != this && slot < results.size(); ++slot) {
      if (const Output *former = replaced->inputs[slot].source) infer::KeepLayouts(*former, results[slot]);
    }
    node_attrs = replaced->attrs;
    node_attrs.Set("is_input_const", std::move(is_const));
    old_inputs.assign(replaced->inputs.begin(), replaced->inputs.end());
    awaited = replaced->extras().control_inputs;
    Remove(*replaced);
  } else {
    node_attrs = NewNetOutputAttrs(std::move(is_const));
  }
  Node &node = Insert(AddSchema(schema), std::move(node_name), std::move(node_attrs));
  for (size_t slot = 0; slot < results.size(); ++slot) {
    ConnectNew(*results[slot], node, slot);
    // In a subgraph, the descriptor also says which output of the node this is.
    if (slot < old_inputs.size() && (old_inputs[slot].source == results[slot] || &Root() != this))
      node.inputs[slot].desc = old_inputs[slot].desc;
  }
  for (Node *source : awaited) AwaitNew(*source, node);
  ListOutputs(node);
  if (is_subgraph_) NoteChange(node);
}

void Graph::AddControlEdge(Node &source, Node &target) {
  CheckOwn(source);
  CheckOwn(target);
  if (&source == &target) throw CycleError(Concatenate({"node '", target.name, "' cannot wait for itself"}));
  RankBefore(source, target);
  if (AwaitNew(source, target) && journal_)
    journal_->push_back({{&target, kControl}, &source.OutputAt(kControl), nullptr, true});
}

bool Graph::AwaitNew(Node &source, Node &target) {
  if (!control_edges_.insert(EdgeKey(source, target)).second) return false;
  target.mutable_extras().control_inputs.push_back(&source);
  added_in_order_ &= source.position < target.position;
  if (uses_) uses_->Add(source, kControl, {&target, kControl});
  return true;
}

void Graph::RemoveControlEdge(Node &source, Node &target) {
  CheckOwn(source);
  CheckOwn(target);
  if (control_edges_.erase(EdgeKey(source, target)) == 0) {
    Fail({"there is no control edge from '", source.name, "' to '", target.name, "'"});
  }
  if (journal_) journal_->push_back({{&target, kControl}, &source.OutputAt(kControl), nullptr, false});
  target.DropControlInput(source);
  if (uses_) uses_->Erase(source, {&target, kControl});
}

UseIndex::Range Graph::UsesOf(const Node &node, int32_t output) {
  if (!uses_) {
    uses_.emplace();
    for (const auto &each : nodes_) uses_->AddNode(*each);
    for (Node *target : Nodes()) {
      for (size_t slot = 0; slot < target->inputs.size(); ++slot) {
        const Output *source = target->inputs[slot].source;
        if (source != nullptr) uses_->Add(*source->node, source->index, {target, static_cast<int32_t>(slot)});
      }
      for (const Node *source : target->extras().control_inputs) uses_->Add(*source, kControl, {target, kControl});
    }
  }
  return uses_->Of(node, output);
}

std::vector<Use> Graph::Uses(const Node &node, int32_t output) {
  std::vector<Use> uses;
  for (const Use use : UsesOf(node, output)) uses.push_back(use);
  return uses;
}

}  // namespace esgen
