// ge::Shape, ge::TensorDesc and ge::Tensor.
#include "graph/tensor.h"

#include "api/access.h"

using esgen::Access;
using esgen::Deref;
using esgen::Edited;

namespace ge {

size_t Shape::GetDimNum() const { return dims_ == esgen::Dims{UNKNOWN_DIM_NUM} ? 0 : dims_.size(); }

graphStatus Shape::SetDim(size_t index, int64_t value) {
  if (index >= dims_.size()) return GRAPH_FAILED;
  dims_[index] = value;
  return GRAPH_SUCCESS;
}

int64_t Shape::GetShapeSize() const {
  int64_t size = dims_.empty() ? 0 : 1;
  for (const int64_t dim : dims_) {
    if (dim < 0 || __builtin_mul_overflow(size, dim, &size)) return UNKNOWN_DIM;
  }
  return size;
}

void TensorDesc::Update(const Shape &shape, Format format, DataType type) {
  desc_ = Edited(desc_, [&](esgen::TensorDesc &desc) {
    desc.shape = shape.GetDims();
    desc.format = format;
    desc.dtype = type;
  });
}

Shape TensorDesc::GetShape() const { return Shape(Deref(desc_).shape); }
void TensorDesc::SetShape(const Shape &shape) { Update(shape, GetFormat(), GetDataType()); }
Format TensorDesc::GetFormat() const { return Deref(desc_).format; }
void TensorDesc::SetFormat(Format format) { Update(GetShape(), format, GetDataType()); }
DataType TensorDesc::GetDataType() const { return Deref(desc_).dtype; }
void TensorDesc::SetDataType(DataType type) { Update(GetShape(), GetFormat(), type); }

graphStatus TensorDesc::SetUnknownDimNumShape() {
  SetShape(Shape({UNKNOWN_DIM_NUM}));
  return GRAPH_SUCCESS;
}

Shape TensorDesc::GetOriginShape() const { return Shape(Deref(desc_).origin_shape.value_or(esgen::Dims())); }

void TensorDesc::SetOriginShape(const Shape &shape) {
  desc_ = Edited(desc_, [&](esgen::TensorDesc &desc) { desc.origin_shape = shape.GetDims(); });
}

graphStatus TensorDesc::GetShapeRange(std::vector<std::pair<int64_t, int64_t>> &range) const {
  range.clear();
  if (!Deref(desc_).shape_range) return GRAPH_SUCCESS;
  for (const esgen::Dims &bounds : *Deref(desc_).shape_range) {
    if (bounds.size() != 2) return GRAPH_FAILED;
    range.emplace_back(bounds[0], bounds[1]);
  }
  return GRAPH_SUCCESS;
}

graphStatus TensorDesc::SetShapeRange(const std::vector<std::pair<int64_t, int64_t>> &range) {
  desc_ = Edited(desc_, [&](esgen::TensorDesc &desc) {
    desc.shape_range.emplace();
    for (const auto &[low, high] : range) desc.shape_range->push_back({low, high});
  });
  return GRAPH_SUCCESS;
}

Format TensorDesc::GetOriginFormat() const { return Deref(desc_).origin_format; }

void TensorDesc::SetOriginFormat(Format format) {
  desc_ = Edited(desc_, [&](esgen::TensorDesc &desc) {
    desc.origin_format = format;
    desc.origin_format_is_set = true;
  });
}

Placement TensorDesc::GetPlacement() const {
  return static_cast<Placement>(Deref(desc_).placement.value_or(kPlacementHost));
}

void TensorDesc::SetPlacement(Placement placement) {
  desc_ = Edited(desc_, [&](esgen::TensorDesc &desc) { desc.placement = placement; });
}

graphStatus TensorDesc::GetName(AscendString &name) const {
  name = esgen::ToAscend(Deref(desc_).name);
  return GRAPH_SUCCESS;
}

void TensorDesc::SetName(const char_t *name) {
  desc_ = Edited(desc_, [&](esgen::TensorDesc &desc) { desc.name = AscendString(name).GetString(); });
}

struct Tensor::State {
  esgen::Tensor value;
  uint8_t *writable = nullptr;  // Set once the user can write the bytes; from then on they are not shared.
  esgen::Blob shared;           // The bytes before that, which the const GetData may have shown.
  bool is_copy = false;         // The bytes are SetData's own copy.
};

Tensor::Tensor() : state_(std::make_shared<State>()) {}
Tensor::Tensor(const TensorDesc &desc) : Tensor() { SetTensorDesc(desc); }

TensorDesc Tensor::GetTensorDesc() const { return Access::Wrap(state_->value.desc); }

graphStatus Tensor::SetTensorDesc(const TensorDesc &desc) {
  return esgen::StatusOf([&] { state_->value.desc = Access::Of(desc); });
}

const uint8_t *Tensor::GetData() const { return state_->value.bytes.data.get(); }
size_t Tensor::GetSize() const { return state_->value.bytes.size; }

uint8_t *Tensor::GetData() {
  esgen::Blob &bytes = state_->value.bytes;
  if (state_->writable == nullptr) {
    if (!state_->is_copy || bytes.data.use_count() > 1) {
      state_->shared = bytes;
      bytes = esgen::Blob::Copy(bytes.data.get(), bytes.size);
    }
    state_->writable = const_cast<uint8_t *>(bytes.data.get());
  }
  return state_->writable;
}

graphStatus Tensor::SetData(const uint8_t *data, size_t size) {
  return esgen::StatusOf([&] { *state_ = {{state_->value.desc, esgen::Blob::Copy(data, size)}, nullptr, {}, true}; });
}

Tensor Tensor::Clone() const { return Access::Wrap(Access::Of(*this)); }

}  // namespace ge

esgen::Tensor Access::Of(const ge::Tensor &tensor) {
  const ge::Tensor::State &state = *tensor.state_;
  if (state.writable == nullptr) return state.value;
  return {state.value.desc, Blob::Copy(state.writable, state.value.bytes.size)};
}

ge::Tensor Access::Wrap(Tensor tensor) {
  ge::Tensor wrapped;
  wrapped.state_->value = std::move(tensor);
  return wrapped;
}
