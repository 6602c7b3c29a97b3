#include "io/air/names.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "esgen_error.h"

namespace esgen::air {
namespace {

// The size of the UTF-8 character that `text` starts with, or 0 if it starts with none.
size_t CharacterSize(std::string_view text) {
  constexpr uint32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  const size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC0 || lead >= 0xF8 || size > text.size()) return 0;
  uint32_t code = lead & (0x7FU >> size);
  for (size_t i = 1; i < size; ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3FU);
  }
  return code < kSmallest[size] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF) ? 0 : size;
}

// Appends `top`, then the graphs that it reaches, level by level.
void AppendReached(const Graph &top, std::vector<const Graph *> &reached, std::unordered_set<const Graph *> &seen) {
  seen.insert(&top);
  reached.push_back(&top);
  int depth = 0;
  for (size_t next = reached.size() - 1, level_end = reached.size(); next < reached.size(); ++next) {
    if (next == level_end) {
      if (++depth > kMaxNesting) Fail({"subgraphs nest more than ", kMaxNesting, " deep"});
      level_end = reached.size();
    }
    for (const Node *node : reached[next]->Nodes()) {
      for (const SubgraphRef &ref : node->extras().subgraphs) {
        const Graph *subgraph = top.FindSubgraph(ref.graph).get();
        const auto refuse = [&](const char *cause) {
          Fail({"subgraph ", Quoted(ref.graph), " of node ", Quoted(node->name), cause});
        };
        if (ref.graph.empty()) refuse(" needs a name");
        if (subgraph == nullptr) refuse(" is missing");
        if (!seen.insert(subgraph).second) refuse(" contains itself, or belongs to another node too");
        reached.push_back(subgraph);
      }
    }
  }
}

}  // namespace

void CheckGraphCount(size_t count) {
  if (count > kMaxGraphs) Fail({"a file holds at most ", kMaxGraphs, " graphs"});
}

std::string_view CheckText(std::string_view text) {
  char all_bits = 0;
  for (const char c : text) all_bits |= c;
  if ((all_bits & 0x80) == 0) return text;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t size = CharacterSize(rest);
    if (size == 0) Fail({"the name ", Quoted(text), " is not UTF-8"});
    rest.remove_prefix(size);
  }
  return text;
}

std::string Printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const size_t size = CharacterSize(text);
    const auto byte = static_cast<uint8_t>(text[0]);
    if (size == 0 || byte < 0x20 || byte == 0x7F) {
      constexpr char kDigits[] = "0123456789abcdef";
      shown += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
    } else {
      shown += text.substr(0, size);
    }
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return shown;
}

std::string Quoted(std::string_view text) {
  constexpr size_t kMaxShown = 200;
  return "'" + Printable(text.substr(0, kMaxShown)) + (text.size() > kMaxShown ? "...'" : "'");
}

std::optional<int32_t> ParseIndex(std::string_view text) {
  const bool negative = !text.empty() && text[0] == '-';
  text.remove_prefix(negative);
  if (text.empty() || text.size() > 9) return {};
  int32_t index = 0;
  for (const char digit : text) {
    if (digit < '0' || digit > '9') return {};
    index = 10 * index + (digit - '0');
  }
  return negative ? -index : index;
}

void NodesByName::Add(Node &node) {
  if (++count_ * 4 > table_.size() * 3) Resize(2 * table_.size());
  const size_t hash = Hash(node.name);
  NameEntry &entry = table_[Position(node.name, hash)];
  if (entry.node != nullptr) Fail({"graph ", Quoted(node.graph->name), " has two nodes named ", Quoted(node.name)});
  entry = {hash, &node};
}

size_t NodesByName::Position(std::string_view name, size_t hash) const {
  const size_t mask = table_.size() - 1;
  for (size_t position = hash & mask;; position = (position + 1) & mask) {
    const NameEntry &entry = table_[position];
    if (entry.node == nullptr || (entry.hash == hash && entry.node->name == name)) return position;
  }
}

void NodesByName::Resize(size_t wanted) {
  size_t size = 4;
  while (size < wanted) size *= 2;
  for (const NameEntry &entry : std::exchange(table_, std::vector<NameEntry>(size))) {
    if (entry.node != nullptr) table_[Position(entry.node->name, entry.hash)] = entry;
  }
}

std::vector<const Graph *> GraphTree(const Graph &top) {
  std::vector<const Graph *> graphs;
  std::unordered_set<const Graph *> seen;
  AppendReached(top, graphs, seen);
  if (!top.subgraphs().empty()) {
    // A root has an order of its own, and may hold graphs that no node reaches. Those must form trees too.
    std::unordered_set<std::string_view> owned;
    for (const auto &subgraph : top.subgraphs()) {
      for (const Node *node : subgraph->Nodes()) {
        for (const SubgraphRef &ref : node->extras().subgraphs) owned.insert(ref.graph);
      }
    }
    for (const bool tops_only : {true, false}) {
      for (const auto &subgraph : top.subgraphs()) {
        if (seen.count(subgraph.get()) > 0 || (tops_only && owned.count(subgraph->name) > 0)) continue;
        AppendReached(*subgraph, graphs, seen);
      }
    }
    graphs.resize(1);
    for (const auto &subgraph : top.subgraphs()) graphs.push_back(subgraph.get());
  }
  CheckGraphCount(graphs.size());
  return graphs;
}

}  // namespace esgen::air
