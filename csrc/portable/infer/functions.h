// The operators and functions of the rule language, under the names that gen_esb/rules gives them.
#pragma once

#include <string_view>

#include "infer/context.h"

namespace esgen::infer {

constexpr size_t kMaxArguments = 7;
// A longer list is unknown.
constexpr int64_t kMaxListSize = int64_t{1} << 22;

struct RuleFunction {
  std::string_view name;
  // A letter for each argument. `l`: a list, for which a tensor or a text may stand. `k`: anything. If one of those
  // two is unknown, so is the result. `L` and `K` are the same, but `apply` also gets them unknown.
  std::string_view parameters;
  RuleValue (*apply)(Context &context, const RuleValue *args);
};

// Null if there is none.
const RuleFunction *FindGeneralFunction(std::string_view name);
const RuleFunction *FindTensorFunction(std::string_view name);

// The position that `index` means in a list of `size`, counting from the back if it is negative; -1 if out of range.
inline int64_t PositionIn(size_t size, int64_t index) {
  const auto count = static_cast<int64_t>(size);
  return index >= count || index < -count ? -1 : index < 0 ? index + count : index;
}

// Rounds down, as Python does. Refuses a divisor of 0.
RuleValue FloorDivide(int64_t dividend, int64_t divisor);

}  // namespace esgen::infer
