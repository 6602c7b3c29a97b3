// EsTensorHolder, EsGraphBuilder and EsTensorLike.
#include <cmath>

#include "api/access.h"
#include "es_tensor_like.h"

using esgen::Access;

std::unique_ptr<ge::Tensor> esgen::NewTensor(const void *data, size_t element_size, int64_t count, const int64_t *dims,
                                             int64_t dim_num, ge::DataType type, ge::Format format) {
  return ResultOf([&] {
    Dims shape = ToDims(dims, dim_num);
    const size_t size = (count < 0 ? ByteSize(ge::DT_UINT8, shape) : count) * element_size;
    return std::make_unique<ge::Tensor>(
        Access::Wrap(MakeTensor(type, format, std::move(shape), Blob::Copy(data, size))));
  });
}

EsCTensorHolder *esgen::NewConst(EsCGraphBuilder *builder, std::unique_ptr<ge::Tensor> value) {
  if (!value) return nullptr;
  return HolderOf(builder, [&](Builder &into) -> auto & {
    Tensor tensor = Access::Of(*value);
    const TensorDesc &desc = Deref(tensor.desc);
    if (BitsOf(desc.dtype) > 0) CheckByteSize(desc.dtype, desc.shape, tensor.bytes.size);
    return into.AddConst(std::move(tensor));
  });
}

namespace ge::es {
namespace {

EsTensorHolder Arithmetic(const EsgenOp &op, const EsTensorHolder &x1, const EsTensorHolder &x2) {
  const EsgenValue args[] = {{x1.GetCTensorHolder(), 0, nullptr, 0}, {x2.GetCTensorHolder(), 0, nullptr, 0}};
  EsgenResult result;
  EsgenAddNode(&op, nullptr, args, &result);
  return result.tensor;
}

template <typename T>
Tensor *NewOperand(const T *values, size_t count, DataType type, esgen::Dims shape) {
  return new Tensor(
      Access::Wrap(esgen::MakeTensor(type, FORMAT_ND, std::move(shape), esgen::Blob::Copy(values, count * sizeof(T)))));
}

template <typename T>
int64_t Count(const std::vector<T> &items) {
  return static_cast<int64_t>(items.size());
}

}  // namespace

EsTensorHolder EsTensorHolder::operator+(const EsTensorHolder &other) const {
  return Arithmetic(esgen::kAdd, *this, other);
}
EsTensorHolder EsTensorHolder::operator-(const EsTensorHolder &other) const {
  return Arithmetic(esgen::kSub, *this, other);
}
EsTensorHolder EsTensorHolder::operator*(const EsTensorHolder &other) const {
  return Arithmetic(esgen::kMul, *this, other);
}
EsTensorHolder EsTensorHolder::operator/(const EsTensorHolder &other) const {
  return Arithmetic(esgen::kDiv, *this, other);
}

EsTensorHolder &EsTensorHolder::SetDataType(DataType type) {
  return KeptIf(EsSetDataType(tensor_, static_cast<C_DataType>(type)));
}
EsTensorHolder &EsTensorHolder::SetFormat(Format format) {
  return KeptIf(EsSetFormat(tensor_, static_cast<C_Format>(format)));
}
EsTensorHolder &EsTensorHolder::SetShape(const std::vector<int64_t> &dims) {
  return KeptIf(EsSetShape(tensor_, dims.data(), Count(dims)));
}

EsTensorHolder &EsTensorHolder::SetOriginSymbolShape(const std::vector<const char *> &dims) {
  return KeptIf(EsSetOriginSymbolShape(tensor_, dims.data(), Count(dims)));
}

EsTensorHolder &EsTensorHolder::SetName(const char *name) {
  return KeptIf(esgen::StatusOf([&] {
    esgen::Node &node = *Access::Of(tensor_).node;
    Access::StateOf(tensor_).builder->Rename(node, std::string(esgen::Required(name, "the node's name")));
  }));
}

EsTensorHolder &EsTensorHolder::KeptIf(Status status) {
  return status == SUCCESS ? *this : *this = esgen::Failed<EsCTensorHolder *>();
}

Status EsTensorHolder::AddControlEdge(const std::vector<EsTensorHolder> &sources) const {
  return EsAddControlEdge(tensor_, TensorsToEsCTensorHolders(sources).data(), Count(sources));
}

EsTensorHolder EsGraphBuilder::CreateInput(int64_t index, const char *name, const char *type) {
  return EsCreateGraphInputWithDetails(builder_.get(), index, name, type, C_DT_FLOAT, C_FORMAT_ND, nullptr, 0);
}

EsTensorHolder EsGraphBuilder::CreateInput(int64_t index, const char *name, DataType type, Format format,
                                           const Dims &shape) {
  return EsCreateGraphInputWithDetails(builder_.get(), index, name, nullptr, static_cast<C_DataType>(type),
                                       static_cast<C_Format>(format), shape.data(), Count(shape));
}

std::vector<EsTensorHolder> EsGraphBuilder::CreateInputs(size_t count, size_t start) {
  std::vector<EsTensorHolder> inputs(count);
  for (EsTensorHolder &input : inputs) input = CreateInput(static_cast<int64_t>(start++));
  return inputs;
}

std::unique_ptr<Tensor> EsGraphBuilder::CreateBoolTensor(const std::vector<bool> &value, const Dims &dims,
                                                         Format format) {
  return CreateTensor(std::vector<uint8_t>(value.begin(), value.end()), dims, DT_BOOL, format);
}

std::unique_ptr<Graph> EsGraphBuilder::BuildAndReset(const std::vector<EsTensorHolder> &outputs) const {
  return esgen::ResultOf([&] {
    std::vector<esgen::Output *> results;
    for (const EsTensorHolder &output : outputs) {
      EsCTensorHolder *holder = output.GetCTensorHolder();
      results.push_back(holder != nullptr ? &Access::Of(holder) : nullptr);
    }
    return Access::StateOf(builder_.get()).Build(results);
  });
}

EsTensorLike::EsTensorLike(const std::vector<int64_t> &values)
    : value_(NewOperand(values.data(), values.size(), DT_INT64, {Count(values)})) {}
EsTensorLike::EsTensorLike(const std::vector<float> &values)
    : value_(NewOperand(values.data(), values.size(), DT_FLOAT, {Count(values)})) {}
Tensor *EsTensorLike::Scalar(int64_t value) { return NewOperand(&value, 1, DT_INT64, {}); }
Tensor *EsTensorLike::Scalar(double value) {
  const auto narrow = static_cast<float>(value);
  // A constructor cannot fail, so a value that does not fit stays a double until ToConst refuses it.
  return std::isinf(narrow) == std::isinf(value) ? NewOperand(&narrow, 1, DT_FLOAT, {})
                                                 : NewOperand(&value, 1, DT_DOUBLE, {});
}
void EsTensorLike::Free(Tensor *value) { delete value; }

EsCTensorHolder *EsTensorLike::ToConst(EsCGraphBuilder *builder) const {
  if (value_->GetDataType() != DT_DOUBLE) return esgen::NewConst(builder, std::make_unique<Tensor>(*value_));
  return esgen::HolderOf(builder, [](esgen::Builder &) -> esgen::Output & {
    esgen::Fail({"a number that stands for an input does not fit a 32-bit float"});
  });
}

}  // namespace ge::es
