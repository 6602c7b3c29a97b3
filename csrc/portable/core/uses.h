// The consumers of each output, in the order of connecting. Every change takes constant time.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/node.h"

namespace esgen {

class UseIndex {
  struct Link {
    Use use;
    Link *before, *after;
  };

 public:
  // A change to these consumers ends its life.
  class Range {
   public:
    struct Iterator {
      const Link *link;
      Use operator*() const { return link->use; }
      void operator++() { link = link->after; }
      bool operator!=(Iterator other) const { return link != other.link; }
    };

    explicit Range(const Link &head) : head_(&head) {}
    Iterator begin() const { return {head_->after}; }
    Iterator end() const { return {head_}; }
    bool empty() const { return head_->after == head_; }

   private:
    const Link *head_;
  };

  void AddNode(const Node &node);
  void Add(const Node &source, int32_t output, Use use);
  void Erase(const Node &source, Use use);
  Range Of(const Node &node, int32_t output) const { return Range(Head(node, output)); }

 private:
  Link &Head(const Node &node, int32_t output) const { return links_[node.position][output + 1]; }
  Link &LinkOf(const Node &source, Use use);

  Arena arena_;
  std::vector<Link *> links_;  // Of each node: a list head for kControl and for each output, then a link per input.
  std::unordered_map<uint64_t, Link> control_links_;
};

inline uint64_t EdgeKey(const Node &source, const Node &target) {
  return uint64_t{source.position} << 32 | target.position;
}

}  // namespace esgen
