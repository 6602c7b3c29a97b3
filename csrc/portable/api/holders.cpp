#include "api/holders.h"

#include <atomic>
#include <mutex>

namespace esgen {
namespace {

constexpr uintptr_t kPageSize = 1024, kUseShift = 48, kLastUse = 0xffff;
static_assert(sizeof(uintptr_t) == 8);

}  // namespace

struct alignas(kPageSize) Holders::Page {
  std::atomic<uintptr_t> use{0};
  ApiBuilder *builder;
  Output *slots[kPageSize / sizeof(void *) - 2];
};

struct Holders::Pool {
  static Pool &Get() {
    static Pool &pool = *new Pool;
    return pool;
  }

  Page *Take() {
    constexpr size_t kBatch = 32;
    const std::lock_guard<std::mutex> lock(mutex);
    if (free.empty()) {
      Page *batch = batches.emplace_back(new Page[kBatch]);
      for (size_t i = kBatch; i-- > 0;) free.push_back(batch + i);
    }
    Page *page = free.back();
    free.pop_back();
    return page;
  }

  std::mutex mutex;
  std::vector<Page *> batches, free;
};

Holders::~Holders() {
  Pool &pool = Pool::Get();
  const std::lock_guard<std::mutex> lock(pool.mutex);
  for (Page *page : pages_) {
    if (++page->use < kLastUse) pool.free.push_back(page);
  }
}

EsCTensorHolder *Holders::Add(Output &output) {
  if (free_slots_ == 0) {
    pages_.emplace_back(Pool::Get().Take())->builder = &builder_;
    free_slots_ = std::size(pages_.back()->slots);
  }
  Page &page = *pages_.back();
  Output **slot = std::end(page.slots) - free_slots_--;
  *slot = &output;
  const uintptr_t use = page.use.load(std::memory_order_relaxed);
  return reinterpret_cast<EsCTensorHolder *>(reinterpret_cast<uintptr_t>(slot) | use << kUseShift);
}

Holders::Held Holders::Find(const void *holder) {
  const uintptr_t bits = reinterpret_cast<uintptr_t>(holder), slot = bits & ~(kLastUse << kUseShift);
  const auto *page = reinterpret_cast<const Page *>(slot & ~(kPageSize - 1));
  if (page == nullptr || page->use.load(std::memory_order_relaxed) != bits >> kUseShift) return {};
  return {page->builder, *reinterpret_cast<Output *const *>(slot)};
}

}  // namespace esgen
