#include "rewrite/matcher.h"

#include <algorithm>

#include "rewrite/journal.h"

namespace esgen::rewrite {

Matcher::Matcher(std::shared_ptr<const Pattern> pattern, std::shared_ptr<Graph> graph, MatchOptions options)
    : pattern_(std::move(pattern)),
      graph_(std::move(graph)),
      options_(options),
      first_part_(*pattern_, options),
      first_new_position_(graph_->NextPosition()),
      order_(first_new_position_),
      later_(pattern_->parts.size()) {
  const std::string &name = pattern_->graph->name;
  if (!pattern_->refusal.empty()) {
    Warn(*graph_, {"pattern '", name, "' matches nothing, here as in GE, because ", pattern_->refusal});
    return;
  }
  for (Node *node : graph_->Nodes()) Admit(*node);
  if (roots_.empty() && &graph_->Root() == graph_.get()) {
    const std::string &type = pattern_->parts[0].result->node->type();
    RecordSkip(kind::kType, *graph_, {}, {"no node is of type ", type, ", with which pattern '", name, "' ends"}, 0);
  }
}

void Matcher::Admit(Node &node) {
  order_[node.position] = admitted_++;
  for (size_t part = 0; part < pattern_->parts.size(); ++part) {
    if (!SameType(*pattern_->parts[part].result->node, node)) continue;
    part == 0 ? roots_.push_back(&node) : File(part, node);
  }
}

void Matcher::File(size_t part, Node &candidate) {
  Candidates &candidates = later_[part];
  if (const auto filed = candidates.shared_node_of.extract(&candidate)) {
    candidates.by_shared_node[filed.mapped()].erase(order_[candidate.position]);
  }
  if (candidate.removed) return;

  // Where few candidates will be tried, values are left for then, so that they can be given as the reason.
  const Node *shared = pattern_->parts[part].shared;
  Comparison alone(*pattern_, shared != nullptr ? MatchOptions{} : options_);
  if (alone.Extend(pattern_->parts[part], candidate)) {
    const Node *key = shared != nullptr ? alone.bound[shared->position]->node : nullptr;
    if (const Leak leak = CertainLeak(alone, part)) {
      candidates.leaks[key] = leak;
    } else {
      candidates.by_shared_node[key].emplace(order_[candidate.position], &candidate);
      candidates.shared_node_of.emplace(&candidate, key);
    }
  }
  for (const Output *seen : alone.bound) {
    if (seen != nullptr) candidates.watchers[seen->node].push_back(&candidate);
  }
}

void Matcher::RefileAround(const std::vector<Node *> &nodes) {
  for (size_t part = 1; part < later_.size(); ++part) {
    NodeSet affected;
    for (const Node *node : nodes) {
      const auto watchers = later_[part].watchers.extract(node);
      if (!watchers) continue;
      for (Node *candidate : watchers.mapped()) affected.Add(*candidate);
    }
    for (Node *candidate : affected.list()) File(part, *candidate);
  }
}

// One that no choice of the other parts can fix, so that they need not be tried in turn: the part's inner nodes have
// consumers outside it, and the pattern has no place for any of those.
Leak Matcher::CertainLeak(const Comparison &alone, size_t part) const {
  if (pattern_->parts.size() == 1) return {};
  const Match partial{pattern_, graph_, alone.bound, {}, {}};
  const Region region = Enclose(partial.FindAll(pattern_->inputs), {partial.Find(*pattern_->parts[part].result)});
  const auto has_place = [&](const Node &node, bool as_output) {
    const auto fits = [&](const Node *wanted) { return SameType(*wanted, node) && !wanted->IsNetOutput(); };
    if (!as_output) return std::any_of(pattern_->nodes.begin(), pattern_->nodes.end(), fits);
    return std::any_of(pattern_->outputs.begin(), pattern_->outputs.end(),
                       [&](const Output *each) { return fits(each->node); });
  };
  Leak leak;
  for (Node *node : region.nodes.list()) {
    if (node == region.outputs[0]->node) continue;
    for (const Output &output : node->outputs) {
      for (const Use use : graph_->UsesOf(*node, output.index)) {
        if (region.nodes.Contains(*use.node)) continue;
        if (has_place(*use.node, false) || has_place(*node, true)) return {};
        leak = {node, use.node};
      }
    }
  }
  return leak;
}

void Matcher::NoteLeak(Leak leak) {
  mismatch_ = {kind::kConsumer, leak.node, Journal::Current() != nullptr ? leak.Describe() : ""};
}

MatchPtr Matcher::Next() {
  RefileAround(last_match_);
  while (order_.size() < graph_->NextPosition()) {
    Node *node = graph_->NodeAt(order_.size());
    order_.emplace_back();
    if (node != nullptr) Admit(*node);
  }
  while (next_root_ < roots_.size()) {
    Node &root = *roots_[next_root_++];
    if (root.removed) continue;
    first_part_.Reset();
    mismatch_ = {};
    if (!first_part_.Extend(pattern_->parts[0], root)) {
      mismatch_ = std::move(first_part_.mismatch);
    } else if (const Leak leak = CertainLeak(first_part_, 0)) {
      NoteLeak(leak);
    } else if (MatchPtr match = Complete(first_part_, 1)) {
      if (later_.size() > 1) last_match_ = match->nodes;
      return match;
    }
    Explain(root);
  }
  return nullptr;
}

MatchPtr Matcher::Complete(const Comparison &so_far, size_t part) {
  if (part == pattern_->parts.size()) return Conclude(so_far);
  const Pattern::Part &wanted = pattern_->parts[part];
  Node *key = wanted.shared != nullptr ? so_far.bound[wanted.shared->position]->node : nullptr;
  for (const auto &entry : later_[part].by_shared_node[key]) {
    if (entry.second->removed) continue;
    Comparison attempt = so_far;
    if (!attempt.Extend(wanted, *entry.second)) {
      mismatch_ = std::move(attempt.mismatch);
    } else if (MatchPtr match = Complete(attempt, part + 1)) {
      return match;
    }
  }
  if (!mismatch_ && later_[part].leaks.count(key) > 0) NoteLeak(later_[part].leaks[key]);
  if (!mismatch_) {
    const std::string place = key != nullptr ? Concatenate({" behind '", key->name, "'"}) : "";
    mismatch_ = {kind::kType, key, Concatenate({"no ", wanted.result->node->type(), place, " is like the pattern's"})};
  }
  return nullptr;
}

MatchPtr Matcher::Conclude(const Comparison &comparison) {
  Match match{pattern_, graph_, comparison.bound, {}, {}};
  match.nodes = match.Nodes();
  std::sort(match.nodes.begin(), match.nodes.end(), [&](const Node *a, const Node *b) {
    const auto key = [&](const Node *node) {
      return std::pair(node->position < first_new_position_, order_[node->position]);
    };
    return key(a) < key(b);
  });
  match.region = match.ToRegion();
  const Leak leak = FindLeak(match.region);
  if (comparison.overlooked) {
    mismatch_ = comparison.overlooked;
    if (!leak) Warn(*graph_, {"GE would wrongly match ", QuotedNames(match.nodes), ", although ", mismatch_.text});
    return nullptr;
  }
  if (!leak) return std::make_shared<Match>(std::move(match));
  NoteLeak(leak);
  return nullptr;
}

void Matcher::Explain(Node &candidate) const {
  if (Journal::Current() == nullptr) return;
  std::vector<Node *> nodes{&candidate};
  if (mismatch_.node != nullptr && mismatch_.node != &candidate) nodes.push_back(mismatch_.node);
  const std::vector<Output *> &bound = first_part_.bound;
  const size_t reached = bound.size() - std::count(bound.begin(), bound.end(), nullptr);
  // A match that only has another consumer is closer than one whose last node differs.
  const bool fits = std::string_view(mismatch_.reason) == kind::kConsumer;
  RecordSkip(mismatch_.reason, *graph_, nodes, {mismatch_.text}, reached + (fits ? bound.size() : 0));
}

}  // namespace esgen::rewrite
