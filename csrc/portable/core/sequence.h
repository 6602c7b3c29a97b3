// A list of node positions that can say in constant time which of two comes first (Dietz and Sleator's first scheme).
#pragma once

#include <cstdint>
#include <vector>

namespace esgen {

class Sequence {
 public:
  // Before the first position and after the last.
  static constexpr uint32_t kEnd = UINT32_MAX;

  uint32_t After(uint32_t position) const { return At(position).after; }
  uint32_t Before(uint32_t position) const { return At(position).before; }
  // Rises along the list. Any insertion may change it.
  uint64_t Rank(uint32_t position) const { return At(position).label - At(kEnd).label; }

  void InsertAfter(uint32_t position, uint32_t anchor);
  void Append(uint32_t position) { InsertAfter(position, Before(kEnd)); }
  void Erase(uint32_t position);

 private:
  struct Item {
    uint32_t before = kEnd, after = kEnd;
    uint64_t label = 0;
  };

  Item &At(uint32_t position) { return items_[position + 1]; }
  const Item &At(uint32_t position) const { return items_[position + 1]; }

  std::vector<Item> items_{1};
};

}  // namespace esgen
