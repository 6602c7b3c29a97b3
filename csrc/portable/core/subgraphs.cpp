// The methods of Graph that keep the tree of subgraphs.
#include <algorithm>
#include <set>

#include "core/graph.h"
#include "esgen_error.h"
#include "infer/inference.h"

namespace esgen {

Graph &Graph::Root() {
  const std::shared_ptr<Graph> root = root_.lock();
  return root ? *root : *this;
}

std::string Graph::AttachObstacle() const {
  if (is_subgraph_) return Concatenate({"graph '", name, "' is already a subgraph"});
  if (nesting_ < kMaxNesting) return "";
  return Concatenate({"graph '", name, "' would nest subgraphs more than ", kMaxNesting, " deep"});
}

void Graph::AddSubgraph(const std::shared_ptr<Graph> &subgraph) {
  if (const std::string obstacle = subgraph->AttachObstacle(); !obstacle.empty()) Fail({obstacle});
  Graph &root = Root();
  std::vector<std::shared_ptr<Graph>> arriving{subgraph};
  arriving.insert(arriving.end(), subgraph->subgraphs_.begin(), subgraph->subgraphs_.end());
  for (const auto &graph : arriving) {
    if (graph->name == root.name || FindSubgraph(graph->name))
      Fail({"there is already a graph named '", graph->name, "' in '", root.name, "'"});
  }
  for (const auto &graph : arriving) root.Adopt(graph);
  root.nesting_ = std::max(root.nesting_, subgraph->nesting_ + 1);
  subgraph->subgraphs_.clear();
  subgraph->subgraphs_by_name_ = decltype(subgraphs_by_name_)();  // Frees the buckets too.
}

void Graph::Adopt(std::shared_ptr<Graph> subgraph) {
  subgraph->root_ = weak_from_this();
  subgraph->is_subgraph_ = true;
  const auto place = subgraphs_.insert(subgraphs_.end(), std::move(subgraph));
  subgraphs_by_name_.emplace((*place)->name, place);
}

std::shared_ptr<Graph> Graph::TakeSubgraph(std::string_view graph_name) {
  const auto entry = subgraphs_by_name_.extract(graph_name);
  if (!entry) return nullptr;
  std::shared_ptr<Graph> subgraph = std::move(*entry.mapped());
  subgraphs_.erase(entry.mapped());
  subgraph->root_.reset();
  return subgraph;
}

void Graph::AttachSubgraph(Node &owner, std::string slot, const std::shared_ptr<Graph> &subgraph) {
  CheckOwn(owner);
  BeforeChange();
  subgraph->BeforeChange();
  AddSubgraph(subgraph);
  owner.mutable_extras().subgraphs.push_back({std::move(slot), subgraph->name});
  NoteChange(owner);
}

void Graph::DetachLastSubgraph(Node &owner) {
  BeforeChange();
  std::vector<SubgraphRef> &refs = owner.mutable_extras().subgraphs;
  Root().EraseSubgraph(refs.back().graph);
  refs.pop_back();
  NoteChange(owner);
}

void Graph::RemoveSubgraph(std::string_view graph_name) {
  Graph &root = Root();
  if (!FindSubgraph(graph_name)) Fail({"graph '", root.name, "' has no subgraph '", graph_name, "'"});
  const auto check_unused_in = [&](const Graph &graph) {
    for (const auto &node : graph.nodes_) {
      for (const SubgraphRef &ref : node->extras().subgraphs) {
        if (ref.graph == graph_name) Fail({"subgraph '", graph_name, "' is in use by node '", node->name, "'"});
      }
    }
  };
  check_unused_in(root);
  for (const auto &graph : root.subgraphs_) check_unused_in(*graph);
  root.EraseSubgraph(graph_name);
}

// Takes a subgraph out of this root, and hands the graphs nested in it over to it.
std::shared_ptr<Graph> Graph::Release(std::string_view graph_name) {
  std::shared_ptr<Graph> top = TakeSubgraph(graph_name);
  if (!top) return nullptr;
  const auto hand_over_children = [&](const Graph &parent) {
    for (const auto &node : parent.nodes_) {
      for (const SubgraphRef &ref : node->extras().subgraphs) {
        if (auto child = TakeSubgraph(ref.graph)) top->Adopt(std::move(child));
      }
    }
  };
  hand_over_children(*top);
  for (const auto &nested : top->subgraphs_) hand_over_children(*nested);  // The list grows meanwhile.
  return top;
}

// The subgraph may serve another node from here on.
void Graph::EraseSubgraph(std::string_view graph_name) {
  const std::shared_ptr<Graph> subgraph = Release(graph_name);
  if (!subgraph) return;
  subgraph->is_subgraph_ = false;
  infer::ForgetOwner(*subgraph);
}

std::shared_ptr<Graph> Graph::FindSubgraph(std::string_view graph_name) const {
  const auto &by_name = Root().subgraphs_by_name_;
  const auto found = by_name.find(graph_name);
  return found == by_name.end() ? nullptr : *found->second;
}

std::string Graph::UniqueGraphName(std::string wanted) {
  for (const size_t size = wanted.size(); wanted == Root().name || FindSubgraph(wanted);)
    wanted.replace(size, wanted.npos, Concatenate({"_", ++Root().last_suffix_}));
  return wanted;
}

void Graph::OrderSubgraphs() {
  if (subgraphs_.empty()) return;
  std::set<std::string_view> direct;
  for (const auto &node : nodes_) {
    for (const SubgraphRef &ref : node->extras().subgraphs) direct.insert(ref.graph);
  }
  GraphList deeper;
  for (auto next = subgraphs_.begin(); next != subgraphs_.end();) {
    const auto place = next++;
    if (direct.count((*place)->name) == 0) deeper.splice(deeper.end(), subgraphs_, place);
  }
  subgraphs_.splice(subgraphs_.end(), deeper);
}

std::vector<Node *> Graph::AllNodes() const {
  std::vector<Node *> all;
  std::vector<Node *> pending = Nodes();
  std::reverse(pending.begin(), pending.end());
  std::set<const Graph *> seen{this};
  while (!pending.empty()) {
    const std::vector<SubgraphRef> &refs = all.emplace_back(pending.back())->extras().subgraphs;
    pending.pop_back();
    for (auto ref = refs.rbegin(); ref != refs.rend(); ++ref) {
      const auto subgraph = FindSubgraph(ref->graph);
      if (!subgraph || !seen.insert(subgraph.get()).second) continue;
      const std::vector<Node *> nested = subgraph->Nodes();
      pending.insert(pending.end(), nested.rbegin(), nested.rend());
    }
  }
  return all;
}

// A subgraph that is held elsewhere must not lose the graphs nested in it.
void Graph::ReleaseHeldSubgraphs() {
  const auto is_held = [](const std::shared_ptr<Graph> &graph) { return graph.use_count() > 1; };
  if (std::none_of(subgraphs_.begin(), subgraphs_.end(), is_held)) return;
  std::vector<std::string> outermost_first;
  for (const Node *node : AllNodes()) {
    for (const SubgraphRef &ref : node->extras().subgraphs) outermost_first.push_back(ref.graph);
  }
  for (const auto &subgraph : subgraphs_) outermost_first.push_back(subgraph->name);  // Some belong to no node.
  for (const std::string &graph_name : outermost_first) {
    const auto found = subgraphs_by_name_.find(graph_name);
    if (found != subgraphs_by_name_.end() && is_held(*found->second)) Release(graph_name);
  }
}

}  // namespace esgen
