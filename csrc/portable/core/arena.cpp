#include "core/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace esgen {

Arena::~Arena() {
  for (void *block : blocks_) std::free(block);
}

// Blocks double up to the size of a huge page. In small pages, a large graph spends half its time on page faults.
void Arena::AddBlock(size_t needed) {
  constexpr size_t kHugePage = size_t{2} << 20;
  block_size_ = std::min(2 * block_size_, kHugePage);
  const size_t size = std::max(block_size_, needed);
  void *&block = blocks_.emplace_back(nullptr);
  if (posix_memalign(&block, size >= kHugePage ? kHugePage : alignof(std::max_align_t), size) != 0)
    throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (size >= kHugePage) madvise(block, size, MADV_HUGEPAGE);
#endif
  free_ = static_cast<char *>(block);
  free_size_ = size;
}

}  // namespace esgen
