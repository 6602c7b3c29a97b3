// The methods of Graph that sort its nodes and keep cycles out.
//
// Nodes have ranks that rise along every edge, so a new edge that agrees with them needs no search. For one that does
// not, only nodes ranked between its ends matter. They are searched from both ends, and the side that runs out first
// moves past the other end. An edit thus costs about as much as the nodes that it adds, however large the graph.
#include <algorithm>
#include <utility>

#include "core/graph.h"

namespace esgen {
namespace {

// As in GE, the edge that closes a loop of the Switch and Merge kind orders nothing.
bool ClosesLoop(const Node &source) { return source.Is("NextIteration") || source.Is("RefNextIteration"); }

}  // namespace

std::vector<Node *> Graph::SortedNodes(Edges *cycle_edges, bool control_edges) const {
  if (added_in_order_ && !listing_) return Nodes();
  enum State : uint8_t { kNew, kOpen, kDone };
  std::vector<State> states(nodes_.size(), kNew);
  std::vector<std::pair<Node *, size_t>> path;  // Each open node, with the next of its edges to follow.
  std::vector<Node *> sorted;
  const auto enter = [&](Node *node) {
    State &state = states[node->position];
    if (state == kOpen && cycle_edges != nullptr) cycle_edges->emplace_back(node, path.back().first);
    if (state != kNew) return;
    state = kOpen;
    path.emplace_back(node, 0);
  };
  for (Node *start : Nodes()) {
    for (enter(start); !path.empty();) {
      auto &[node, edge] = path.back();
      if (edge < (control_edges ? node->EdgeCount() : node->inputs.size())) {
        Node *producer = node->Producer(edge++);
        if (producer != nullptr && !ClosesLoop(*producer)) enter(producer);
      } else {
        states[node->position] = kDone;
        sorted.push_back(node);
        path.pop_back();
      }
    }
  }
  return sorted;
}

void Graph::BuildRanks() {
  if (ranks_) return;
  ranks_.emplace();
  for (const Node *node : added_in_order_ ? Nodes() : SortedNodes()) ranks_->Append(node->position);
}

// Looks for a path from one set of nodes to another.
class Graph::Search {
 public:
  Search(Graph &graph, const std::vector<Node *> &from, const std::vector<Node *> &to) : graph_(graph) {
    graph.BuildRanks();
    graph.marks_.resize(graph.nodes_.size());
    for (const Node *node : from) {
      if (Rank(*node) <= low_) low_ = Rank(*node), first_ = node;
    }
    for (const Node *node : to) {
      if (Rank(*node) >= high_) high_ = Rank(*node), last_ = node;
    }
    for (size_t budget = 16 + from.size() + to.size(); low_ <= high_; budget *= 4) {
      if (forward = false; Walk(to, from, budget)) return;
      if (forward = true; Walk(from, to, budget)) return;
    }
  }

  // After a search that found nothing: ranks `to` before `from`, so that no later search walks these nodes again.
  void Separate() {
    if (visited.empty()) return;
    Sequence &ranks = *graph_.ranks_;
    std::sort(visited.begin(), visited.end(), [&](const Node *a, const Node *b) { return Rank(*a) < Rank(*b); });
    for (const Node *node : visited) ranks.Erase(node->position);
    uint32_t anchor = forward ? last_->position : ranks.Before(first_->position);
    for (const Node *node : visited) ranks.InsertAfter(node->position, std::exchange(anchor, node->position));
  }

  bool found = false;
  // If nothing was found: all that one set reaches on its way to the other, and whether that set is `from`.
  std::vector<Node *> visited;
  bool forward = false;

 private:
  uint64_t Rank(const Node &node) const { return graph_.ranks_->Rank(node.position); }

  // False if it would have to follow more than `budget` edges.
  bool Walk(const std::vector<Node *> &starts, const std::vector<Node *> &goals, size_t budget) {
    const uint64_t goal = ++graph_.last_mark_, seen = ++graph_.last_mark_;
    for (const Node *node : goals) graph_.marks_[node->position] = goal;
    visited.clear();
    const auto visit = [&](Node *node) {
      if (node != nullptr && Rank(*node) >= low_ && Rank(*node) <= high_) {
        const uint64_t mark = std::exchange(graph_.marks_[node->position], seen);
        if (mark != seen) visited.push_back(node);
        found = mark == goal;
      }
      return !found && --budget > 0;
    };
    if (!std::all_of(starts.begin(), starts.end(), visit)) return found;
    for (size_t next = 0; next < visited.size(); ++next) {
      const Node &node = *visited[next];
      if (!(forward ? VisitConsumers(node, visit) : VisitProducers(node, visit))) return found;
    }
    return true;
  }

  template <typename Visit>
  bool VisitProducers(const Node &node, Visit &visit) {
    for (size_t edge = 0, count = node.EdgeCount(); edge < count; ++edge) {
      Node *producer = node.Producer(edge);
      if (!visit(producer != nullptr && ClosesLoop(*producer) ? nullptr : producer)) return false;
    }
    return true;
  }

  template <typename Visit>
  bool VisitConsumers(const Node &node, Visit &visit) {
    if (ClosesLoop(node)) return true;
    for (int32_t output = kControl; output < static_cast<int32_t>(node.outputs.size()); ++output) {
      for (const Use use : graph_.UsesOf(node, output)) {
        if (!visit(use.node)) return false;
      }
    }
    return true;
  }

  Graph &graph_;
  uint64_t low_ = UINT64_MAX, high_ = 0;
  const Node *first_ = nullptr, *last_ = nullptr;  // The nodes of those two ranks.
};

bool Graph::Reaches(const std::vector<Node *> &from, const std::vector<Node *> &to) {
  Search search(*this, from, to);
  if (!search.found) search.Separate();
  return search.found;
}

void Graph::RankBefore(Node &source, Node &target) {
  if (!ranks_ && added_in_order_ && source.position < target.position) return;
  BuildRanks();
  if (ranks_->Rank(source.position) < ranks_->Rank(target.position) || ClosesLoop(source)) return;
  if (Reaches({&target}, {&source})) {
    throw CycleError(Concatenate({"an edge from '", source.name, "' to '", target.name, "' would make a cycle"}));
  }
}

void Graph::MoveAfter(const std::vector<Node *> &nodes, const Node &anchor) {
  CheckOwn(anchor);
  for (const Node *node : nodes) CheckOwn(*node);
  BuildRanks();  // While the order of listing is still that of adding.
  if (!listing_) {
    Sequence listing;
    for (const Node *node : Nodes()) listing.Append(node->position);
    listing_ = std::move(listing);
  }
  uint32_t last = anchor.position;
  for (const Node *node : nodes) {
    if (node->position == last) continue;
    listing_->Erase(node->position);
    listing_->InsertAfter(node->position, std::exchange(last, node->position));
  }
}

}  // namespace esgen
