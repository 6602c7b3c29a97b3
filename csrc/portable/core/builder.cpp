#include "core/builder.h"

#include "core/edit.h"
#include "esgen_check.h"
#include "infer/inference.h"

namespace esgen {
namespace {

constexpr EsgenValue kZero{};
constexpr EsgenPort AnyTensor(const char *name) { return {name, ESGEN_REQUIRED, 0, 0}; }
constexpr EsgenPort kBinaryPorts[] = {AnyTensor("x1"), AnyTensor("x2"), AnyTensor("y")};
constexpr EsgenPort kUnaryPorts[] = {AnyTensor("x"), AnyTensor("y")};
constexpr EsgenAttr kIndexAttr[] = {{"index", ESGEN_INT, ESGEN_PLAIN, nullptr}};
constexpr EsgenAttr kValueAttr[] = {{"value", ESGEN_TENSOR, ESGEN_PLAIN, nullptr}};

constexpr EsgenOp Binary(const char *type) {
  return {type, kBinaryPorts, nullptr, 2, 1, 0, 0, nullptr, false, nullptr};
}
constexpr EsgenOp Indexed(const char *type) {
  return {type, kUnaryPorts, kIndexAttr, 1, 1, 0, 1, nullptr, false, nullptr};
}

#define ESGEN_INDEXED(type) Indexed(type),
constexpr EsgenOp kInputOps[] = {ESGEN_INPUT_TYPES(ESGEN_INDEXED)};
#undef ESGEN_INDEXED
constexpr EsgenOp kVariable = Indexed("Variable");
constexpr EsgenOp kConst = {"Const", kUnaryPorts + 1, kValueAttr, 0, 1, 0, 1, nullptr, false, nullptr};

struct PortableBackend {
  using Builder = esgen::Builder;

  static Builder *Owner(void *holder) {
    const Node &node = *static_cast<Output *>(holder)->node;
    return node.removed ? nullptr : node.graph->builder;
  }
  static bool IsControlHandle(void *holder) { return static_cast<Output *>(holder)->index == kControl; }
  static bool IsBuilt(Builder &builder) { return builder.built(); }
  static bool HasGraphNamed(Builder &builder, const std::string &name) {
    return builder.graph()->Root().name == name || builder.graph()->FindSubgraph(name) != nullptr;
  }

  static SubgraphInfo Inspect(void *pointer) {
    const Graph &graph = *static_cast<Graph *>(pointer);
    SubgraphInfo info;
    info.obstacle = graph.AttachObstacle();
    info.names.push_back(graph.name);
    for (const auto &nested : graph.subgraphs()) info.names.push_back(nested->name);
    int net_outputs = 0;
    for (const Node *node : graph.Nodes()) {
      if (node->type() == "NetOutput")
        info.output_count = ++net_outputs == 1 ? static_cast<int64_t>(node->inputs.size()) : -1;
      const int64_t *index = IsInputType(node->type()) ? node->attrs.Get<int64_t>("index") : nullptr;
      if (index != nullptr) info.input_indexes.push_back(*index);
    }
    return info;
  }
};

// The n of a name that ends in `_<n>`.
std::optional<size_t> NumberOf(std::string_view name) {
  const std::string_view digits = name.substr(name.rfind('_') + 1);
  if (digits.empty() || digits.size() > 18) return {};
  size_t number = 0;
  for (const char digit : digits) {
    if (digit < '0' || digit > '9') return {};
    number = 10 * number + (digit - '0');
  }
  return number;
}

size_t PortSize(const Call &call, int port) {
  return port < call.op.input_count ? call.Inputs(port).size() : call.OutputSize(port - call.op.input_count);
}

Schema SchemaOf(const Call &call) {
  const EsgenOp &op = call.op;
  Schema schema;
  schema.type = op.type;
  schema.known_op = &op;
  schema.inputs.reserve(op.input_count);
  for (int i = 0; i < op.input_count + op.output_count; ++i) {
    (i < op.input_count ? schema.inputs : schema.outputs)
        .push_back({op.ports[i].name, op.ports[i].kind, PortSize(call, i)});
  }
  schema.attr_names.reserve(op.attr_count);
  for (int i = 0; i < op.attr_count; ++i) schema.attr_names.emplace_back(op.attrs[i].name);
  return schema;
}

// Nearly every graph starts with a few Data nodes, so all graphs share what those hold.
struct FirstInputs {
  static const FirstInputs &Get() {
    static const FirstInputs &shared = *new FirstInputs;  // Never destroyed: graphs may outlive statics.
    return shared;
  }

  FirstInputs() {
    const EsgenValue args[] = {kZero, kZero};
    schema = SchemaOf({kInputOps[0], args});
    schema.binding();  // Now, since threads share it.
    for (size_t index = 0; index < attrs.size(); ++index) attrs[index].Set("index", static_cast<int64_t>(index));
  }

  Schema schema;
  std::array<Attrs, 8> attrs;
};

using OutputsByIndex = std::map<int64_t, Output *>;

// Null also if its node was removed since.
const Output *LiveAt(const OutputsByIndex &outputs, int64_t index) {
  const auto found = outputs.find(index);
  return found != outputs.end() && IsLive(found->second) ? found->second : nullptr;
}

std::string DefaultInputName(int64_t index) { return Concatenate({"input_", index}); }

void CheckNoGap(const Graph &graph, const char *what, const OutputsByIndex &by_index) {
  int64_t expected = 0;
  for (const auto &entry : by_index) {
    if (!IsLive(entry.second)) continue;
    if (entry.first != expected)
      Fail({"graph '", graph.name, "' has ", what, " ", entry.first, " but no ", what, " ", expected});
    ++expected;
  }
}

}  // namespace

const EsgenOp kAdd = Binary("Add"), kSub = Binary("Sub"), kMul = Binary("Mul"), kDiv = Binary("Div");

Builder::Builder(std::string name)
    : graph_(std::make_shared<Graph>(std::move(name))), net_output_name_("NetOutput_" + graph_->name) {
  graph_->builder = this;
}

Builder::Builder(std::shared_ptr<Graph> graph)
    : graph_(std::move(graph)), edits_(true), first_number_(graph_->NextPosition()) {
  if (graph_->builder != nullptr) predecessor_ = graph_->builder->shared_from_this();
  graph_->builder = this;
}

std::shared_ptr<Builder> Builder::Editing(Graph &graph) {
  if (graph.builder != nullptr && !graph.builder->built()) return graph.builder->shared_from_this();
  return std::make_shared<Builder>(graph.shared_from_this());
}

Builder::~Builder() { graph_->builder = predecessor_.get(); }

Graph &Builder::OpenGraph() const {
  if (built_) Fail({"graph '", graph_->name, "' is already built"});
  return *graph_;
}

Node &Builder::AddNode(const EsgenOp &op, Builder *builder, const EsgenValue *args) {
  Node &node = AddUnchecked(op, builder, args);
  try {
    infer::CheckCall(node);
  } catch (...) {
    node.graph->builder->RollBack(node.position);
    throw;
  }
  return node;
}

Node &Builder::AddUnchecked(const EsgenOp &op, Builder *builder, const EsgenValue *args) {
  const Call call(op, args);
  return CheckCall<PortableBackend>(call, builder).PlaceNumbered(call);
}

const Schema &Builder::SchemaFor(const Call &call) {
  const EsgenOp &op = call.op;
  if (&op == kInputOps) return FirstInputs::Get().schema;
  auto &recent = recent_schemas_[reinterpret_cast<uintptr_t>(&op) / alignof(EsgenOp) % recent_schemas_.size()];
  if (recent != nullptr && recent->known_op == &op) return *recent;
  SchemaKey key{&op, {}};
  for (int i = 0; i < op.input_count + op.output_count; ++i) {
    if (op.ports[i].kind == ESGEN_DYNAMIC) key.second.push_back(PortSize(call, i));
  }
  const bool is_fixed = key.second.empty();
  if (is_fixed && recent == nullptr) return *(recent = &graph_->AddSchema(SchemaOf(call)));
  const Schema *&schema = schemas_[std::move(key)];
  if (schema == nullptr) schema = &graph_->AddSchema(SchemaOf(call));
  if (is_fixed) recent = schema;
  return *schema;
}

Node &Builder::Place(const Call &call, std::string &&name) {
  Node &node = graph_->Insert(SchemaFor(call), std::move(name), attr_sets_.For(call));
  size_t slot = 0;
  for (int i = 0; i < call.op.input_count; ++i) {
    const Elements sources = call.Inputs(i);
    for (int64_t k = 0; k < sources.size(); ++k, ++slot) {
      auto *source = static_cast<Output *>(sources[k]);
      if (source == nullptr) continue;
      graph_->ConnectNew(*source, node, slot);
      if (call.InputPort(i).kind == ESGEN_OPTIONAL) node.inputs[slot].desc = PresentDesc();
    }
  }
  for (int i = 0; i < call.op.subgraph_count; ++i) {
    const EsgenPort &port = call.SubgraphPort(i);
    const Elements graphs = call.Subgraphs(i);
    for (int64_t k = 0; k < graphs.size(); ++k) {
      graph_->AttachSubgraph(node, SlotName(port.name, port.kind, k),
                             static_cast<Graph *>(graphs[k])->shared_from_this());
    }
  }
  return node;
}

Node &Builder::PlaceNumbered(const Call &call) {
  Node &node = Place(call, NextName(call.op.type));
  numbered_.back() = &node;
  return node;
}

Output &Builder::PlaceIndexed(const EsgenOp &op, int64_t index, std::string name) {
  if (index < 0) Fail({op.type, " '", name, "': index ", index, " is negative"});
  ClaimName(name);
  const FirstInputs &first = FirstInputs::Get();
  if (&op == kInputOps && static_cast<size_t>(index) < first.attrs.size())
    return graph_->Insert(first.schema, std::move(name), Attrs(first.attrs[index])).outputs[0];
  EsgenValue args[] = {kZero, kZero};
  args[1].number = index;
  return Place({op, args}, std::move(name)).outputs[0];
}

std::string Builder::NextName(std::string_view type) {
  while (true) {
    const size_t number = first_number_ + numbered_.size();
    numbered_.push_back(nullptr);
    char suffix[24], *start = std::end(suffix);
    for (size_t rest = number; rest > 0 || start == std::end(suffix); rest /= 10) *--start = '0' + rest % 10;
    *--start = '_';
    std::string name(type);
    if (!name_prefix.empty()) name.insert(0, name_prefix);
    name.append(start, std::end(suffix) - start);
    const bool is_claimed = number <= highest_claimed_ && claimed_names_.count(name) > 0;
    if (!is_claimed && !((edits_ || graph_->names_are_indexed()) && graph_->Find(name) != nullptr)) return name;
  }
}

void Builder::CheckNameIsFree(const std::string &name) {
  if (name.empty()) Fail({"a node's name cannot be empty"});
  const std::optional<size_t> number = NumberOf(name);
  const Node *numbered = number && *number < numbered_.size() ? numbered_[*number] : nullptr;
  const bool was_given = (numbered != nullptr && numbered->name == name) || claimed_names_.count(name) > 0;
  // Whoever else adds a node has searched for its name, and so made the index.
  if (((was_given || edits_ || graph_->names_are_indexed()) && graph_->Find(name) != nullptr) ||
      name == net_output_name_)
    Fail({"graph '", graph_->name, "' already has a node named '", name, "'"});
}

void Builder::ClaimName(const std::string &name) {
  CheckNameIsFree(name);
  claimed_names_.insert(name);
  if (const std::optional<size_t> number = NumberOf(name)) highest_claimed_ = std::max(highest_claimed_, *number);
}

void Builder::CheckIndexIsFree(int64_t index) const {
  bool taken = !edits_ && LiveAt(inputs_, index) != nullptr;
  for (const Node *input : edits_ ? graph_->Inputs() : std::vector<Node *>()) {
    const int64_t *own = input->attrs.Get<int64_t>("index");
    taken |= own != nullptr && *own == index;
  }
  if (taken) Fail({"graph '", graph_->name, "' already has input ", index});
}

void Builder::CheckInputIsFree(int64_t index) {
  CheckIndexIsFree(index);
  CheckNameIsFree(DefaultInputName(index));
}

Output &Builder::AddInput(int64_t index, std::string name, std::string_view type, DescPtr desc) {
  Graph &graph = OpenGraph();
  const EsgenOp *op = std::find_if(std::begin(kInputOps), std::end(kInputOps),
                                   [&](const EsgenOp &known) { return type == known.type; });
  if (op == std::end(kInputOps)) Fail({"'", type, "' is no input type, such as Data or RefData"});
  CheckIndexIsFree(index);
  Output &output = PlaceIndexed(*op, index, name.empty() ? DefaultInputName(index) : std::move(name));
  output.desc = std::move(desc);
  if (edits_) output.node->inputs[0].desc = output.desc;
  graph.inputs.push_back(output.node);
  inputs_[index] = &output;
  return output;
}

Output &Builder::AddVariable(int64_t index, std::string name) {
  OpenGraph();
  return PlaceIndexed(kVariable, index, std::move(name));
}

Output &Builder::AddConst(Tensor value) {
  OpenGraph();
  const TensorDesc &held = Deref(value.desc);
  DescPtr desc = Declare(held.dtype, held.format, held.shape);
  EsgenValue arg = kZero;
  arg.data = &value;
  Output &output = PlaceNumbered({kConst, &arg}).outputs[0];
  output.desc = std::move(desc);
  return output;
}

void Builder::Rename(Node &node, std::string name) {
  Graph &graph = OpenGraph();
  graph.CheckOwn(node);
  if (name == node.name) return;
  ClaimName(name);
  claimed_names_.erase(node.name);
  graph.Rename(node, std::move(name));
}

void Builder::AddControlEdges(Node &target, const std::vector<Node *> &sources) {
  Graph &graph = OpenGraph();
  Transaction transaction(graph);
  for (Node *source : sources) graph.AddControlEdge(*source, target);
  transaction.Commit();
}

void Builder::CheckResult(const Output &output, int64_t index, bool replaces) const {
  const Graph &graph = OpenGraph();
  const auto refuse = [&](const char *cause) { Fail({"output ", index, " of graph '", graph.name, "' ", cause}); };
  if (index < 0) refuse("has a negative index");
  if (edits_) graph.CheckOwn(*output.node);
  if (output.node->graph != &graph) refuse("belongs to another builder");
  if (output.node->removed) refuse("comes from a node that was removed");
  if (output.index == kControl) refuse("comes from an operator that has no outputs");
  if (const Output *set = LiveAt(outputs_, index); set != nullptr && set != &output && !replaces)
    refuse("is already set");
}

void Builder::SetOutput(Output &output, int64_t index) {
  CheckResult(output, index);
  if (!edits_) return void(outputs_[index] = &output);
  std::vector<Output *> results = graph_->Results();
  results.resize(std::max(results.size(), std::min<size_t>(index, results.size() + 1) + 1));
  results[std::min<size_t>(index, results.size() - 1)] = &output;
  SetOutputs(results);
}

void Builder::SetOutputs(const std::vector<Output *> &outputs) {
  OutputsByIndex by_index;
  for (Output *output : outputs) {
    const auto index = static_cast<int64_t>(by_index.size());
    if (output == nullptr) Fail({"output ", index, " of graph '", graph_->name, "' is missing"});
    CheckResult(*output, index, /*replaces=*/true);
    by_index[index] = output;
  }
  edits_ ? graph_->SetOutputs(outputs) : void(outputs_ = std::move(by_index));
}

std::shared_ptr<Graph> Builder::Build(const std::vector<Output *> &outputs) {
  Graph &graph = OpenGraph();
  if (edits_) {
    if (!outputs.empty()) SetOutputs(outputs);
    return graph_;
  }
  OutputsByIndex by_index = outputs_;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] == nullptr)
      Fail({"output ", i, " of graph '", graph.name, "' is missing: the call that made it failed"});
    by_index[static_cast<int64_t>(i)] = outputs[i];
  }
  std::vector<Output *> results;
  for (const auto &[index, output] : by_index) {
    CheckResult(*output, index);
    results.push_back(output);
  }
  CheckNoGap(graph, "input", inputs_);
  CheckNoGap(graph, "output", by_index);
  if (graph.checks && graph.revision > 0) infer::CheckNodes(graph);  // A late declaration can make a call wrong.

  graph.SetOutputs(results);
  for (Node *input : graph.inputs) input->inputs[0].desc = input->outputs[0].desc;
  graph.OrderSubgraphs();
  built_ = true;
  return graph_;
}

void Builder::RollBack(size_t mark) {
  if (built_) return;
  size_t kept = numbered_.size();
  for (size_t i = kept; i > 0 && (numbered_[i - 1] == nullptr || numbered_[i - 1]->position >= mark); --i) {
    if (numbered_[i - 1] != nullptr) kept = i - 1;
  }
  numbered_.resize(kept);
  graph_->Truncate(mark);
}

}  // namespace esgen
