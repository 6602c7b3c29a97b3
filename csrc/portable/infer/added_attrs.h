// Attributes that a node may have although its prototype lacks them.
#pragma once

#include <string_view>
#include <vector>

#include "infer/rule_value.h"

namespace esgen::infer {

struct AddedAttr {
  std::string_view name;
  RuleValue neutral;     // The value with which the operator behaves as it does without the attribute; may be unknown.
  bool is_read = false;  // The operator's rule has a parameter for it.
};

// The attributes that CANN 9 added to this operator of CANN 8.1.
std::vector<AddedAttr> AddedByLaterReleases(std::string_view op_type);

}  // namespace esgen::infer
