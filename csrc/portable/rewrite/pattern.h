// A pattern graph, prepared for matching, and one match of it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "rewrite/region.h"

namespace esgen::rewrite {

struct Pattern {
  // What one output is computed from. An output of a node that an earlier part holds has no part of its own.
  struct Part {
    Output *result;
    std::vector<Node *> nodes;  // From the result backwards, breadth first.
    const Node *shared;         // One that an earlier part holds too, or null.
  };

  // Throws if the graph has nothing but inputs to match.
  Pattern(std::shared_ptr<Graph> graph, std::vector<Output *> captures);

  std::shared_ptr<Graph> graph;
  std::vector<Node *> nodes;
  std::vector<Output *> captures;
  std::string refusal;  // Why GE does not search for it; empty if it does.
  std::vector<Part> parts;
  std::vector<Output *> inputs;   // Those that an output needs, by index.
  std::vector<Output *> outputs;  // Without repeats and inputs, as GE counts them.
  std::string oddity;             // Why those two lists are shorter than the graph's; empty if they are not.
};

struct Match {
  // What is bound to a pattern node, and the graph's tensor in the place of one of the pattern's. Null for none.
  Output *Find(const Node &pattern_node) const;
  Output *Find(const Output &pattern_tensor) const;
  // Without those that have none.
  std::vector<Output *> FindAll(const std::vector<Output *> &pattern_tensors) const;
  // Throws if there is none.
  Output &Captured(size_t index) const;
  // The graph's nodes, each as often as the pattern has a node other than an input in its place.
  std::vector<Node *> Nodes() const;
  Region ToRegion() const;
  std::string Describe() const;

  std::shared_ptr<const Pattern> pattern;
  std::shared_ptr<Graph> graph;
  // By the position of each pattern node: an output of its graph node, and for an input the very tensor.
  std::vector<Output *> bound;
  std::vector<Node *> nodes;  // Nodes() in GE's order, which is the graph's but for new nodes, which come first.
  Region region;              // ToRegion(), at the time when the matcher found it.
};

using MatchPtr = std::shared_ptr<Match>;

}  // namespace esgen::rewrite
