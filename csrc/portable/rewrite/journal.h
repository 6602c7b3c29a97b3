// What passes did and did not do, and why.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/graph.h"
#include "esgen_error.h"

namespace esgen::rewrite {

// The kinds of entry. All but the first three are reasons for leaving a candidate alone; Python shows them as they are.
namespace kind {
constexpr char kReplaced[] = "replaced";
constexpr char kWarning[] = "warning";
constexpr char kError[] = "error";
constexpr char kType[] = "type";
constexpr char kAttribute[] = "attribute";
constexpr char kConstant[] = "constant";
constexpr char kConnection[] = "connection";
constexpr char kConsumer[] = "consumer";
constexpr char kRequirements[] = "meet_requirements";
constexpr char kCycle[] = "cycle";
constexpr char kScope[] = "scope";
constexpr char kRepeat[] = "repeat";
}  // namespace kind

struct Entry {
  std::string kind;
  std::string graph;
  std::vector<std::string> nodes;
  std::vector<std::string> new_nodes;
  std::string text;
  size_t closeness = SIZE_MAX;  // Of a near miss: how many nodes of the pattern the matcher reached.
};

// Collects the entries of this thread for as long as it lives. Without one, warnings go to stderr and the rest is lost.
class Journal {
 public:
  Journal();
  Journal(const Journal &) = delete;
  Journal &operator=(const Journal &) = delete;
  ~Journal();

  // Null if this thread has none.
  static Journal *Current();

  // Adds an error for each certain fault of the new nodes that are still there.
  void CheckNewNodes();
  // Puts the closest near misses first. Entries of other kinds keep their order.
  void SortSkips();

  std::vector<Entry> entries;
  size_t replacements = 0;
  size_t limit = SIZE_MAX;  // Pattern and decompose passes stop at this many replacements.

 private:
  friend int64_t NextNameNumber();
  friend void RecordReplacement(const Graph &, const std::vector<Node *> &, const std::vector<Node *> &);

  std::vector<std::shared_ptr<Node>> new_nodes_;  // Each keeps its graph alive.
  Journal *outer_;
  int64_t name_count_ = 0;
};

// The counter at the end of new nodes' names. It starts again with each journal.
int64_t NextNameNumber();

bool IsAtLimit();
void RecordReplacement(const Graph &graph, const std::vector<Node *> &nodes, const std::vector<Node *> &new_nodes);
void RecordSkip(const char *reason, const Graph &graph, const std::vector<Node *> &nodes,
                std::initializer_list<Piece> text, size_t closeness = SIZE_MAX);
void Warn(const Graph &graph, std::initializer_list<Piece> text);

// "'a', 'b'"
std::string QuotedNames(const std::vector<Node *> &nodes);

}  // namespace esgen::rewrite
