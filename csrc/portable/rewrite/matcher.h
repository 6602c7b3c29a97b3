// Finds the matches of a pattern in GE's order. The graph may be edited between them.
#pragma once

#include <map>
#include <unordered_map>

#include "rewrite/comparison.h"

namespace esgen::rewrite {

class Matcher {
 public:
  // Warns of a pattern that GE refuses, which has no matches.
  Matcher(std::shared_ptr<const Pattern> pattern, std::shared_ptr<Graph> graph, MatchOptions options);

  // Candidates for the first output go in the graph's order, and nodes that were added meanwhile after all others.
  // Null after the last.
  MatchPtr Next();

 private:
  // The candidates for a later part, by the node that they share with the parts before it. So a search for the second
  // of two siblings looks at siblings only, and not at the whole graph.
  struct Candidates {
    std::unordered_map<const Node *, std::map<size_t, Node *>> by_shared_node;  // Each in the order of trying.
    std::unordered_map<const Node *, const Node *> shared_node_of;
    std::unordered_map<const Node *, std::vector<Node *>> watchers;  // To be filed anew if that node is replaced.
    std::unordered_map<const Node *, Leak> leaks;                    // By shared node: why a candidate was not filed.
  };

  void Admit(Node &node);
  void File(size_t part, Node &candidate);
  void RefileAround(const std::vector<Node *> &nodes);
  Leak CertainLeak(const Comparison &alone, size_t part) const;
  void NoteLeak(Leak leak);
  MatchPtr Complete(const Comparison &so_far, size_t part);
  MatchPtr Conclude(const Comparison &comparison);
  void Explain(Node &candidate) const;

  const std::shared_ptr<const Pattern> pattern_;
  const std::shared_ptr<Graph> graph_;
  const MatchOptions options_;
  Comparison first_part_;
  Mismatch mismatch_;  // Of the current candidate: the one that was found last.

  const size_t first_new_position_;
  std::vector<size_t> order_;  // By position, for each node that was admitted.
  size_t admitted_ = 0;
  std::vector<Node *> roots_;
  size_t next_root_ = 0;
  std::vector<Candidates> later_;  // By part; the first is empty.
  std::vector<Node *> last_match_;
};

}  // namespace esgen::rewrite
