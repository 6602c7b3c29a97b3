// The shape helpers of Ops::Base. They are defined in op_base.cpp.
#pragma once

#include <vector>

#include "gert/context.h"

namespace Ops::Base {

bool IsUnknownRank(const gert::Shape &shape);
bool IsUnknownShape(const gert::Shape &shape);
void SetUnknownRank(gert::Shape &shape);
void SetUnknownShape(int64_t rank, gert::Shape &shape);

// A scalar has the axis 0.
bool IsAxisOf(int64_t rank, int64_t axis);
template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis) {
  return IsAxisOf(rank, axis);
}

bool BroadcastShape(const gert::Shape *a, const gert::Shape *b, gert::Shape *result);
bool BroadcastShape(const std::vector<const gert::Shape *> &shapes, gert::Shape *result);

ge::graphStatus InferShape4Elewise(gert::InferShapeContext *context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext *context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext *context, size_t input_count);

}  // namespace Ops::Base
