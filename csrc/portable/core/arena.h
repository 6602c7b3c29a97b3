// Memory that is freed all at once: a graph's nodes, or the values of one call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace esgen {

class Arena {
 public:
  Arena() = default;
  // Uses up `first_block` before it allocates.
  template <size_t kWords>
  explicit Arena(uint64_t (&first_block)[kWords])
      : free_(reinterpret_cast<char *>(first_block)), free_size_(sizeof first_block), block_size_(free_size_) {}
  Arena(const Arena &) = delete;
  Arena &operator=(const Arena &) = delete;
  ~Arena();

  // Uninitialised memory for `count` objects. The caller constructs and destroys them.
  template <typename T>
  T *Allocate(size_t count) {
    static_assert(alignof(T) <= 8);
    const size_t size = (count * sizeof(T) + 7) / 8 * 8;
    if (size > free_size_) AddBlock(size);
    free_size_ -= size;
    free_ += size;
    return reinterpret_cast<T *>(free_ - size);
  }

 private:
  void AddBlock(size_t needed);

  void *last_block_ = nullptr;  // Each starts with the address of the one before.
  char *free_ = nullptr;
  size_t free_size_ = 0;
  size_t block_size_ = 512;
};

// An array of fixed size in an arena.
template <typename T>
class Slots {
 public:
  Slots(Arena &arena, size_t size) : first_(arena.Allocate<T>(size)), size_(size) {
    std::uninitialized_value_construct_n(first_, size);
  }
  Slots(const Slots &) = delete;
  Slots &operator=(const Slots &) = delete;
  ~Slots() { std::destroy_n(first_, size_); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T &operator[](size_t index) { return first_[index]; }
  const T &operator[](size_t index) const { return first_[index]; }
  T *begin() { return first_; }
  T *end() { return first_ + size_; }
  const T *begin() const { return first_; }
  const T *end() const { return first_ + size_; }

 private:
  T *first_;
  size_t size_;
};

}  // namespace esgen
