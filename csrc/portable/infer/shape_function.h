// Infers a node with its vendor's own InferShape and InferDataType. See docs/reference/shape-functions.md.
#pragma once

#include "infer/rule_call.h"

namespace esgen::infer {

// Joins the function's answer with what `call` already holds from the operator's rule. The user's rule comes first,
// then the function, then ESGen's rule, and last `from_prototype`. A disagreement is a warning with both answers.
void ApplyShapeFunction(const Node &node, const Plan &plan, const TensorInfo *const *from_prototype, RuleCall &call);

}  // namespace esgen::infer
