#include <unordered_set>

#include "esgen_error.h"
#include "infer/inference.h"
#include "io/air/names.h"
#include "io/dump/formats.h"
#include "io/dump/text.h"

namespace esgen::dump {
namespace {

std::string EdgeName(const Node &source, int32_t output) { return Concatenate({source.name, ":", output}); }

void PrintNodes(TextWriter &out, const Graph &graph) {
  const std::vector<Node *> nodes = graph.Nodes();
  std::unordered_set<const void *> used;  // outputs, and the nodes that others wait for
  for (const Node *node : nodes) {
    for (const Input &input : node->inputs) used.insert(input.source);
    for (const Node *source : node->extras().control_inputs) used.insert(source);
  }
  for (const Node *node : nodes) {
    out.Open("node");
    for (const Input &input : node->inputs) {
      out.String("input", input.source != nullptr ? EdgeName(*input.source->node, input.source->index) : "");
    }
    for (const Node *source : node->extras().control_inputs) out.String("input", EdgeName(*source, kControl));
    for (const Output &output : node->outputs) {
      if (used.count(&output) > 0) out.String("output", EdgeName(*node, output.index));
    }
    if (used.count(node) > 0) out.String("output", EdgeName(*node, kControl));
    out.String("name", node->name);
    out.String("op_type", "ge:" + node->type());
    out.Close();
  }
}

// GE lists the dimensions of all the node's outputs here, and the type of the last; this takes the one that is meant.
void PrintValueInfo(TextWriter &out, std::string_view field, const Node &node, int32_t output) {
  out.Open(field);
  out.String("name", node.name);
  out.Open("type");
  out.Open("tensor_type");
  if (static_cast<size_t>(output) < node.outputs.size()) {
    const DescPtr current = infer::CurrentDesc(const_cast<Node &>(node), node.inputs.size() + output);
    const TensorDesc &desc = Deref(current);
    if (const int type = OnnxType(desc.dtype)) out.Word("elem_type", std::to_string(type));
    out.Open("shape");
    for (const int64_t size : desc.shape) {
      out.Open("dim");
      out.Word("dim_value", std::to_string(size));
      out.Close();
    }
    out.Close();
  }
  for (int open = 0; open < 3; ++open) out.Close();
}

void PrintInterface(TextWriter &out, const Graph &graph, bool with_inputs) {
  if (!graph.name.empty()) out.String("name", graph.name);
  if (with_inputs) {
    for (const Node *input : graph.inputs) {
      if (!input->removed) PrintValueInfo(out, "input", *input, 0);
    }
  }
  for (const Output *output : graph.outputs) {
    if (IsLive(output)) PrintValueInfo(out, "output", *output->node, output->index);
  }
}

}  // namespace

int OnnxType(DataType type) {
  constexpr std::pair<DataType, int> kTypes[] = {
      {ge::DT_FLOAT, 1},          {ge::DT_UINT8, 2},       {ge::DT_INT8, 3},    {ge::DT_UINT16, 4},
      {ge::DT_INT16, 5},          {ge::DT_INT32, 6},       {ge::DT_INT64, 7},   {ge::DT_BOOL, 9},
      {ge::DT_FLOAT16, 10},       {ge::DT_DOUBLE, 11},     {ge::DT_UINT32, 12}, {ge::DT_UINT64, 13},
      {ge::DT_FLOAT8_E4M3FN, 17}, {ge::DT_FLOAT8_E5M2, 19}};
  for (const auto &[ours, theirs] : kTypes) {
    if (ours == type) return theirs;
  }
  return 0;
}

void PrintOnnx(const Graph &top, Buffer &buffer) {
  TextWriter out(buffer);
  out.Word("ir_version", "6");
  if (!top.name.empty()) out.String("producer_name", top.name);
  out.Open("graph");
  PrintNodes(out, top);
  for (const Graph *subgraph : air::GraphTree(top)) {
    if (subgraph == &top) continue;
    out.Open("node");
    out.String("name", subgraph->name);
    out.String("op_type", "subgraph");
    out.Open("attribute");
    out.String("name", "graph");
    out.Open("g");
    PrintNodes(out, *subgraph);
    PrintInterface(out, *subgraph, true);
    out.Close();
    out.Word("type", "GRAPH");
    out.Close();
    out.Close();
  }
  PrintInterface(out, top, false);
  out.Close();
}

}  // namespace esgen::dump
