#include "es_graph_editor.h"

#include "api/access.h"
#include "core/edit.h"

namespace ge::es {
namespace {

esgen::Graph &EditedGraph(const EsGraphEditor &editor) {
  return esgen::Access::Of(editor.GetCGraphBuilder()).OpenGraph();
}

esgen::Output &OutputIn(const EsTensorHolder &tensor) { return esgen::Access::Of(tensor.GetCTensorHolder()); }

}  // namespace

using esgen::Access;
using esgen::StatusOf;

EsGraphEditor::EsGraphEditor(const Graph &graph)
    : EsGraphBuilder(esgen::ResultOf([&] { return Access::Wrap(esgen::Builder::Editing(Access::Of(graph))); })) {}

EsTensorHolder EsGraphEditor::OutputOf(const GNode &node, int32_t index) const {
  return esgen::ResultOf([&] {
    EditedGraph(*this).CheckOwn(Access::Of(node));
    return GetCGraphBuilder()->GetTensorHolderFromNode(node, index);
  });
}

EsTensorHolder EsGraphEditor::InputOf(const GNode &node, int32_t index) const {
  esgen::Output *source = nullptr;
  const Status status = StatusOf([&] {
    EditedGraph(*this).CheckOwn(Access::Of(node));
    source = Access::Of(node).InputAt(index).source;
  });
  if (status != SUCCESS) return esgen::Failed<EsCTensorHolder *>();
  return source != nullptr ? OutputOf(Access::Wrap(*source->node), source->index) : EsTensorHolder();
}

Status EsGraphEditor::ReplaceAllUses(const EsTensorHolder &from, const EsTensorHolder &to) {
  return StatusOf([&] { esgen::ReplaceAllUses(EditedGraph(*this), OutputIn(from), OutputIn(to)); });
}

Status EsGraphEditor::InsertAfter(const EsTensorHolder &from, const EsTensorHolder &to) {
  return StatusOf([&] { esgen::InsertAfter(EditedGraph(*this), OutputIn(from), OutputIn(to)); });
}

Status EsGraphEditor::ReplaceNode(const GNode &node, const std::vector<EsTensorHolder> &results) {
  return StatusOf([&] {
    std::vector<esgen::Output *> outputs;
    for (const EsTensorHolder &result : results) outputs.push_back(result.IsAbsent() ? nullptr : &OutputIn(result));
    esgen::ReplaceNode(EditedGraph(*this), Access::Of(node), outputs);
  });
}

Status EsGraphEditor::SetOutputs(const std::vector<EsTensorHolder> &outputs) {
  return StatusOf([&] {
    if (outputs.empty()) Access::StateOf(GetCGraphBuilder()).CheckNoFailure("the list of outputs is empty");
    Access::Of(GetCGraphBuilder()).SetOutputs(Access::Of(outputs));
  });
}

std::vector<EsTensorHolder> EsGraphEditor::Splice(const Graph &piece, const std::vector<EsTensorHolder> &inputs) {
  return esgen::ResultOf([&] {
    std::vector<EsTensorHolder> holders;
    for (esgen::Output *output : esgen::Splice(EditedGraph(*this), Access::Of(piece), Access::Of(inputs)).outputs)
      holders.emplace_back(Access::Wrap(GetCGraphBuilder(), *output));
    return holders;
  });
}

Status EsGraphEditor::RemoveDeadNodes() {
  return StatusOf([&] { esgen::RemoveDeadNodes(EditedGraph(*this)); });
}

}  // namespace ge::es
