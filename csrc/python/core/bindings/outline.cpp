// A whole graph in one call, for Python code that walks every node and would spend its time crossing over.
#include <type_traits>
#include <unordered_map>

#include "bindings.h"
#include "io/air/values.h"

namespace esgen::python {
namespace {

constexpr size_t kLargestComparedTensor = 1024;

// Bytes that are equal only if the things that were added are.
class Key {
 public:
  template <typename T, typename = std::enable_if_t<std::is_scalar_v<T>>>
  void Add(T value) {
    bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
  }
  template <typename T>
  void Add(const std::vector<T> &items) {
    Add(items.size());
    for (const T &item : items) Add(item);
  }
  void Add(const std::string &text) {
    Add(text.size());
    bytes += text;
  }
  void Add(const Encoded &value) { Add(value.attr_def); }
  void Add(const DescPtr &desc) {
    const auto [entry, is_new] = desc_numbers_.try_emplace(desc.get());
    if (is_new) entry->second = descs_.try_emplace(air::EncodeDesc(Deref(desc)), descs_.size()).first->second;
    Add(entry->second);
  }
  void Add(const Tensor &tensor) {
    if (tensor.bytes.size > kLargestComparedTensor) return Add(tensor.bytes.data.get());
    bytes.append(reinterpret_cast<const char *>(tensor.bytes.data.get()), tensor.bytes.size);
  }

  std::string bytes;

 private:
  std::unordered_map<const TensorDesc *, size_t> desc_numbers_;
  std::unordered_map<std::string, size_t> descs_;
};

void AddForm(Key &key, const Node &node) {
  const bool is_source = node.inputs.size() == 0 && !node.IsConstant();
  const bool stands_alone = is_source || node.IsVariable() || !node.extras().subgraphs.empty();
  key.Add(stands_alone ? &node : nullptr), key.Add(node.schema), key.Add(node.inputs.size());
  for (const Input &input : node.inputs) key.Add(IsLive(input.source)), key.Add(input.desc);
  for (const Output &output : node.outputs) key.Add(output.desc);
  key.Add(node.outputs.size()), key.Add(node.EdgeCount() > node.inputs.size());
  for (const Attr &attr : node.attrs) {
    key.Add(attr.name), key.Add(attr.value.index());
    if (const auto *tensor = std::get_if<Tensor>(&attr.value)) key.Add(tensor->desc), key.Add(tensor->bytes.size);
  }
}

void AddAttrs(Key &key, const Node &node) {
  for (const Attr &attr : node.attrs) std::visit([&](const auto &value) { key.Add(value); }, attr.value);
}

py::object FormatOf(const Input &input) {
  return IsLive(input.source) ? py::cast(int{Deref(input.desc).format}) : py::none();
}

// See esgen/graph/outline.py for the fields.
py::tuple Outline(const Graph &graph, const py::list &sought, bool control_edges) {
  const std::vector<Node *> nodes = graph.SortedNodes(nullptr, control_edges);
  std::unordered_map<const Node *, size_t> positions(nodes.size());
  for (const Node *node : nodes) positions.emplace(node, positions.size());

  std::unordered_map<std::string, size_t> form_numbers, kind_numbers;
  py::list names, kinds, edges, examples, forms, slot_formats;
  Key key;
  for (Node *node : nodes) {
    key.bytes.clear();
    AddForm(key, *node);
    const size_t form = form_numbers.try_emplace(key.bytes, form_numbers.size()).first->second;
    if (form == slot_formats.size()) slot_formats.append(Map(node->inputs, FormatOf));
    key.bytes.clear();
    key.Add(form);
    AddAttrs(key, *node);
    const auto [kind, is_new] = kind_numbers.try_emplace(key.bytes, kind_numbers.size());
    if (is_new) examples.append(Share(node)), forms.append(form);

    py::tuple incoming(node->EdgeCount());
    for (size_t edge = 0; edge < node->EdgeCount(); ++edge) {
      const auto producer = positions.find(node->Producer(edge));
      if (producer == positions.end()) {
        incoming[edge] = py::none();
      } else {
        const int32_t output = edge < node->inputs.size() ? node->inputs[edge].source->index : kControl;
        incoming[edge] = py::make_tuple(producer->second, output);
      }
    }
    names.append(Str(node->name)), kinds.append(kind->second), edges.append(incoming);
  }
  const py::list found = Map(sought, [&](py::handle node) { return positions.at(node.cast<const Node *>()); });
  return py::make_tuple(names, kinds, edges, examples, forms, slot_formats, found);
}

py::set OperatorTypes(const Graph &graph) {
  std::unordered_set<const Schema *> seen;
  py::set types;
  for (const Node *node : graph.AllNodes()) {
    if (seen.insert(node->schema).second) types.add(Str(node->type()));
  }
  return types;
}

}  // namespace

void BindOutline(py::module_ &module) {
  module.def("outline", Outline);
  module.def("operator_types", OperatorTypes);
}

}  // namespace esgen::python
