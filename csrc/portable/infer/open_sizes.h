// Vendors' functions compute with -1 as if it were a size: half of it is 0. So they are never given an open size.
#pragma once

#include "infer/shape_call.h"

namespace esgen::infer {

// Calls InferShape with many numbers in place of the open sizes of `known`, and keeps what all answers agree on.
// Gives a list of sizes, or unknown, for each output of the call. A failure says nothing about the real sizes.
std::vector<RuleValue> InferWithStandIns(ShapeCall &call, const EsgenShapeStep &step, const TensorInfo *const *known,
                                         Scratch &scratch);

// The sizes that a function wrote: unknown if it wrote none, and with an open size for each negative one.
RuleValue SizesOf(const EsgenShapeTensor &output, Scratch &scratch);

// What two lists of sizes agree on.
RuleValue CommonSizes(RuleValue a, RuleValue b, Scratch &scratch);

}  // namespace esgen::infer
