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

// Open addressing, which is several times faster here than std::unordered_map.
class NodesByName {
 public:
  explicit NodesByName(size_t expected_count = 0) { Resize(expected_count * 4 / 3 + 1); }

  // Throws if a node has its name: GE would give the edges of both to the later one.
  void Add(Node &node);
  Node *Find(std::string_view name) const { return table_[Position(name, Hash(name))].node; }

 private:
  struct NameEntry {
    size_t hash = 0;
    Node *node = nullptr;
  };

  static size_t Hash(std::string_view name) { return std::hash<std::string_view>()(name); }
  size_t Position(std::string_view name, size_t hash) const;
  void Resize(size_t wanted);

  std::vector<NameEntry> table_;
  size_t count_ = 0;
};

// `top` and then its subgraphs of every depth. Throws unless they form a tree within the limits.
std::vector<const Graph *> GraphTree(const Graph &top);

// Of the operators whose `value` may be kept outside the file.
inline bool IsConstant(const Node &node) { return node.type() == "Const" || node.type() == "Constant"; }

}  // namespace esgen::air
