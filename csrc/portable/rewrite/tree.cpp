#include "rewrite/tree.h"

#include "core/edit.h"
#include "rewrite/journal.h"
#include "rewrite/region.h"

namespace esgen::rewrite {
namespace {

// Keeps each graph alive, and with it the nodes that are removed from it.
class Census {
 public:
  explicit Census(Graph &graph) : nodes_(graph.AllNodes()) {
    revisions_.emplace_back(graph.shared_from_this(), graph.revision);
    for (const auto &subgraph : graph.Root().subgraphs()) revisions_.emplace_back(subgraph, subgraph->revision);
  }

  std::vector<Node *> NodesNotIn(const Census &other) const {
    std::vector<Node *> nodes;
    for (Node *node : nodes_.list()) {
      if (!other.nodes_.Contains(*node)) nodes.push_back(node);
    }
    return nodes;
  }
  bool operator==(const Census &other) const {
    return revisions_ == other.revisions_ && nodes_.list() == other.nodes_.list();
  }

 private:
  NodeSet nodes_;
  std::vector<std::pair<std::shared_ptr<Graph>, uint64_t>> revisions_;
};

}  // namespace

void RunOnTree(Graph &graph, const PassBody &body) {
  body(graph);
  for (const std::shared_ptr<Graph> &subgraph : GraphList(graph.subgraphs())) {
    if (&subgraph->Root() == &graph) body(*subgraph);
  }
}

void RunGuarded(Graph &graph, const std::function<void()> &action) {
  Journal *journal = Journal::Current();
  const size_t reported = journal != nullptr ? journal->replacements : 0;
  const size_t entries = journal != nullptr ? journal->entries.size() : 0;
  const std::shared_ptr<Graph> backup = Clone(graph, graph.name);
  const Census before(graph);
  try {
    action();
  } catch (...) {
    if (!(Census(graph) == before)) Assign(graph, *backup);
    if (journal != nullptr) journal->entries.resize(entries);
    throw;
  }
  if (journal == nullptr || journal->replacements > reported) return;
  const Census after(graph);
  if (!(after == before)) RecordReplacement(graph, before.NodesNotIn(after), after.NodesNotIn(before));
}

}  // namespace esgen::rewrite
