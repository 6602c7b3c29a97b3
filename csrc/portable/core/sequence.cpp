#include "core/sequence.h"

#include <algorithm>

namespace esgen {

void Sequence::InsertAfter(uint32_t position, uint32_t anchor) {
  if (items_.size() < size_t{position} + 2) items_.resize(size_t{position} + 2);
  const uint64_t base = At(anchor).label;
  const auto distance = [&](uint32_t to) { return to == anchor ? UINT64_MAX : At(to).label - base; };

  // Spreads out the shortest run of successors that is sparse enough, which costs O(log n) amortised.
  uint64_t count = 1;
  uint32_t end = After(anchor);
  for (; distance(end) <= count * count; ++count) end = After(end);
  const uint64_t step = distance(end) / count;
  uint64_t label = base;
  for (uint32_t each = After(anchor); each != end; each = After(each)) At(each).label = label += step;

  const uint32_t next = After(anchor);
  At(position) = {anchor, next, base + std::min(step / 2, uint64_t{1} << 32)};
  At(anchor).after = At(next).before = position;
}

void Sequence::Erase(uint32_t position) {
  const Item item = At(position);
  At(item.before).after = item.after;
  At(item.after).before = item.before;
}

}  // namespace esgen
