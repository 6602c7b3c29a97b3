#include "rewrite/journal.h"

#include <algorithm>

#include "infer/cache.h"
#include "infer/inference.h"

namespace esgen::rewrite {
namespace {

thread_local Journal *current_journal = nullptr;
thread_local int64_t name_count_outside_journals = 0;

std::vector<std::string> NamesOf(const std::vector<Node *> &nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const Node *node : nodes) names.push_back(node->name);
  return names;
}

}  // namespace

Journal::Journal() : outer_(current_journal) { current_journal = this; }

Journal::~Journal() { current_journal = outer_; }

Journal *Journal::Current() { return current_journal; }

void Journal::CheckNewNodes() {
  for (const std::shared_ptr<Node> &node : new_nodes_) {
    if (node->removed || !infer::Infer(*node).is_wrong) continue;
    for (infer::Problem &problem : infer::ProblemsOf(*node)) {
      if (problem.is_error)
        entries.push_back({kind::kError, node->graph->name, {node->name}, {}, std::move(problem.message)});
    }
  }
}

void Journal::SortSkips() {
  const auto is_closer = [](const Entry &a, const Entry &b) { return a.closeness > b.closeness; };
  if (!std::is_sorted(entries.begin(), entries.end(), is_closer))
    std::stable_sort(entries.begin(), entries.end(), is_closer);
}

int64_t NextNameNumber() { return (current_journal ? current_journal->name_count_ : name_count_outside_journals)++; }

bool IsAtLimit() { return current_journal != nullptr && current_journal->replacements >= current_journal->limit; }

void RecordReplacement(const Graph &graph, const std::vector<Node *> &nodes, const std::vector<Node *> &new_nodes) {
  if (current_journal == nullptr) return;
  ++current_journal->replacements;
  for (Node *node : new_nodes) current_journal->new_nodes_.emplace_back(node->graph->shared_from_this(), node);
  current_journal->entries.push_back({kind::kReplaced, graph.name, NamesOf(nodes), NamesOf(new_nodes), ""});
}

void RecordSkip(const char *reason, const Graph &graph, const std::vector<Node *> &nodes,
                std::initializer_list<Piece> text, size_t closeness) {
  if (current_journal == nullptr) return;
  current_journal->entries.push_back({reason, graph.name, NamesOf(nodes), {}, Concatenate(text), closeness});
}

void Warn(const Graph &graph, std::initializer_list<Piece> text) {
  if (current_journal != nullptr) return RecordSkip(kind::kWarning, graph, {}, text);
  std::fprintf(stderr, "esgen: warning: %s\n", Concatenate(text).c_str());
}

std::string QuotedNames(const std::vector<Node *> &nodes) {
  std::string text;
  for (const Node *node : nodes) text += Concatenate({text.empty() ? "'" : ", '", node->name, "'"});
  return text;
}

}  // namespace esgen::rewrite
