#include "core/uses.h"

namespace esgen {

void UseIndex::AddNode(const Node &node) {
  const size_t heads = node.outputs.size() + 1;
  Link *links = arena_.Allocate<Link>(heads + node.inputs.size());
  for (Link *head = links; head != links + heads; ++head) *head = {{}, head, head};
  links_.resize(node.position + 1);
  links_.back() = links;
}

UseIndex::Link &UseIndex::LinkOf(const Node &source, Use use) {
  if (use.slot == kControl) return control_links_[EdgeKey(source, *use.node)];
  return links_[use.node->position][use.node->outputs.size() + 1 + use.slot];
}

void UseIndex::Add(const Node &source, int32_t output, Use use) {
  Link &head = Head(source, output), &link = LinkOf(source, use);
  link = {use, head.before, &head};
  head.before->after = &link;
  head.before = &link;
}

void UseIndex::Erase(const Node &source, Use use) {
  const Link link = LinkOf(source, use);
  link.before->after = link.after;
  link.after->before = link.before;
  if (use.slot == kControl) control_links_.erase(EdgeKey(source, *use.node));
}

}  // namespace esgen
