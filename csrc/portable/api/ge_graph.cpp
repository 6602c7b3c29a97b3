#include <ostream>

#include "api/access.h"
#include "core/edit.h"
#include "io/air/air.h"
#include "io/dump/dump.h"
#include "io/load.h"

namespace ge {
namespace {

using esgen::Access;
using esgen::StatusOf;

std::vector<GNode> WrapAll(const std::vector<esgen::Node *> &nodes) {
  std::vector<GNode> wrapped;
  wrapped.reserve(nodes.size());
  for (esgen::Node *node : nodes) wrapped.push_back(Access::Wrap(*node));
  return wrapped;
}

GraphPtr ShareGraph(std::shared_ptr<esgen::Graph> graph) {
  return graph ? std::make_shared<Graph>(Access::Wrap(std::move(graph))) : nullptr;
}

esgen::DumpFormat CheckedDumpFormat(Graph::DumpFormat format) {
  if (format > Graph::DumpFormat::kReadable) esgen::Fail({static_cast<uint32_t>(format), " is no dump format"});
  return static_cast<esgen::DumpFormat>(format);
}

}  // namespace

Graph::Graph(const char_t *name) : graph_(std::make_shared<esgen::Graph>(AscendString(name).GetString())) {}

const std::string &Graph::GetName() const {
  static const std::string kNone;
  return graph_ ? graph_->name : kNone;
}

graphStatus Graph::GetName(AscendString &name) const {
  return StatusOf([&] { name = esgen::ToAscend(Access::Of(*this).name); });
}

graphStatus Graph::GetAttr(const AscendString &name, AttrValue &value) const {
  return graph_ ? esgen::ReadAttr(graph_->attrs, name, value) : GRAPH_FAILED;
}

graphStatus Graph::SetAttr(const AscendString &name, const AttrValue &value) {
  return StatusOf([&] { Access::Of(*this).attrs.Set(esgen::View(name), esgen::Value(Access::Of(value))); });
}

graphStatus Graph::CopyFrom(const Graph &source) {
  return StatusOf([&] {
    const esgen::Graph &from = Access::Of(source);
    if (graph_ && !graph_->name.empty()) return esgen::Assign(*graph_, from);  // As in GE, other handles see it too.
    graph_ = esgen::Clone(from, from.name);
  });
}

std::vector<GNode> Graph::GetDirectNode() const { return graph_ ? WrapAll(graph_->Nodes()) : std::vector<GNode>(); }

std::vector<GNode> Graph::GetAllNodes() const { return graph_ ? WrapAll(graph_->AllNodes()) : std::vector<GNode>(); }

GNodePtr Graph::FindNodeByName(const AscendString &name) const {
  esgen::Node *node = graph_ ? graph_->Find(esgen::View(name)) : nullptr;
  return node != nullptr ? std::make_shared<GNode>(Access::Wrap(*node)) : nullptr;
}

graphStatus Graph::RemoveNode(GNode &node, bool contain_subgraph) {
  return StatusOf([&] {
    esgen::Graph &graph = Access::Of(*this);
    esgen::Node &removed = Access::Of(node);
    (contain_subgraph && &removed.graph->Root() == &graph ? *removed.graph : graph).Remove(removed);
  });
}

graphStatus Graph::SetOutputs(const std::vector<std::pair<GNode, int32_t>> &outputs) {
  return StatusOf([&] {
    esgen::Graph &graph = Access::Of(*this);
    std::vector<esgen::Output *> results;
    for (const auto &[node, index] : outputs) results.push_back(&Access::Of(node).OutputAt(index));
    esgen::Builder::Editing(graph)->SetOutputs(results);
  });
}

graphStatus Graph::AddDataEdge(GNode &source, int32_t output, GNode &target, int32_t input) {
  return StatusOf([&] { Access::Of(*this).Connect(Access::Of(source).OutputAt(output), Access::Of(target), input); });
}

graphStatus Graph::AddControlEdge(GNode &source, GNode &target) {
  return StatusOf([&] { Access::Of(*this).AddControlEdge(Access::Of(source), Access::Of(target)); });
}

graphStatus Graph::RemoveEdge(GNode &source, int32_t output, GNode &target, int32_t input) {
  return StatusOf(
      [&] { Access::Of(*this).Disconnect(Access::Of(source).OutputAt(output), Access::Of(target), input); });
}

std::vector<GraphPtr> Graph::GetAllSubgraphs() const {
  std::vector<GraphPtr> subgraphs;
  if (!graph_) return subgraphs;
  for (const auto &subgraph : graph_->subgraphs()) subgraphs.push_back(ShareGraph(subgraph));
  return subgraphs;
}

GraphPtr Graph::GetSubGraph(const char_t *name) const {
  return graph_ && name != nullptr ? ShareGraph(graph_->FindSubgraph(name)) : nullptr;
}

graphStatus Graph::AddSubGraph(const Graph &subgraph) {
  return StatusOf([&] { Access::Of(*this).AddSubgraph(Access::Of(subgraph).shared_from_this()); });
}

graphStatus Graph::RemoveSubgraph(const char_t *name) {
  return StatusOf([&] { Access::Of(*this).RemoveSubgraph(esgen::Required(name, "the subgraph's name")); });
}

graphStatus Graph::SaveToFile(const char_t *path) const {
  return StatusOf([&] { esgen::SaveAir(Access::Of(*this), std::string(esgen::Required(path, "the path"))); });
}

graphStatus Graph::LoadFromFile(const char_t *path) {
  return StatusOf([&] { graph_ = esgen::LoadGraph(std::string(esgen::Required(path, "the path"))); });
}

graphStatus Graph::LoadFromMem(const uint8_t *data, size_t size) {
  return StatusOf(
      [&] { graph_ = esgen::DecodeGraph({reinterpret_cast<const char *>(data), data != nullptr ? size : 0}); });
}

graphStatus Graph::Dump(DumpFormat format, std::ostream &stream) const {
  return StatusOf([&] {
    esgen::Dump(Access::Of(*this), CheckedDumpFormat(format), [&](std::string_view text) {
      if (!(stream << text)) esgen::Fail({"cannot write the dump to the stream"});
    });
  });
}

graphStatus Graph::DumpToFile(DumpFormat format, const AscendString &suffix) const {
  return StatusOf([&] { esgen::DumpToFile(Access::Of(*this), CheckedDumpFormat(format), esgen::View(suffix)); });
}

}  // namespace ge
