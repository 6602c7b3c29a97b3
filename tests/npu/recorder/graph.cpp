// The few parts of libgraph that are needed. A graph is only its bytes.
#include <graph/graph.h>
#include <graph/tensor.h>

#include <fstream>
#include <iterator>

#include "recorder.h"

namespace ge {

AscendString::AscendString(const char *name) : name_(std::make_shared<std::string>(name)) {}
const char *AscendString::GetString() const { return name_->c_str(); }
bool AscendString::operator<(const AscendString &other) const { return *name_ < *other.name_; }

int64_t GetSizeInBytes(int64_t count, DataType type) {
  const int size = GetSizeByDataType(type);
  return size < kDataTypeSizeBitOffset ? count * size : (count * (size - kDataTypeSizeBitOffset) + 7) / 8;
}

class ShapeImpl : public std::vector<int64_t> {};
Shape::Shape(const std::vector<int64_t> &dims) : impl_(new ShapeImpl{dims}) {}
std::vector<int64_t> Shape::GetDims() const { return *impl_; }

class TensorDescImpl {
 public:
  Shape shape, origin_shape;
  Format format, origin_format;
  DataType type;
  Placement placement;
};
TensorDesc::TensorDesc(Shape shape, Format format, DataType type)
    : impl(new TensorDescImpl{shape, Shape(std::vector<int64_t>()), format, FORMAT_ND, type, kPlacementHost}) {}
TensorDesc::TensorDesc(const TensorDesc &other) : impl(new TensorDescImpl(*other.impl)) {}
Shape TensorDesc::GetShape() const { return impl->shape; }
Shape TensorDesc::GetOriginShape() const { return impl->origin_shape; }
Format TensorDesc::GetFormat() const { return impl->format; }
Format TensorDesc::GetOriginFormat() const { return impl->origin_format; }
DataType TensorDesc::GetDataType() const { return impl->type; }
Placement TensorDesc::GetPlacement() const { return impl->placement; }
void TensorDesc::SetOriginShape(const Shape &shape) { impl->origin_shape = shape; }
void TensorDesc::SetOriginFormat(Format format) { impl->origin_format = format; }
void TensorDesc::SetPlacement(Placement placement) { impl->placement = placement; }

class TensorImpl {
 public:
  TensorDesc desc;
  std::vector<uint8_t> data;
};
Tensor::Tensor(const TensorDesc &desc) : impl(new TensorImpl{desc, {}}) {}
TensorDesc Tensor::GetTensorDesc() const { return impl->desc; }
const uint8_t *Tensor::GetData() const { return impl->data.data(); }
uint8_t *Tensor::GetData() { return impl->data.data(); }
size_t Tensor::GetSize() const { return impl->data.size(); }
graphStatus Tensor::SetData(const uint8_t *data, size_t size) {
  impl->data.assign(data, data + size);
  return GRAPH_SUCCESS;
}

class GraphImpl : public std::string {};
graphStatus Graph::LoadFromMem(const uint8_t *data, size_t size) {
  impl_.reset(new GraphImpl{{data, data + size}});
  return recorder::Enter("LoadFromMem") ? GRAPH_SUCCESS : GRAPH_FAILED;
}
graphStatus Graph::LoadFromFile(const char *path) {
  std::ifstream file(path, std::ios::binary);
  impl_.reset(new GraphImpl{{std::istreambuf_iterator<char>(file), {}}});
  return recorder::Enter("LoadFromFile") && file ? GRAPH_SUCCESS : GRAPH_FAILED;
}
graphStatus Graph::SaveToFile(const char *path) const {
  return std::ofstream(path, std::ios::binary) << *impl_ ? GRAPH_SUCCESS : GRAPH_FAILED;
}

}  // namespace ge
