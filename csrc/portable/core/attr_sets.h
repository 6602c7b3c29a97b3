// Turns the attribute arguments of calls into stored attributes.
#pragma once

#include <string>
#include <vector>

#include "core/value.h"

namespace esgen {

class Call;

// A model repeats a few settings over many nodes, so calls with the same arguments share one set.
class AttrSets {
 public:
  Attrs For(const Call &checked_call);

 private:
  struct SharedSet {
    std::string key;
    Attrs attrs;
  };

  size_t calls_ = 0;
  std::vector<SharedSet> recent_;  // Indexed by the key's hash; a collision replaces the entry.
};

}  // namespace esgen
