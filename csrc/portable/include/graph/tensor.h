#ifndef ESGEN_GRAPH_TENSOR_H_
#define ESGEN_GRAPH_TENSOR_H_

#include <memory>
#include <utility>
#include <vector>

#include "esgen_base.h"
#include "esgen_fwd.h"
#include "graph/ascend_string.h"
#include "graph/error_codes.h"
#include "graph/types.h"

namespace ge {
inline namespace portable {

class ESGEN_API Shape {
 public:
  Shape() = default;
  explicit Shape(std::vector<int64_t> dims) : dims_(std::move(dims)) {}

  size_t GetDimNum() const;  // 0 for an unknown rank.
  int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
  graphStatus SetDim(size_t index, int64_t value);
  std::vector<int64_t> GetDims() const { return dims_; }
  int64_t GetShapeSize() const;  // As in GE: 0 for a scalar, and -1 if a size is unknown.

 private:
  std::vector<int64_t> dims_;
};

class ESGEN_API TensorDesc {
 public:
  TensorDesc() = default;
  explicit TensorDesc(const Shape &shape, Format format = FORMAT_ND, DataType type = DT_FLOAT) {
    Update(shape, format, type);
  }

  void Update(const Shape &shape, Format format = FORMAT_ND, DataType type = DT_FLOAT);

  Shape GetShape() const;
  void SetShape(const Shape &shape);
  Shape GetOriginShape() const;
  void SetOriginShape(const Shape &shape);
  graphStatus SetUnknownDimNumShape();
  graphStatus GetShapeRange(std::vector<std::pair<int64_t, int64_t>> &range) const;
  graphStatus SetShapeRange(const std::vector<std::pair<int64_t, int64_t>> &range);

  Format GetFormat() const;
  void SetFormat(Format format);
  Format GetOriginFormat() const;
  void SetOriginFormat(Format format);
  DataType GetDataType() const;
  void SetDataType(DataType type);
  Placement GetPlacement() const;
  void SetPlacement(Placement placement);
  graphStatus GetName(AscendString &name) const;
  void SetName(const char_t *name);
  // A note on this object alone, which a graph does not keep.
  int64_t GetRealDimCnt() const { return real_dim_count_; }
  void SetRealDimCnt(int64_t count) { real_dim_count_ = count; }

 private:
  friend esgen::Access;
  std::shared_ptr<const esgen::TensorDesc> desc_;
  int64_t real_dim_count_ = 0;
};

// Copies share one tensor, as in GE. A graph keeps the value that the tensor had when it was stored.
class ESGEN_API Tensor {
 public:
  Tensor();
  explicit Tensor(const TensorDesc &desc);
  Tensor(const TensorDesc &desc, const std::vector<uint8_t> &data) : Tensor(desc, data.data(), data.size()) {}
  Tensor(const TensorDesc &desc, const uint8_t *data, size_t size) : Tensor(desc) { SetData(data, size); }
  Tensor(const Tensor &) = default;  // No move: a tensor is never hollow.
  Tensor &operator=(const Tensor &) = default;

  TensorDesc GetTensorDesc() const;
  graphStatus SetTensorDesc(const TensorDesc &desc);
  DataType GetDataType() const { return GetTensorDesc().GetDataType(); }
  Format GetFormat() const { return GetTensorDesc().GetFormat(); }

  const uint8_t *GetData() const;
  uint8_t *GetData();
  size_t GetSize() const;
  graphStatus SetData(const uint8_t *data, size_t size);
  graphStatus SetData(const std::vector<uint8_t> &data) { return SetData(data.data(), data.size()); }
  Tensor Clone() const;

 private:
  friend esgen::Access;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace portable
}  // namespace ge

#endif
