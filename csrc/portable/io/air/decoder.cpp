#include "io/air/decoder.h"

#include <unordered_map>

#include "esgen_error.h"
#include "io/air/encoder.h"
#include "io/air/messages.h"
#include "io/air/names.h"
#include "io/air/prototype.h"

namespace esgen::air {
namespace {

// The output that `producer:index` names.
Output &FindOutput(const NodesByName &nodes, std::string_view reference, bool ignore_index = false) {
  const size_t colon = reference.rfind(':');
  const std::optional<int32_t> parsed = ParseIndex(reference.substr(colon + 1));
  if (colon == reference.npos || !parsed) Fail({Quoted(reference), " is not of the form node:index"});
  const int32_t index = *parsed;
  Node *node = nodes.Find(reference.substr(0, colon));
  if (node == nullptr) Fail({Quoted(reference), " names no node of the graph"});
  if (ignore_index || index < 0) return node->OutputAt(kControl);
  if (static_cast<size_t>(index) >= node->outputs.size()) Fail({Quoted(reference), " names no output of its node"});
  return node->outputs[index];
}

// Equal descriptors, prototypes and attributes are decoded once and shared, which is most of the speed of loading.
class GraphReader {
 public:
  GraphReader(WeightReader *weights, Writer writer) : weights_(weights), writer_(writer) {}

  std::shared_ptr<Graph> Read(std::string_view bytes) {
    std::string_view name;
    for (wire::Reader field(bytes); field.Next();) {
      if (field.number == graph_def::kName) name = CheckText(field.Bytes());
    }
    const auto graph = std::make_shared<Graph>(std::string(name));
    try {
      Fill(*graph, bytes);
    } catch (const Error &error) {
      Fail({"graph ", Quoted(name), node_name_ ? ", node " + Quoted(*node_name_) : "", ": ", error.what()});
    }
    return graph;
  }

 private:
  // The parts of one OpDef. The vectors are kept from node to node for their memory.
  struct Op {
    std::string_view name, type;
    int64_t id;
    std::string_view attr_fields;  // From the first to the last, with any others that stand between them.
    std::vector<Entry> entries, prototype, attrs;
    std::vector<std::string_view> input_descs, output_descs, subgraphs;
    std::string other_fields;
  };

  // What a recent node's type, numbers of slots and attributes came to.
  struct Recent {
    std::string_view type, attr_fields;
    size_t input_count = 0, output_count = 0;
    const Schema *schema = nullptr;
    Attrs attrs;
  };
  static constexpr size_t kRecentCount = 256, kMaxHashedSize = 2048;

  void Fill(Graph &graph, std::string_view bytes) {
    recent_.assign(bytes.size() > kRecentCount * kMaxHashedSize ? kRecentCount : 1, Recent());
    schemas_ = decltype(schemas_)();
    edges_.clear();
    edge_ends_.clear();
    std::vector<Entry> entries;
    std::vector<std::string_view> inputs, outputs;
    for (wire::Reader field(bytes); field.Next(); node_name_.reset()) {
      if (field.number == graph_def::kOp) {
        Split(field.Bytes());
        AddNode(graph);
      } else if (field.number == graph_def::kInput) {
        inputs.push_back(field.Bytes());
      } else if (field.number == graph_def::kOutput) {
        outputs.push_back(field.Bytes());
      } else if (field.number == graph_def::kAttr) {
        entries.push_back(ReadEntry(field));
      } else if (field.number != graph_def::kName) {
        graph.other_fields += field.whole;
      }
    }
    CheckMessage(kGraphDef, graph.other_fields, kGraphDepth);
    SortEntries(entries);
    graph.attrs = ReadAttrs(entries, kGraphDepth);

    // The order of the nodes is free, so edges are resolved last.
    const std::vector<Node *> nodes = graph.Nodes();
    const NodesByName by_name(nodes);
    for (Node *node : nodes) Connect(*node, by_name);
    node_name_.reset();
    const auto is_stale = [&](std::string_view reference) {
      return writer_ == Writer::kCompiler && by_name.Find(reference.substr(0, reference.rfind(':'))) == nullptr;
    };
    for (const std::string_view input : inputs) {
      if (!is_stale(input)) graph.inputs.push_back(FindOutput(by_name, input, true).node);
    }
    for (const std::string_view output : outputs) {
      if (!is_stale(output)) graph.outputs.push_back(&FindOutput(by_name, output));
    }
  }

  void Split(std::string_view bytes) {
    op_.name = op_.type = op_.attr_fields = {};
    op_.id = 0;
    op_.other_fields.clear();
    for (auto *parts : {&op_.input_descs, &op_.output_descs, &op_.subgraphs}) parts->clear();
    for (wire::Reader field(bytes); field.Next();) {
      switch (field.number) {
        case op_def::kName:
          node_name_ = op_.name = CheckText(field.Bytes());
          break;
        case op_def::kType:
          op_.type = field.Bytes();
          break;
        case op_def::kInput:
          edges_.push_back(field.Bytes());
          break;
        case op_def::kAttr:
          if (op_.attr_fields.empty()) op_.attr_fields = field.whole;
          op_.attr_fields = {op_.attr_fields.data(), field.whole.data() - op_.attr_fields.data() + field.whole.size()};
          break;
        case op_def::kHasOutAttr:
          break;
        case op_def::kId:
          op_.id = field.Int();
          break;
        case op_def::kInputDesc:
          op_.input_descs.push_back(field.Bytes());
          break;
        case op_def::kOutputDesc:
          op_.output_descs.push_back(field.Bytes());
          break;
        case op_def::kSubgraphName:
          if (!field.Bytes().empty()) op_.subgraphs.push_back(CheckText(field.Bytes()));
          break;
        default:
          op_.other_fields += field.whole;
      }
    }
    edge_ends_.push_back(edges_.size());
  }

  const Recent &ReadTypeAndAttrs(Graph &graph) {
    const std::string_view fields = op_.attr_fields;
    const size_t input_count = op_.input_descs.size(), output_count = op_.output_descs.size();
    const std::hash<std::string_view> hash;
    Recent &recent = recent_[fields.size() > kMaxHashedSize ? 0 : (hash(fields) + hash(op_.type)) % recent_.size()];
    if (recent.schema != nullptr && recent.type == op_.type && recent.attr_fields == fields &&
        recent.input_count == input_count && recent.output_count == output_count) {
      return recent;
    }
    for (auto *entries : {&op_.entries, &op_.prototype, &op_.attrs}) entries->clear();
    for (wire::Reader field(fields); field.Next();) {
      if (field.number == op_def::kAttr) op_.entries.push_back(ReadEntry(field));
    }
    SortEntries(op_.entries);
    for (const Entry &entry : op_.entries) {
      if (entry.name != kUseOrderAttr) (IsPrototypeAttr(entry.name) ? op_.prototype : op_.attrs).push_back(entry);
    }
    return recent = {op_.type, fields, input_count, output_count, &SchemaOf(graph), ReadAttrs(op_.attrs, kOpDepth)};
  }

  void AddNode(Graph &graph) {
    const Recent &read = ReadTypeAndAttrs(graph);
    Node &node = graph.AddNode(*read.schema, std::string(op_.name), op_.input_descs.size(), op_.output_descs.size());
    for (size_t i = 0; i < node.inputs.size(); ++i) node.inputs[i].desc = DescOf(op_.input_descs[i]);
    for (size_t i = 0; i < node.outputs.size(); ++i) node.outputs[i].desc = DescOf(op_.output_descs[i]);
    node.attrs = read.attrs;
    if (node.attrs.Find(kLocationAttr) != nullptr && IsConstant(node)) LoadWeights(node.attrs);
    for (const std::string_view name : op_.subgraphs) {
      node.mutable_extras().subgraphs.push_back({std::string(name), std::string(name)});
    }
    if (op_.id != node.position) {
      wire::Writer id;
      id.Int(op_def::kId, op_.id);
      op_.other_fields += id.Take();
    }
    if (!op_.other_fields.empty()) {
      CheckMessage(kOpDef, op_.other_fields, kOpDepth);
      node.mutable_extras().other_fields = op_.other_fields;
    }
  }

  const Schema &SchemaOf(Graph &graph) {
    const size_t sizes[] = {op_.input_descs.size(), op_.output_descs.size(), op_.type.size()};
    key_.assign(reinterpret_cast<const char *>(sizes), sizeof sizes).append(op_.type);
    for (const Entry &entry : op_.prototype) key_ += entry.whole;
    const Schema *&schema = schemas_[key_];
    if (schema == nullptr) schema = &graph.AddSchema(ReadPrototype(op_.type, op_.prototype, sizes[0], sizes[1]));
    return *schema;
  }

  const DescPtr &DescOf(std::string_view bytes) {
    if (last_desc_ == nullptr || last_desc_->first != bytes) {
      last_desc_ = &*descs_.try_emplace(bytes).first;
      if (!last_desc_->second) last_desc_->second = std::make_shared<const TensorDesc>(ReadDesc(bytes, kDescDepth));
    }
    return last_desc_->second;
  }

  void LoadWeights(Attrs &attrs) {
    if (attrs.Find(kLengthAttr) == nullptr) return;
    const std::string *location = attrs.Get<std::string>(kLocationAttr);
    const int64_t *length = attrs.Get<int64_t>(kLengthAttr);
    const Tensor *value = attrs.Get<Tensor>(kTensorAttr);
    if (location == nullptr || length == nullptr || value == nullptr) {
      Fail({"weights in another file need a location, a length and a tensor to fill"});
    }
    if (weights_ == nullptr) Fail({"its weights are at ", Quoted(*location), ": load the graph from its file"});
    attrs.Set(kTensorAttr, Tensor{value->desc, weights_->Read(std::string(CheckText(*location)), *length)});
    attrs.Erase(kLocationAttr);
    attrs.Erase(kLengthAttr);
  }

  void Connect(Node &node, const NodesByName &by_name) {
    node_name_ = node.name;
    size_t slot = 0;
    for (size_t i = node.position == 0 ? 0 : edge_ends_[node.position - 1]; i < edge_ends_[node.position]; ++i) {
      if (edges_[i].empty()) {
        ++slot;
      } else if (Output &source = FindOutput(by_name, edges_[i]); source.index == kControl) {
        if (source.node == &node) Fail({"it cannot wait for itself"});
        node.graph->AwaitNew(*source.node, node);
      } else if (slot < node.inputs.size()) {
        node.graph->ConnectNew(source, node, slot++);
      } else {
        Fail({"input ", slot, " has no descriptor"});
      }
    }
  }

  WeightReader *weights_;
  Writer writer_;
  Op op_;
  std::optional<std::string_view> node_name_;  // for messages
  std::vector<std::string_view> edges_;        // of all nodes of the graph
  std::vector<size_t> edge_ends_;              // where in edges_ each node's end
  std::string key_;
  std::unordered_map<std::string, const Schema *> schemas_;
  std::unordered_map<std::string_view, DescPtr> descs_;
  decltype(descs_)::value_type *last_desc_ = nullptr;
  std::vector<Recent> recent_;  // By hash; a collision replaces the entry.
};

void AddMissingSubgraphs(Graph &root) {
  for (const Node *node : root.AllNodes()) {
    for (const SubgraphRef &ref : node->extras().subgraphs) {
      if (root.FindSubgraph(ref.graph)) continue;
      CheckGraphCount(root.subgraphs().size() + 2);
      root.AddSubgraph(std::make_shared<Graph>(ref.graph));
    }
  }
}

}  // namespace

std::shared_ptr<Graph> ReadModel(std::string_view bytes, WeightReader *weights, Writer writer) {
  std::vector<std::string_view> graphs;
  std::vector<Entry> entries;
  std::string model_fields;
  for (wire::Reader field(bytes); field.Next();) {
    if (field.number == model_def::kGraph) {
      graphs.push_back(field.Bytes());
      CheckGraphCount(graphs.size());
    } else if (field.number == model_def::kAttr) {
      entries.push_back(ReadEntry(field));
    } else {
      model_fields += field.whole;
    }
  }
  SortEntries(entries);
  for (const Entry &entry : entries) model_fields += entry.whole;
  CheckMessage(kModelDef, model_fields, kModelDepth);
  if (graphs.empty()) wire::Damaged(bytes.empty() ? "it is empty" : "it holds no graph");

  GraphReader reader(weights, writer);
  const std::shared_ptr<Graph> root = reader.Read(graphs.front());
  root->model_fields = std::move(model_fields);
  for (size_t i = 1; i < graphs.size(); ++i) root->AddSubgraph(reader.Read(graphs[i]));
  if (writer == Writer::kCompiler) AddMissingSubgraphs(*root);
  GraphTree(*root);
  return root;
}

}  // namespace esgen::air
