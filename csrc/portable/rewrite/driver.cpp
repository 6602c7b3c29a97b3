#include "rewrite/driver.h"

#include <algorithm>
#include <set>

#include "core/edit.h"
#include "rewrite/equality.h"
#include "rewrite/inherit.h"
#include "rewrite/journal.h"
#include "rewrite/matcher.h"
#include "rewrite/replace.h"

namespace esgen::rewrite {
namespace {

// Ends a pattern that keeps matching its own replacements. It may do so as long as each round differs from the last,
// as one that halves a node until it is small enough does.
class RepeatGuard {
 public:
  RepeatGuard(const Graph &graph, const Pattern &pattern)
      : pattern_(pattern), first_new_position_(graph.NextPosition()), limit_(10000 + 16 * graph.NextPosition()) {}

  // Whether all of `nodes` came from one replacement that equals this one. Throws past the limit of rounds.
  bool Repeats(const std::vector<Node *> &nodes, const Graph &replacement) {
    const auto is_old = [&](const Node *node) { return node->position < first_new_position_; };
    if (std::any_of(nodes.begin(), nodes.end(), is_old)) return false;
    if (++rounds_ > limit_)
      Fail({"pattern '", pattern_.graph->name, "' has matched its own replacements ", limit_,
            " times, with no end in sight"});
    const Graph *origin = OriginOf(nodes[0]);
    const auto has_origin = [&](const Node *node) { return OriginOf(node) == origin; };
    return origin != nullptr && std::all_of(nodes.begin(), nodes.end(), has_origin) && SameCalls(*origin, replacement);
  }

  void Note(const std::vector<Node *> &old_nodes, const std::vector<Node *> &new_nodes,
            const std::shared_ptr<Graph> &replacement) {
    for (const Node *node : old_nodes) origins_.erase(node);
    const auto could_match = [&](const Node *node) { return SameType(*pattern_.parts[0].result->node, *node); };
    if (std::none_of(new_nodes.begin(), new_nodes.end(), could_match)) return;
    for (const Node *node : new_nodes) origins_[node] = replacement;
  }

 private:
  const Graph *OriginOf(const Node *node) const {
    const auto found = origins_.find(node);
    return found != origins_.end() ? found->second.get() : nullptr;
  }

  const Pattern &pattern_;
  const size_t first_new_position_;
  const size_t limit_;
  size_t rounds_ = 0;
  std::unordered_map<const Node *, std::shared_ptr<Graph>> origins_;
};

// Tells whether a path leaves a match and returns. If the outputs of a pattern share no tensor, match after match has
// the same early node, so the path that was found last is continued rather than searched from its start.
class CycleGuard {
 public:
  bool PathReturnsTo(const Match &match) {
    const NodeSet nodes(match.nodes);
    Node *root = match.region.outputs[0]->node;
    const auto reaches_root = [&](Node *node) { return node != root && match.graph->Reaches({node}, {root}); };
    if (!(start_ != nullptr && nodes.Contains(*start_) && !nodes.Contains(*end_) && reaches_root(end_))) {
      start_ = nullptr;  // Also because the match may now be replaced.
      if (!PathReturns(nodes)) return false;
      for (const Output *output : match.region.outputs) {
        if (reaches_root(output->node)) start_ = output->node;
      }
    }
    end_ = root;
    return true;
  }

 private:
  Node *start_ = nullptr, *end_ = nullptr;
};

bool Skip(const char *reason, const std::vector<Node *> &nodes, std::initializer_list<Piece> text) {
  RecordSkip(reason, *nodes[0]->graph, nodes, text);
  return false;
}

bool IsInOneScope(const std::vector<Node *> &nodes) {
  const std::string conflict = ScopeConflict(nodes);
  if (conflict.empty()) return true;
  Warn(*nodes[0]->graph, {"GE would fail the whole pass at ", QuotedNames(nodes), ", because ", conflict});
  return Skip(kind::kScope, nodes, {conflict});
}

template <typename Subject>
bool IsAccepted(const Hooks<Subject> &hooks, Subject &subject, const std::vector<Node *> &nodes) {
  return hooks.meets_requirements(subject) || Skip(kind::kRequirements, nodes, {"meet_requirements refused it"});
}

template <typename Subject>
std::shared_ptr<Graph> ReplacementFor(const Hooks<Subject> &hooks, Subject &subject, const std::vector<Node *> &nodes) {
  std::shared_ptr<Graph> replacement = hooks.replacement(subject);
  if (!replacement) Fail({"the pass gave no replacement for ", QuotedNames(nodes)});
  return replacement;
}

[[noreturn]] void FailToReplace(const std::vector<Node *> &nodes, const Error &error, const std::string &hint) {
  Fail({"cannot replace ", QuotedNames(nodes), ": ", error.what(), hint.empty() ? "" : "; ", hint});
}

bool ApplyMatch(const MatchPtr &match, const std::string &pass_name, const Hooks<const MatchPtr> &hooks,
                RepeatGuard &guard, CycleGuard &cycles) {
  const std::vector<Node *> &nodes = match->nodes;
  if (!IsAccepted(hooks, match, nodes)) return false;
  if (cycles.PathReturnsTo(*match)) return Skip(kind::kCycle, nodes, {"a path leaves the match and returns"});
  const Region &region = match->region;
  if (!IsInOneScope(region.nodes.list())) return false;
  const std::shared_ptr<Graph> replacement = ReplacementFor(hooks, match, nodes);
  if (guard.Repeats(nodes, *replacement)) {
    Warn(*match->graph,
         {"GE would go on replacing ", QuotedNames(nodes), " without end, as the replacement holds the pattern"});
    return Skip(kind::kRepeat, nodes, {"it came from the very replacement that it would get"});
  }
  try {
    const std::vector<Node *> new_nodes = Replace(region, *replacement, &pass_name);
    guard.Note(nodes, new_nodes, replacement);
    RecordReplacement(*match->graph, nodes, new_nodes);
    return true;
  } catch (const CycleError &) {
    Warn(*match->graph, {"GE would replace ", QuotedNames(nodes), " and leave a graph with a cycle"});
    return Skip(kind::kCycle, nodes, {"an output of the match is also its input, and the replacement joins the two"});
  } catch (const Error &error) {
    FailToReplace(nodes, error, match->pattern->oddity);
  }
}

bool ApplyToNode(Node &node, const std::string &pass_name, const Hooks<Node> &hooks) {
  const std::vector<Node *> nodes{&node};
  if (!IsAccepted(hooks, node, nodes) || !IsInOneScope(nodes)) return false;
  const std::shared_ptr<Graph> replacement = ReplacementFor(hooks, node, nodes);
  const Region region = EncloseNode(node, *replacement);
  if (std::set<Output *>(region.inputs.begin(), region.inputs.end()).size() < region.inputs.size()) {
    Warn(*node.graph,
         {"GE would fail the pass at '", node.name, "', where it takes the inputs that share a tensor for one"});
  }
  try {
    RecordReplacement(*node.graph, nodes, Replace(region, *replacement, &pass_name));
    return true;
  } catch (const Error &error) {
    FailToReplace(nodes, error, "");
  }
}

}  // namespace

bool RunPattern(Graph &graph, const std::string &pass_name, std::shared_ptr<const Pattern> pattern,
                MatchOptions options, const Hooks<const MatchPtr> &hooks) {
  Matcher matcher(pattern, graph.shared_from_this(), options);
  RepeatGuard guard(graph, *pattern);
  CycleGuard cycles;
  bool changed = false;
  while (!IsAtLimit()) {
    const MatchPtr match = matcher.Next();
    if (!match) break;
    changed |= ApplyMatch(match, pass_name, hooks, guard, cycles);
  }
  return changed;
}

bool RunDecompose(Graph &graph, const std::string &pass_name, const std::vector<std::string> &types,
                  const Hooks<Node> &hooks) {
  bool changed = false;
  for (Node *node : graph.Nodes()) {
    if (node->removed || std::find(types.begin(), types.end(), node->type()) == types.end() || IsAtLimit()) continue;
    changed |= ApplyToNode(*node, pass_name, hooks);
  }
  return changed;
}

}  // namespace esgen::rewrite
