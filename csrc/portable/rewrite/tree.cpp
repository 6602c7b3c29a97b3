#include "rewrite/tree.h"

#include "core/edit.h"
#include "rewrite/journal.h"
#include "rewrite/region.h"

namespace esgen::rewrite {
namespace {

// Keeps the graph alive, and with it the nodes that are removed from it.
struct GraphState {
  explicit GraphState(Graph &of) : graph(of.shared_from_this()), revision(of.revision), attrs(of.attrs) {}

  // The graph shares its attributes with this copy until one is changed.
  bool operator==(const GraphState &other) const {
    return graph == other.graph && revision == other.revision && attrs.begin() == other.attrs.begin();
  }

  std::shared_ptr<Graph> graph;
  uint64_t revision;
  Attrs attrs;
};

// Tells whether a pass changed anything.
class Census {
 public:
  explicit Census(Graph &graph) : nodes_(graph.AllNodes()) {
    graphs_.emplace_back(graph);
    for (const auto &subgraph : graph.Root().subgraphs()) graphs_.emplace_back(*subgraph);
    for (const Node *node : nodes_.list()) names_and_waits_.emplace_back(node->name, node->extras().control_inputs);
  }

  std::vector<Node *> NodesNotIn(const Census &other) const {
    std::vector<Node *> nodes;
    for (Node *node : nodes_.list()) {
      if (!other.nodes_.Contains(*node)) nodes.push_back(node);
    }
    return nodes;
  }
  bool operator==(const Census &other) const {
    return graphs_ == other.graphs_ && nodes_.list() == other.nodes_.list() &&
           names_and_waits_ == other.names_and_waits_;
  }

 private:
  NodeSet nodes_;
  std::vector<GraphState> graphs_;
  std::vector<std::pair<std::string, std::vector<Node *>>> names_and_waits_;  // A revision counts neither.
};

// Inference is no replacement, but it is undone like one.
uint64_t DescRevisions(const Graph &graph) {
  uint64_t sum = graph.desc_revision;
  for (const auto &subgraph : graph.subgraphs()) sum += subgraph->desc_revision;
  return sum;
}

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
  const uint64_t inferences = DescRevisions(graph);
  try {
    action();
  } catch (...) {
    if (!(Census(graph) == before) || DescRevisions(graph) != inferences) Assign(graph, *backup);
    if (journal != nullptr) journal->entries.resize(entries);
    throw;
  }
  if (journal == nullptr || journal->replacements > reported) return;
  const Census after(graph);
  if (after == before) return;
  RecordReplacement(graph, before.NodesNotIn(after), after.NodesNotIn(before));
  journal->entries.back().text = "by hand";
}

}  // namespace esgen::rewrite
