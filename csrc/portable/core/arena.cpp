#include "core/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

namespace esgen {

Arena::~Arena() {
  while (void *block = last_block_) {
    last_block_ = *static_cast<void **>(block);
    std::free(block);
  }
}

// Blocks double up to the size of a huge page. In small pages, a large graph spends half its time on page faults.
void Arena::AddBlock(size_t needed) {
  constexpr size_t kHugePage = size_t{2} << 20;
  block_size_ = std::min(2 * block_size_, kHugePage);
  const size_t size = std::max(block_size_, sizeof last_block_ + needed);
  void *block;
  if (posix_memalign(&block, size >= kHugePage ? kHugePage : alignof(std::max_align_t), size) != 0)
    throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (size >= kHugePage) madvise(block, size, MADV_HUGEPAGE);
#endif
  *static_cast<void **>(block) = std::exchange(last_block_, block);
  free_ = static_cast<char *>(block) + sizeof last_block_;
  free_size_ = size - sizeof last_block_;
}

}  // namespace esgen
