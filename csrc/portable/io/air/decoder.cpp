#include "io/air/decoder.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "esgen_error.h"
#include "io/air/encoder.h"
#include "io/air/messages.h"
#include "io/air/names.h"
#include "io/air/prototype.h"

namespace esgen::air {
namespace {

// The output that `producer:index` names, or null if there is no such node.
Output *FindOutput(const NodesByName &nodes, std::string_view reference, bool ignore_index = false) {
  const size_t colon = reference.rfind(':');
  const std::optional<int32_t> index = ParseIndex(reference.substr(colon + 1));
  if (colon == reference.npos || !index) Fail({Quoted(reference), " is not of the form node:index"});
  Node *node = nodes.Find(reference.substr(0, colon));
  if (node == nullptr) return nullptr;
  if (ignore_index || *index < 0) return &node->OutputAt(kControl);
  if (static_cast<size_t>(*index) >= node->outputs.size()) Fail({Quoted(reference), " names no output of its node"});
  return &node->outputs[*index];
}

[[noreturn]] void NoSuchNode(std::string_view reference) { Fail({Quoted(reference), " names no node of the graph"}); }

// The entries of an attribute map, sorted, from the fields that hold them.
std::vector<MapEntry> EntriesIn(std::string_view fields) {
  std::vector<MapEntry> entries;
  for (wire::Reader field(fields); field.Next();) entries.push_back(ReadEntry(field));
  SortEntries(entries);
  return entries;
}

// Equal descriptors, prototypes and attributes are decoded once and shared, which is most of the speed of loading.
class GraphReader {
 public:
  GraphReader(wire::Source &source, WeightReader *weights, Writer writer)
      : source_(source), weights_(weights), writer_(writer) {}

  std::shared_ptr<Graph> Read(wire::Extent message) {
    std::string name;
    for (wire::Stream field(source_, message); name.empty() && field.Next();) {
      if (field.number == graph_def::kName) name = CheckText(field.Read().Bytes());
    }
    const auto graph = std::make_shared<Graph>(name);
    try {
      Fill(*graph, message);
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
    std::vector<MapEntry> entries, prototype, attrs;
    std::vector<std::string_view> edges, input_descs, output_descs, subgraphs;
    std::string other_fields;
  };

  // What a recent node's type, numbers of slots and attributes came to.
  struct Recent {
    std::string type, attr_fields;
    size_t input_count = 0, output_count = 0;
    const Schema *schema = nullptr;
    Attrs attrs;
  };
  static constexpr size_t kRecentCount = 256, kMaxHashedSize = 2048;

  // The order of the nodes is free, so these are the edges of one that came before a producer.
  struct Postponed {
    Node *node;
    std::vector<std::string> edges;
  };

  void Fill(Graph &graph, wire::Extent message) {
    constexpr size_t kUsualNodeSize = 640, kMostExpected = 1 << 17;
    recent_.assign(message.size() > kRecentCount * kMaxHashedSize ? kRecentCount : 1, Recent());
    schemas_ = decltype(schemas_)();
    by_name_ = NodesByName(std::min<size_t>(message.size() / kUsualNodeSize, kMostExpected));
    std::vector<Postponed> postponed;
    std::vector<std::string> inputs, outputs;
    std::string attr_fields;
    for (wire::Stream stream(source_, message); stream.Next(); node_name_.reset()) {
      const wire::Field field = stream.Read();
      if (field.number == graph_def::kOp) {
        Split(field.Bytes());
        Node &node = AddNode(graph);
        if (FindSources(op_.edges) != op_.edges.end())
          postponed.push_back({&node, {op_.edges.begin(), op_.edges.end()}});
        else
          Connect(node);
      } else if (field.number == graph_def::kInput || field.number == graph_def::kOutput) {
        (field.number == graph_def::kInput ? inputs : outputs).emplace_back(field.Bytes());
      } else if (field.number != graph_def::kName) {
        (field.number == graph_def::kAttr ? attr_fields : graph.other_fields) += field.whole;
      }
    }
    CheckMessage(kGraphDef, graph.other_fields, kGraphDepth);
    graph.attrs = ReadAttrs(EntriesIn(attr_fields), kGraphDepth);
    for (const auto &[node, edges] : postponed) {
      node_name_ = node->name;
      if (const auto unknown = FindSources(edges); unknown != edges.end()) NoSuchNode(*unknown);
      Connect(*node);
    }
    node_name_.reset();
    for (const std::string &input : inputs) {
      if (Output *found = FindListed(input, /*ignore_index=*/true)) graph.inputs.push_back(found->node);
    }
    for (const std::string &output : outputs) {
      if (Output *found = FindListed(output, /*ignore_index=*/false)) graph.outputs.push_back(found);
    }
  }

  Output *FindListed(std::string_view reference, bool ignore_index) const {
    Output *found = FindOutput(by_name_, reference, ignore_index);
    if (found == nullptr && writer_ == Writer::kSave) NoSuchNode(reference);
    return found;
  }

  void Split(std::string_view bytes) {
    op_.name = op_.type = op_.attr_fields = {};
    op_.id = 0;
    op_.other_fields.clear();
    for (auto *parts : {&op_.edges, &op_.input_descs, &op_.output_descs, &op_.subgraphs}) parts->clear();
    for (wire::Reader field(bytes); field.Next();) {
      switch (field.number) {
        case op_def::kName:
          node_name_ = op_.name = CheckText(field.Bytes());
          break;
        case op_def::kType:
          op_.type = field.Bytes();
          break;
        case op_def::kInput:
          op_.edges.push_back(field.Bytes());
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
    for (const MapEntry &entry : op_.entries) {
      if (entry.name != kUseOrderAttr) (IsPrototypeAttr(entry.name) ? op_.prototype : op_.attrs).push_back(entry);
    }
    recent.schema = &SchemaOf(graph);
    recent.attrs = ReadAttrs(op_.attrs, kOpDepth);
    recent.type = op_.type;
    const bool can_match = fields.size() <= kMaxHashedSize && !LacksSlotNames(op_.prototype);
    recent.input_count = can_match ? input_count : SIZE_MAX;
    recent.output_count = output_count;
    recent.attr_fields = fields.substr(0, kMaxHashedSize);
    return recent;
  }

  Node &AddNode(Graph &graph) {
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
    by_name_.Add(node);
    return node;
  }

  const Schema &SchemaOf(Graph &graph) {
    const size_t sizes[] = {op_.input_descs.size(), op_.output_descs.size(), op_.type.size()};
    key_.assign(reinterpret_cast<const char *>(sizes), sizeof sizes).append(op_.type);
    for (const MapEntry &entry : op_.prototype) key_ += entry.whole;
    if (LacksSlotNames(op_.prototype)) {
      for (const auto *descs : {&op_.input_descs, &op_.output_descs}) {
        for (const std::string_view desc : *descs) key_.append(wire::Find(desc, desc_def::kName).whole).push_back('\0');
      }
    }
    const Schema *&schema = schemas_[key_];
    if (schema == nullptr)
      schema = &graph.AddSchema(ReadPrototype(op_.type, op_.prototype, op_.input_descs, op_.output_descs));
    return *schema;
  }

  const DescPtr &DescOf(std::string_view bytes) {
    if (last_desc_ == nullptr || last_desc_->first != bytes) {
      auto known = descs_.find(bytes);
      if (known == descs_.end()) {
        DescPtr desc = std::make_shared<const TensorDesc>(ReadDesc(bytes, kDescDepth));
        known = descs_.emplace(desc_bytes_.emplace_back(bytes), std::move(desc)).first;
      }
      last_desc_ = &*known;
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

  // Fills sources_, and returns the first edge whose producer is not known.
  template <typename Edges>
  typename Edges::const_iterator FindSources(const Edges &edges) {
    sources_.clear();
    return std::find_if(edges.begin(), edges.end(), [&](std::string_view edge) {
      return sources_.emplace_back(edge.empty() ? nullptr : FindOutput(by_name_, edge)) == nullptr && !edge.empty();
    });
  }

  void Connect(Node &node) {
    size_t slot = 0;
    for (Output *source : sources_) {
      if (source == nullptr) {
        ++slot;
      } else if (source->index == kControl) {
        if (source->node == &node) Fail({"it cannot wait for itself"});
        node.graph->AwaitNew(*source->node, node);
      } else if (slot < node.inputs.size()) {
        node.graph->ConnectNew(*source, node, slot++);
      } else {
        Fail({"input ", slot, " has no descriptor"});
      }
    }
  }

  wire::Source &source_;
  WeightReader *weights_;
  Writer writer_;
  Op op_;
  std::optional<std::string_view> node_name_;  // for messages
  NodesByName by_name_;
  std::vector<Output *> sources_;
  std::string key_;
  std::unordered_map<std::string, const Schema *> schemas_;
  std::deque<std::string> desc_bytes_;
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

std::shared_ptr<Graph> ReadModel(wire::Source source, WeightReader *weights, Writer writer) {
  std::vector<wire::Extent> graphs;
  std::string model_fields, attr_fields;
  for (wire::Stream field(source, source.whole()); field.Next();) {
    if (field.number == model_def::kGraph) {
      graphs.push_back(field.Content());
      CheckGraphCount(graphs.size());
    } else {
      (field.number == model_def::kAttr ? attr_fields : model_fields) += field.Read().whole;
    }
  }
  for (const MapEntry &entry : EntriesIn(attr_fields)) model_fields += entry.whole;
  CheckMessage(kModelDef, model_fields, kModelDepth);
  if (graphs.empty()) wire::Damaged(source.whole().size() == 0 ? "it is empty" : "it holds no graph");

  GraphReader reader(source, weights, writer);
  const std::shared_ptr<Graph> root = reader.Read(graphs.front());
  root->model_fields = std::move(model_fields);
  for (size_t i = 1; i < graphs.size(); ++i) root->AddSubgraph(reader.Read(graphs[i]));
  if (writer == Writer::kCompiler) AddMissingSubgraphs(*root);
  GraphTree(*root);
  return root;
}

}  // namespace esgen::air
