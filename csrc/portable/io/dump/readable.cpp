#include <cmath>
#include <cstring>
#include <unordered_map>

#include "esgen_error.h"
#include "infer/inference.h"
#include "io/air/names.h"
#include "io/dump/formats.h"
#include "io/dump/text.h"

namespace esgen::dump {
namespace {

// Joins texts with commas, leaving out the empty ones.
class Joined {
 public:
  void Add(std::string_view item) {
    if (!item.empty()) text_.append(text_.empty() ? "" : ", ").append(item);
  }
  const std::string &text() const { return text_; }
  // Empty if there were no items.
  std::string Within(std::string_view open, std::string_view close) const {
    return text_.empty() ? "" : Concatenate({open, text_, close});
  }

 private:
  std::string text_;
};

std::string Fixed(double value) { return FormatReal("%.*f", 6, value); }

double HalfValue(uint16_t bits) {
  const int exponent = bits >> 10 & 0x1F, fraction = bits & 0x3FF;
  const double magnitude = exponent == 0x1F ? (fraction == 0 ? HUGE_VAL : NAN)
                           : exponent == 0  ? std::ldexp(fraction, -24)
                                            : std::ldexp(fraction + 0x400, exponent - 25);
  return std::copysign(magnitude, bits >> 15 ? -1 : 1);
}

template <typename T>
T Load(const uint8_t *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// Empty for the types that GE does not print.
std::string ElementText(DataType type, const uint8_t *bytes) {
  // clang-format off
  switch (type) {
    case ge::DT_FLOAT16: return Fixed(HalfValue(Load<uint16_t>(bytes)));
    case ge::DT_FLOAT: return Fixed(Load<float>(bytes));
    case ge::DT_DOUBLE: return Fixed(Load<double>(bytes));
    case ge::DT_BOOL: return *bytes != 0 ? "true" : "false";
    case ge::DT_INT8: return std::to_string(Load<int8_t>(bytes));
    case ge::DT_INT16: return std::to_string(Load<int16_t>(bytes));
    case ge::DT_INT32: return std::to_string(Load<int32_t>(bytes));
    case ge::DT_INT64: return std::to_string(Load<int64_t>(bytes));
    case ge::DT_UINT8: return std::to_string(*bytes);
    case ge::DT_UINT16: return std::to_string(Load<uint16_t>(bytes));
    case ge::DT_UINT32: return std::to_string(Load<uint32_t>(bytes));
    case ge::DT_UINT64: return std::to_string(Load<uint64_t>(bytes));
    default: return "";
  }
  // clang-format on
}

// An empty text leaves the value out, as GE does with empty strings and lists.
struct ValueText {
  std::string operator()(int64_t value) const { return std::to_string(value); }
  std::string operator()(float value) const { return Fixed(value); }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(const std::string &value) const { return value.empty() ? "" : Quoted(value); }
  std::string operator()(DataType type) const {
    return std::string(type == ge::DT_BF16 ? "DT_BFLOAT16" : NameOf(type));
  }
  std::string operator()(const Encoded &) const { return ""; }

  std::string operator()(const Tensor &tensor) const {
    constexpr size_t kShownAtEachEnd = 3;
    constexpr uint8_t kZeros[8] = {};
    const DataType type = Deref(tensor.desc).dtype;
    if (ElementText(type, kZeros).empty()) return "<not_supported>";
    if (tensor.bytes.size == 0) return "<empty>";
    const size_t size = BitsOf(type) / 8, count = tensor.bytes.size / size;
    if (tensor.bytes.size % size != 0) return "<invalid>";
    std::string text;
    for (size_t i = 0; i < count; ++i) {
      text += i == 0 ? "[" : " ";
      if (i == kShownAtEachEnd && count > 2 * kShownAtEachEnd) {
        text += "... ";
        i = count - kShownAtEachEnd;
      }
      text += ElementText(type, tensor.bytes.data.get() + i * size);
    }
    return text + "]";
  }

  template <typename T>
  std::string operator()(const std::vector<T> &values) const {
    Joined items;
    for (const T &value : values) items.Add((*this)(value));
    return items.Within("{", "}");
  }

  static std::string Quoted(const std::string &value) { return "\"" + air::Printable(value) + "\""; }
};

std::string Reference(std::string_view name) { return "%" + air::Printable(name); }

class GraphPrinter {
 public:
  GraphPrinter(const Graph &graph, Buffer &buffer) : buffer_(buffer), text_(buffer.text), nodes_(graph.Nodes()) {
    int64_t count = 0;
    for (const Node *node : nodes_) {
      if (node->outputs.size() < 2) continue;
      for (const Output &output : node->outputs) elements_[&output].number = count++;
    }
    for (const Node *node : nodes_) {
      for (const Input &input : node->inputs) {
        if (const auto element = elements_.find(input.source); element != elements_.end()) ++element->second.users;
      }
    }
    text_ += "graph(\"" + air::Printable(graph.name) + "\"):\n";
  }

  // Returns the names of the subgraphs that it met.
  std::vector<std::string_view> Print() {
    std::string results;
    std::vector<std::string_view> subgraphs;
    for (const Node *node : nodes_) {
      if (node->type() == "NetOutput") {
        results += Results(*node);
        continue;
      }
      PrintNode(*node);
      buffer_.FlushIfFull();
      for (const SubgraphRef &ref : node->extras().subgraphs) subgraphs.push_back(ref.graph);
    }
    if (!results.empty()) text_ += "\n  " + results + "\n";
    return subgraphs;
  }

 private:
  // An output of a node that has several gets a line and a name of its own.
  struct Element {
    int64_t number = 0;
    int64_t users = 0;
  };

  std::string ValueName(const Output &output) const {
    if (output.node->outputs.size() < 2) return Reference(output.node->name);
    const int64_t number = elements_.at(&output).number;
    return number == 0 ? "%ret" : Concatenate({"%ret_", number});
  }

  void PrintNode(const Node &node) {
    Joined parts;
    parts.Add(Inputs(node).Within("inputs = (", ")"));
    parts.Add(Attributes(node).Within("attrs = {", "}"));
    // GE calls it #users, though it counts the outputs.
    text_ += Concatenate({"  ", Reference(node.name), " : [#users=", node.outputs.size(),
                          "] = Node[type=", air::Printable(node.type()), "] (", parts.text(), ")"});
    EndLine(node.outputs.size() == 1 ? infer::InfoOf(node.outputs[0]) : infer::kNothingKnown);
    if (node.outputs.size() < 2) return;
    for (const Output &output : node.outputs) {
      text_ += Concatenate({"  ", ValueName(output), " : [#users=", elements_.at(&output).users,
                            "] = get_element[node=", Reference(node.name), "](", output.index, ")"});
      EndLine(infer::InfoOf(output));
    }
  }

  void EndLine(const infer::TensorInfo &info) {
    if (!info.IsBlank()) text_.append("  # ").append(infer::ToString(info));
    text_ += '\n';
  }

  Joined Inputs(const Node &node) const {
    Joined inputs;
    size_t slot = 0;
    const auto add = [&](const std::string &name) {
      if (const Output *source = node.inputs[slot++].source) inputs.Add(name + "=" + ValueName(*source));
    };
    const size_t first = node.type() == "For" ? 1 : 0;  // The body's input 0 is the counter.
    for (const Port &port : node.schema->inputs) {
      const std::string name = air::Printable(port.name);
      for (size_t i = 0; i < port.slot_count && slot < node.inputs.size(); ++i) {
        add(port.kind == ESGEN_DYNAMIC ? Concatenate({name, "_", first + i}) : name);
      }
    }
    while (slot < node.inputs.size()) add(Concatenate({"_input_", slot}));
    return inputs;
  }

  static Joined Attributes(const Node &node) {
    Joined attrs;
    size_t count = 0;
    for (const SubgraphRef &ref : node.extras().subgraphs) {
      const bool slot_is_known = !node.schema->encoded_attrs;
      attrs.Add((slot_is_known ? ref.slot : Concatenate({"_graph_", count++})) + ": " + Reference(ref.graph));
    }
    std::unordered_map<const Value *, bool> shown;  // A damaged file may list one name many times.
    for (const std::string &name : node.schema->attr_names) {
      const Value *value = node.attrs.Find(name);
      if (value == nullptr || !shown.emplace(value, true).second) continue;
      const std::string text = std::visit(ValueText(), *value);
      if (!text.empty()) attrs.Add(air::Printable(name) + ": " + text);
    }
    return attrs;
  }

  std::string Results(const Node &net_output) const {
    std::vector<std::string> names;
    for (const Input &input : net_output.inputs) {
      if (input.source != nullptr) names.push_back(ValueName(*input.source));
    }
    Joined results;
    for (size_t i = 0; i < names.size(); ++i) {
      results.Add(names.size() == 1 ? names[i] : Concatenate({"output_", i, "=", names[i]}));
    }
    return results.Within("return (", ")");
  }

  Buffer &buffer_;
  std::string &text_;
  const std::vector<Node *> nodes_;
  std::unordered_map<const Output *, Element> elements_;
};

}  // namespace

void PrintReadable(const Graph &top, Buffer &buffer) {
  air::GraphTree(top);  // so that every subgraph is found, and only once
  for (std::vector<const Graph *> pending{&top}; !pending.empty();) {
    if (pending.back() != &top) buffer.text += '\n';
    const std::vector<std::string_view> subgraphs = GraphPrinter(*pending.back(), buffer).Print();
    pending.pop_back();
    for (auto name = subgraphs.rbegin(); name != subgraphs.rend(); ++name) {
      pending.push_back(top.FindSubgraph(*name).get());
    }
  }
}

}  // namespace esgen::dump
