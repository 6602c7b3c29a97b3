// The methods of gert's classes that need nothing of the running call.
#include "gert/op_def.h"

namespace gert {

Shape &Shape::operator=(const Shape &other) {
  rank_ = other.rank_;
  input_ = other.input_;
  is_written_ = true;
  for (size_t axis = 0; axis < rank_; ++axis) sizes_[axis] = other.sizes_[axis];
  return *this;
}

bool Shape::operator==(const Shape &other) const {
  return std::equal(sizes_, sizes_ + rank_, other.sizes_, other.sizes_ + other.rank_);
}

int64_t Shape::GetShapeSize() const {
  int64_t count = 1;
  for (size_t axis = 0; axis < rank_; ++axis) {
    if (__builtin_mul_overflow(count, sizes_[axis], &count)) return kInvalidDimValue;
  }
  return count;
}

// A size may be written past the rank, before SetDimNum. Only one that was never written is missing.
int64_t &Shape::At(size_t axis) const {
  if (axis >= kMaxDimNum) esgen::shape_functions::FailOnAxis(axis);
  if (input_ != 0 && axis >= rank_ && sizes_[axis] == 0)
    sizes_[axis] = esgen::shape_functions::ReadPastRank(input_, axis);
  return sizes_[axis];
}

int64_t &Shape::operator[](size_t axis) {
  is_written_ = true;
  return At(axis);
}

void Shape::SetDimNum(size_t rank) {
  if (rank > kMaxDimNum) esgen::shape_functions::FailOnAxis(rank - 1);
  rank_ = rank;
  is_written_ = true;
}

void Shape::SetDim(size_t axis, int64_t size) {
  if (axis >= kMaxDimNum) return;
  sizes_[axis] = size;
  SetDimNum(std::max(rank_, axis));
}

Shape &Shape::AppendDim(int64_t size) {
  if (rank_ < kMaxDimNum) sizes_[rank_++] = size;
  is_written_ = true;
  return *this;
}

size_t Tensor::GetSize() const {
  return GetAddr() != nullptr ? GetShapeSize() * ge::GetSizeByDataType(GetDataType()) : 0;
}

const void *RuntimeAttrs::ValueAt(size_t index) const {
  if (index >= values_.size) return nullptr;
  if (values_.items[index] == nullptr) esgen::shape_functions::StopForUnknown();
  return values_.items[index];
}

size_t ComputeNodeInfo::IndexOf(size_t port, size_t nth) const {
  const AnchorInstanceInfo *tensors = input_ports_.At(port);
  return tensors != nullptr && nth < tensors->GetInstanceNum() ? tensors->GetInstanceStart() + nth : inputs_.size;
}

ge::graphStatus InferDataTypeContext::SetOutputDataType(size_t index, ge::DataType dtype) {
  if (index >= outputs_.size) return ge::GRAPH_FAILED;
  outputs_.items[index].dtype_ = dtype;
  return ge::GRAPH_SUCCESS;
}

}  // namespace gert

namespace ops {

OpParamDef &OpParamDef::ParamType(Option option) {
  is_port_ = option != IGNORE && option != VIRTUAL;
  return *this;
}

OpParamDef &OpParamDef::ValueDepend(Option, DependScope scope) {
  value_is_needed_ = scope == DependScope::ALL;
  return *this;
}

OpDef::OpDef(const char *) {}

OpDef::~OpDef() {
  for (OpParamDef *input : inputs_) delete input;
}

// Naming an input again reopens it.
OpParamDef &OpDef::Input(const char *name) {
  for (OpParamDef *input : inputs_) {
    if (input->name_ == name) return *input;
  }
  inputs_.push_back(new OpParamDef);
  inputs_.back()->name_ = name;
  return *inputs_.back();
}

OpDef &OpDef::SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function) {
  infer_shape_ = function;
  return *this;
}

OpDef &OpDef::SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function) {
  infer_type_ = function;
  return *this;
}

// CANN's op_build turns ValueDepend into InputsDataDependency.
gert::OpImplRegisterV2 OpDef::RegisterAs(const char *type, const char *file) const {
  gert::OpImplRegisterV2 registration(type, file);
  int32_t port = 0;
  for (const OpParamDef *input : inputs_) {
    if (input->is_port_ && input->value_is_needed_) registration.InputsDataDependency({port});
    port += input->is_port_;
  }
  return registration.InferShape(infer_shape_).InferDataType(infer_type_);
}

}  // namespace ops
