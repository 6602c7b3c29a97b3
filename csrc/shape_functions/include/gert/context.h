// The contexts of InferShape and InferDataType.
//
// A plain `index` counts the connected inputs. A `port` counts the prototype's inputs, connected or not.
#pragma once

#include "gert/tensor.h"

namespace gert {

// The tensors of one port.
struct AnchorInstanceInfo {
  size_t GetInstanceStart() const { return start_; }
  size_t GetInstanceNum() const { return count_; }

  size_t start_, count_;
};

struct ComputeNodeInfo {
  const char *GetNodeName() const { return name_; }
  const char *GetNodeType() const { return type_; }
  size_t GetInputsNum() const { return inputs_.size(); }
  size_t GetOutputsNum() const { return outputs_.size(); }
  size_t GetIrInputsNum() const { return input_ports_.size(); }
  size_t GetIrOutputsNum() const { return output_ports_.size(); }
  const AnchorInstanceInfo *GetInputInstanceInfo(size_t port) const { return At(input_ports_, port); }
  const AnchorInstanceInfo *GetOutputInstanceInfo(size_t port) const { return At(output_ports_, port); }
  const CompileTimeTensorDesc *GetInputTdInfo(size_t index) const { return At(inputs_, index); }
  const CompileTimeTensorDesc *GetOutputTdInfo(size_t index) const { return At(outputs_, index); }
  const RuntimeAttrs *GetAttrs() const { return &attrs_; }

  const char *name_, *type_;
  std::vector<Tensor> inputs_, outputs_;
  std::vector<AnchorInstanceInfo> input_ports_, output_ports_;
  RuntimeAttrs attrs_;

 protected:
  template <typename T>
  static const T *At(const std::vector<T> &items, size_t index) {
    return index < items.size() ? &items[index] : nullptr;
  }

  // The index of a port's `nth` tensor. If there is no such tensor, it is an index that no input has.
  size_t IndexOf(size_t port, size_t nth = 0) const {
    return port < input_ports_.size() && nth < input_ports_[port].count_ ? input_ports_[port].start_ + nth : SIZE_MAX;
  }
};

struct ExtendedKernelContext : ComputeNodeInfo {
  const ComputeNodeInfo *GetComputeNodeInfo() const { return this; }
  size_t GetComputeNodeInputNum() const { return GetInputsNum(); }
  size_t GetComputeNodeOutputNum() const { return GetOutputsNum(); }
  const AnchorInstanceInfo *GetIrInputInstanceInfo(size_t port) const { return GetInputInstanceInfo(port); }
  const AnchorInstanceInfo *GetIrOutputInstanceInfo(size_t port) const { return GetOutputInstanceInfo(port); }

  auto GetInputDesc(size_t index) const { return GetInputTdInfo(index); }
  auto GetRequiredInputDesc(size_t port) const { return GetInputDesc(IndexOf(port)); }
  auto GetOptionalInputDesc(size_t port) const { return GetInputDesc(IndexOf(port)); }
  auto GetDynamicInputDesc(size_t port, size_t nth) const { return GetInputDesc(IndexOf(port, nth)); }
  auto GetOutputDesc(size_t index) const { return GetOutputTdInfo(index); }

  const Tensor *GetInputTensor(size_t index) const { return At(inputs_, index); }
  const Tensor *GetRequiredInputTensor(size_t port) const { return GetInputTensor(IndexOf(port)); }
  const Tensor *GetOptionalInputTensor(size_t port) const { return GetInputTensor(IndexOf(port)); }
  const Tensor *GetDynamicInputTensor(size_t port, size_t nth) const { return GetInputTensor(IndexOf(port, nth)); }
};

struct InferShapeContext : ExtendedKernelContext {
  const Shape *GetInputShape(size_t index) const { return index < inputs_.size() ? &inputs_[index].shape_ : nullptr; }
  const Shape *GetRequiredInputShape(size_t port) const { return GetInputShape(IndexOf(port)); }
  const Shape *GetOptionalInputShape(size_t port) const { return GetInputShape(IndexOf(port)); }
  const Shape *GetDynamicInputShape(size_t port, size_t nth) const { return GetInputShape(IndexOf(port, nth)); }
  Shape *GetOutputShape(size_t index) { return index < outputs_.size() ? &outputs_[index].shape_ : nullptr; }
};

struct InferDataTypeContext : ExtendedKernelContext {
  ge::DataType GetInputDataType(size_t index) const { return TypeOf(At(inputs_, index)); }
  ge::DataType GetRequiredInputDataType(size_t port) const { return GetInputDataType(IndexOf(port)); }
  ge::DataType GetOptionalInputDataType(size_t port) const { return GetInputDataType(IndexOf(port)); }
  ge::DataType GetDynamicInputDataType(size_t port, size_t nth) const { return GetInputDataType(IndexOf(port, nth)); }
  ge::DataType GetOutputDataType(size_t index) const { return TypeOf(At(outputs_, index)); }
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype) {
    if (index >= outputs_.size()) return ge::GRAPH_FAILED;
    outputs_[index].dtype_ = dtype;
    return ge::GRAPH_SUCCESS;
  }

 private:
  static ge::DataType TypeOf(const Tensor *tensor) { return tensor != nullptr ? tensor->dtype_ : ge::DT_UNDEFINED; }
};

}  // namespace gert
