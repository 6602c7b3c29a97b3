// A file refers to nodes and graphs by name. What that demands is checked on the way in and on the way out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/graph.h"

namespace esgen::air {

// The most graphs in one file. An empty one takes five bytes there, and hundreds of times that in memory.
constexpr size_t kMaxGraphs = 100000;
void CheckGraphCount(size_t count);

// Returns `text`, or throws unless it is UTF-8, which protobuf demands of every name.
std::string_view CheckText(std::string_view text);

// Any bytes as UTF-8 without control characters; and the same cut short and in quotes, for a message.
std::string Printable(std::string_view text);
std::string Quoted(std::string_view text);

// The number after the colon in `node:1`, `node:-1` or `FRACTAL_Z:32`. Nothing unless it is all of `text`.
std::optional<int32_t> ParseIndex(std::string_view text);

class NodesByName {
 public:
  // Throws if two nodes have one name: GE would give the edges of both to the later one.
  explicit NodesByName(const std::vector<Node *> &nodes);
  Node *Find(std::string_view name) const { return table_[Position(name)]; }

 private:
  size_t Position(std::string_view name) const;

  std::vector<Node *> table_;  // open addressing, which is several times faster here than std::unordered_map
};

// `top` and then its subgraphs of every depth. Throws unless they form a tree within the limits.
std::vector<const Graph *> GraphTree(const Graph &top);

// Of the operators whose `value` may be kept outside the file.
inline bool IsConstant(const Node &node) { return node.type() == "Const" || node.type() == "Constant"; }

}  // namespace esgen::air
