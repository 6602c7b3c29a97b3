// The `EsCTensorHolder *` values of one builder.
//
// A program can keep such a value after its builder has gone, so it must not point into the builder. It names a slot
// in memory that is reused but never freed, and its top 16 bits say for which use of that memory it was made.
#pragma once

#include <vector>

#include "core/node.h"
#include "esgen_base.h"

namespace esgen {

struct ApiBuilder;

class Holders {
 public:
  struct Held {
    ApiBuilder *builder;
    Output *output;
  };

  explicit Holders(ApiBuilder &builder) : builder_(builder) {}
  Holders(const Holders &) = delete;
  Holders &operator=(const Holders &) = delete;
  ~Holders();

  EsCTensorHolder *Add(Output &output);
  // Both are null if the holder is, or if its builder was destroyed.
  static Held Find(const void *holder);

 private:
  struct Page;
  struct Pool;

  ApiBuilder &builder_;
  std::vector<Page *> pages_;
  size_t free_slots_ = 0;
};

}  // namespace esgen
