// The helpers of Ops::Base.
#include "core/enums.h"
#include "gert/value_util.h"
#include "graph/utils/type_utils.h"

namespace esgen::shape_functions {
namespace {

template <typename T>
void AppendElements(const gert::Tensor &tensor, std::vector<int64_t> &integers) {
  for (int64_t i = 0; i < tensor.GetShapeSize(); ++i) integers.push_back(tensor.GetData<T>()[i]);
}

bool Refuse(const std::string &cause) {
  OP_LOGE("", "%s", cause.c_str());
  return false;
}

ge::graphStatus StatusOf(bool succeeded) { return succeeded ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED; }

}  // namespace

bool ReadIntegers(const gert::Tensor *tensor, std::vector<int64_t> &integers) {
  if (tensor == nullptr || tensor->GetAddr() == nullptr) return Refuse("the value of an input is not available");
  const ge::DataType type = tensor->GetDataType();
  if (type == ge::DT_INT32) {
    AppendElements<int32_t>(*tensor, integers);
  } else if (type == ge::DT_UINT32) {
    AppendElements<uint32_t>(*tensor, integers);
  } else if (type == ge::DT_INT64 || type == ge::DT_UINT64) {
    AppendElements<int64_t>(*tensor, integers);
  } else {
    return false;  // No error is logged: a caller may go on to read another type.
  }
  return true;
}

ge::graphStatus Reduce(const gert::Shape &x, const std::vector<int64_t> &axes, bool keep_dims, gert::Shape &result) {
  const int64_t rank = x.GetDimNum();
  bool is_reduced[gert::Shape::kMaxDimNum] = {};
  for (const int64_t axis : axes) {
    if (rank == 0 && (!keep_dims || axis == -1 || axis == 0)) continue;
    if (!Ops::Base::IsAxisOf(rank, axis))
      return StatusOf(Refuse("the shape " + Ops::Base::ToString(x) + " has no axis " + std::to_string(axis)));
    is_reduced[axis < 0 ? axis + rank : axis] = true;
  }
  gert::Shape reduced;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (keep_dims || !is_reduced[axis]) reduced.AppendDim(is_reduced[axis] ? 1 : x[axis]);
  }
  result = reduced;
  return ge::GRAPH_SUCCESS;
}

}  // namespace esgen::shape_functions

const char *ge::GetFormatName(Format format) {
  const std::string_view name = esgen::NameOf(format);
  return name.empty() ? "unknown" : name.data() + std::strlen("FORMAT_");
}

namespace Ops::Base {

using esgen::shape_functions::ReadIntegers;
using esgen::shape_functions::Refuse;
using esgen::shape_functions::StatusOf;

std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }

std::string ToString(const gert::Shape &shape) {
  std::string text;
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis > 0 ? ", " : "") + std::to_string(shape[axis]);
  return "[" + text + "]";
}

std::string ToString(const std::vector<const gert::Shape *> &shapes) {
  std::string text;
  for (const gert::Shape *shape : shapes) text += (text.empty() ? "" : ", ") + ToString(*shape);
  return "[" + text + "]";
}

bool IsUnknownRank(const gert::Shape &shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
void SetUnknownRank(gert::Shape &shape) { shape = {ge::UNKNOWN_DIM_NUM}; }

bool IsUnknownShape(const gert::Shape &shape) {
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
    if (shape[axis] == ge::UNKNOWN_DIM) return true;
  }
  return false;
}

void SetUnknownShape(int64_t rank, gert::Shape &shape) {
  if (rank < 0) return;
  shape.SetScalar();
  for (int64_t axis = 0; axis < rank; ++axis) shape.AppendDim(ge::UNKNOWN_DIM);
}

bool IsAxisOf(int64_t rank, int64_t axis) { return axis == 0 || (-rank <= axis && axis < rank); }

bool BroadcastShape(const gert::Shape *a, const gert::Shape *b, gert::Shape *result) {
  if (IsUnknownRank(*a) || IsUnknownRank(*b)) return SetUnknownRank(*result), true;
  const bool a_is_longer = a->GetDimNum() >= b->GetDimNum();
  const gert::Shape &shorter = a_is_longer ? *b : *a;
  gert::Shape joined = a_is_longer ? *a : *b;
  for (size_t axis = 0; axis < shorter.GetDimNum(); ++axis) {
    const int64_t other = shorter[axis];
    int64_t &size = joined[joined.GetDimNum() - shorter.GetDimNum() + axis];
    if (size == 1 || (size == ge::UNKNOWN_DIM && other != 1)) size = other;
    if (other != size && other != 1 && other != ge::UNKNOWN_DIM)
      return Refuse("cannot broadcast " + ToString(*a) + " with " + ToString(*b));
  }
  *result = joined;
  return true;
}

bool BroadcastShape(const std::vector<const gert::Shape *> &shapes, gert::Shape *result) {
  gert::Shape joined;
  for (const gert::Shape *shape : shapes) {
    if (shape == nullptr) return Refuse("an input is missing");
    if (!BroadcastShape(&joined, shape, &joined)) return false;
  }
  *result = joined;
  return !shapes.empty();
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext *context, size_t input_count) {
  std::vector<const gert::Shape *> shapes;
  for (size_t index = 0; index < input_count; ++index) shapes.push_back(context->GetInputShape(index));
  OP_CHECK_NULL_WITH_CONTEXT(context, context->GetOutputShape(0));
  return StatusOf(BroadcastShape(shapes, context->GetOutputShape(0)));
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext *context) { return InferShape4Broadcast(context, 2); }
ge::graphStatus InferShape4Elewise(gert::InferShapeContext *context) { return InferShape4Broadcast(context, 1); }

// The inputs are the tensor and the axes, and the first attribute is keep_dims. No axes means no change.
ge::graphStatus InferShape4Reduce(gert::InferShapeContext *context) {
  const gert::Tensor *given = context->GetInputTensor(1);
  const bool *keep_dims = context->GetAttrs()->GetBool(0);
  OP_CHECK_NULL_WITH_CONTEXT(context, given);
  OP_CHECK_NULL_WITH_CONTEXT(context, keep_dims);
  std::vector<int64_t> axes;
  if (given->GetShapeSize() > 0) {
    const ge::DataType type = given->GetDataType();
    if (type != ge::DT_INT32 && type != ge::DT_INT64) return StatusOf(Refuse("the axes must be int32 or int64"));
    if (!ReadIntegers(given, axes)) return ge::GRAPH_FAILED;
  }
  return esgen::shape_functions::Reduce(*context->GetInputShape(0), axes, *keep_dims, *context->GetOutputShape(0));
}

}  // namespace Ops::Base
