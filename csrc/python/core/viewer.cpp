#include "viewer.h"

#include <unordered_set>

#include "esgen_check.h"
#include "infer/inference.h"
#include "io/air/enums.h"
#include "io/air/names.h"
#include "io/air/values.h"
#include "io/dump/formats.h"

namespace esgen::python {
namespace viewer {

constexpr int kMaxNesting = 30;          // Each level takes three of the hundred messages that protobuf nests.
constexpr size_t kMaxShownBytes = 4096;  // Of a constant. A larger one shows its type and shape.
constexpr size_t kMaxShownItems = 100;
constexpr std::string_view kDomain = "ge";

// The numbers of ONNX's fields.
// clang-format off
namespace model { enum : uint32_t { kIrVersion = 1, kProducer = 2, kGraph = 7, kOpsetImport = 8 }; }
namespace graph { enum : uint32_t { kNode = 1, kName = 2, kInitializer = 5, kInput = 11, kOutput = 12, kValueInfo = 13 }; }
namespace node { enum : uint32_t { kInput = 1, kOutput = 2, kName = 3, kType = 4, kAttribute = 5, kDomain = 7, kMetadata = 9 }; }
namespace attribute {
enum : uint32_t { kName = 1, kFloat = 2, kInt = 3, kString = 4, kTensor = 5, kGraph = 6, kFloats = 7, kInts = 8, kType = 20 };
}
namespace tensor { enum : uint32_t { kDims = 1, kType = 2, kName = 8, kRawData = 9 }; }
namespace value_info { enum : uint32_t { kName = 1, kType = 2, kDoc = 3 }; }
enum : uint32_t { kFirst = 1, kSecond = 2 };  // Of the messages that have no more.
// clang-format on

// GE's own dumps leave these out.
int ElementType(DataType type) {
  constexpr std::pair<DataType, int> kMore[] = {
      {ge::DT_STRING, 8}, {ge::DT_COMPLEX64, 14}, {ge::DT_COMPLEX128, 15}, {ge::DT_BF16, 16}, {ge::DT_INT4, 22}};
  for (const auto &[ours, theirs] : kMore) {
    if (ours == type) return theirs;
  }
  return dump::OnnxType(type);
}

// For the attributes that ONNX has no type for.
struct AttrText {
  std::string operator()(int64_t value) const { return std::to_string(value); }
  std::string operator()(bool value) const { return value ? "True" : "False"; }
  std::string operator()(const std::string &value) const { return air::Printable(value); }
  std::string operator()(DataType type) const {
    return NameOf(type).empty() ? (*this)(int64_t{type}) : std::string(NameOf(type));
  }
  template <typename T>
  std::string operator()(const T &) const {
    return "(not shown)";
  }
  template <typename T>
  std::string operator()(const std::vector<T> &items) const {
    std::string text;
    for (size_t i = 0; i < std::min(items.size(), kMaxShownItems); ++i)
      text += (i > 0 ? ", " : "") + (*this)(T(items[i]));
    return "[" + text + (items.size() > kMaxShownItems ? ", ...]" : "]");
  }
};

class GraphWriter {
 public:
  // Netron joins tensors of one name, even across graphs, so those of a subgraph get a prefix.
  GraphWriter(wire::Writer &out, const Graph &graph, int depth)
      : out_(out), graph_(graph), depth_(depth), prefix_(depth > 0 ? graph.name + "/" : "") {}

  void Write() {
    if (depth_ > kMaxNesting) {
      Fail({"subgraph ", air::Quoted(graph_.name), " is nested more than ", kMaxNesting, " deep, too deep to view"});
    }
    out_.Bytes(graph::kName, air::CheckText(graph_.name));
    const std::vector<Node *> nodes = graph_.Nodes();
    for (const Node *each : nodes)
      awaited_.insert(each->extras().control_inputs.begin(), each->extras().control_inputs.end());
    for (const Node *each : nodes) {
      if (WriteInNetronsWay(*each)) continue;
      out_.Message(graph::kNode, [&] { WriteNode(*each); });
      for (const Output &output : each->outputs) Describe(graph::kValueInfo, output);
    }
  }

 private:
  // Netron draws inputs, constants and outputs in its own way, which has no room for control edges.
  bool WriteInNetronsWay(const Node &each) {
    if (awaited_.count(&each) > 0 || !each.extras().control_inputs.empty()) return false;
    if (each.IsNetOutput() && each.outputs.empty()) {
      for (const Input &input : each.inputs) {
        if (input.source != nullptr) Describe(graph::kOutput, *input.source);
      }
      return true;
    }
    const auto is_connected = [](const Input &input) { return input.source != nullptr; };
    if (each.outputs.size() != 1 || std::any_of(each.inputs.begin(), each.inputs.end(), is_connected)) return false;
    if (IsInputType(each.type())) Describe(graph::kInput, each.outputs[0]);
    if (each.IsConstant()) {
      const Tensor *value = each.attrs.Get<Tensor>("value");
      out_.Message(graph::kInitializer, [&] {
        WriteName(tensor::kName, each, 0);
        WriteTensor(value != nullptr ? *value : Tensor{each.outputs[0].desc, {}});
      });
    }
    return IsInputType(each.type()) || each.IsConstant();
  }

  void WriteNode(const Node &each) {
    std::vector<std::string> &slots = slot_names_[each.schema];
    if (slots.empty()) slots = SlotNames(each.schema->inputs);
    std::string labels;  // Netron reads them as a Python list.
    const auto add_input = [&](std::string label, const Node &source, int32_t output) {
      WriteName(node::kInput, source, output);
      std::replace_if(label.begin(), label.end(), [](char c) { return c == '\'' || c == '\\' || c == '\n'; }, '_');
      labels.append(labels.empty() ? "'" : ", '").append(label) += '\'';
    };
    for (size_t slot = 0; slot < each.inputs.size(); ++slot) {
      const Output *source = each.inputs[slot].source;
      if (source != nullptr) add_input(slot < slots.size() ? slots[slot] : "", *source->node, source->index);
    }
    for (const Node *source : each.extras().control_inputs) add_input("after", *source, kControl);
    for (const Output &output : each.outputs) WriteName(node::kOutput, each, output.index);
    if (awaited_.count(&each) > 0) WriteName(node::kOutput, each, kControl);
    out_.Bytes(node::kName, air::CheckText(each.name));
    out_.Bytes(node::kType, air::CheckText(each.type()));
    out_.Bytes(node::kDomain, kDomain);
    out_.Message(node::kMetadata, [&] {
      out_.Bytes(kFirst, "input_names");
      out_.Bytes(kSecond, "[" + labels + "]");
    });
    for (const Attr &attr : each.attrs)
      WriteAttribute(air::Printable(attr.name), [&] { return WriteValue(attr.value); });
    size_t number = 0;
    for (const SubgraphRef &ref : each.extras().subgraphs) {
      WriteAttribute(Concatenate({"subgraph ", number++}), [&] {
        out_.Message(attribute::kGraph,
                     [&] { GraphWriter(out_, *graph_.FindSubgraph(ref.graph), depth_ + 1).Write(); });
        return attribute::kGraph;
      });
    }
  }

  // `write` returns the field that it filled. ONNX's number for that type is one less.
  template <typename Write>
  void WriteAttribute(std::string_view name, Write write) {
    out_.Message(node::kAttribute, [&] {
      out_.Bytes(attribute::kName, name);
      const uint32_t field = write();
      out_.Int(attribute::kType, field - 1);
    });
  }

  uint32_t WriteValue(const Value &value) {
    if (const auto *number = std::get_if<int64_t>(&value)) return out_.Int(attribute::kInt, *number), attribute::kInt;
    if (const auto *real = std::get_if<float>(&value)) return out_.Float(attribute::kFloat, *real), attribute::kFloat;
    if (const auto *ints = std::get_if<Dims>(&value)) return out_.PackedInts(attribute::kInts, *ints), attribute::kInts;
    if (const auto *reals = std::get_if<std::vector<float>>(&value)) {
      out_.PackedFloats(attribute::kFloats, *reals);
      return attribute::kFloats;
    }
    if (const auto *held = std::get_if<Tensor>(&value)) {
      out_.Message(attribute::kTensor, [&] { WriteTensor(*held); });
      return attribute::kTensor;
    }
    out_.Bytes(attribute::kString, std::visit(AttrText(), value));
    return attribute::kString;
  }

  void WriteTensor(const Tensor &value) {
    const TensorDesc &desc = Deref(value.desc);
    out_.PackedInts(tensor::kDims, desc.shape);
    out_.Int(tensor::kType, ElementType(desc.dtype));
    const bool is_shown = ElementType(desc.dtype) != 0 && desc.dtype != ge::DT_STRING && value.bytes.size > 0;
    if (is_shown && value.bytes.size <= kMaxShownBytes) out_.Bytes(tensor::kRawData, air::View(value.bytes));
  }

  void WriteName(uint32_t field, const Node &source, int32_t output) {
    name_.assign(prefix_).append(source.name);
    if (output != 0 || source.name.find(':') != std::string::npos) name_.append(":").append(std::to_string(output));
    out_.Bytes(field, name_);
  }

  void Describe(uint32_t field, const Output &output) {
    out_.Message(field, [&] {
      WriteName(value_info::kName, *output.node, output.index);
      const infer::TensorInfo &facts = infer::InfoOf(output);
      if (facts.IsBlank()) return;
      out_.Message(value_info::kType, [&] { out_.Message(kFirst, [&] { WriteTensorType(facts); }); });
      const TensorDesc &desc = Deref(output.desc);
      if (infer::WasConverted(desc)) {
        out_.Bytes(value_info::kDoc, Concatenate({infer::ToString(facts), ", stored as ", ToString(desc.shape), " ",
                                                  air::LayoutName(desc.format)}));
      } else if (facts.has_layout() || ElementType(facts.dtype) == 0) {
        out_.Bytes(value_info::kDoc, infer::ToString(facts));
      }
    });
  }

  void WriteTensorType(const infer::TensorInfo &facts) {
    out_.Int(kFirst, ElementType(facts.dtype));
    const std::optional<Dims> shape = facts.shape();
    if (!shape) return;
    out_.Message(kSecond, [&] {
      for (const int64_t size : *shape) {
        out_.Message(kFirst, [&] { size >= 0 ? out_.Int(kFirst, size) : out_.Bytes(kSecond, "?"); });
      }
    });
  }

  wire::Writer &out_;
  const Graph &graph_;
  const int depth_;
  const std::string prefix_;
  std::string name_;
  std::unordered_set<const Node *> awaited_;
  std::unordered_map<const Schema *, std::vector<std::string>> slot_names_;
};

}  // namespace viewer

std::string ViewerModel(const Graph &top) {
  using namespace viewer;
  air::GraphTree(top);  // So that every subgraph is found.
  wire::Writer out;
  out.Int(model::kIrVersion, 10);
  out.Bytes(model::kProducer, "ESGen");
  out.Message(model::kGraph, [&] { GraphWriter(out, top, 0).Write(); });
  out.Message(model::kOpsetImport, [&] {
    out.Bytes(kFirst, kDomain);
    out.Int(kSecond, 1);
  });
  return out.Take();
}

}  // namespace esgen::python
