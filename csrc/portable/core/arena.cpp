#include "core/arena.h"

#include <algorithm>
#include <new>
#include <utility>

namespace esgen {

Arena::~Arena() {
  while (void *block = last_block_) {
    last_block_ = *static_cast<void **>(block);
    ::operator delete(block);
  }
}

void Arena::AddBlock(size_t needed) {
  constexpr size_t kMaxBlockSize = size_t{1} << 20;
  block_size_ = std::min(2 * block_size_, kMaxBlockSize);
  const size_t size = std::max(block_size_, sizeof last_block_ + needed);
  void *block = ::operator new(size);
  *static_cast<void **>(block) = std::exchange(last_block_, block);
  free_ = static_cast<char *>(block) + sizeof last_block_;
  free_size_ = size - sizeof last_block_;
}

}  // namespace esgen
