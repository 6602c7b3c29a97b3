// The contexts of InferShape and InferDataType.
//
// A plain `index` counts the connected inputs. A `port` counts the prototype's inputs, connected or not.
#pragma once

#include "gert/tensor.h"

namespace gert {

// The tensors of one port.
class AnchorInstanceInfo {
 public:
  AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}
  size_t GetInstanceStart() const { return start_; }
  size_t GetInstanceNum() const { return count_; }

 private:
  size_t start_, count_;
};

class ComputeNodeInfo {
 public:
  const char *GetNodeName() const { return name_; }
  const char *GetNodeType() const { return type_; }
  size_t GetInputsNum() const { return inputs_.size; }
  size_t GetOutputsNum() const { return outputs_.size; }
  size_t GetIrInputsNum() const { return input_ports_.size; }
  size_t GetIrOutputsNum() const { return output_ports_.size; }
  const AnchorInstanceInfo *GetInputInstanceInfo(size_t port) const { return input_ports_.At(port); }
  const AnchorInstanceInfo *GetOutputInstanceInfo(size_t port) const { return output_ports_.At(port); }
  const CompileTimeTensorDesc *GetInputTdInfo(size_t index) const { return inputs_.At(index); }
  const CompileTimeTensorDesc *GetOutputTdInfo(size_t index) const { return outputs_.At(index); }
  const RuntimeAttrs *GetAttrs() const { return &attrs_; }

 protected:
  friend struct esgen::shape_functions::Access;

  // The index of a port's `nth` tensor; one that no input has if there is no such tensor.
  size_t IndexOf(size_t port, size_t nth = 0) const;

  const char *name_, *type_;
  esgen::shape_functions::Span<Tensor> inputs_, outputs_;
  esgen::shape_functions::Span<AnchorInstanceInfo> input_ports_, output_ports_;
  RuntimeAttrs attrs_;
};

class ExtendedKernelContext : public ComputeNodeInfo {
 public:
  const ComputeNodeInfo *GetComputeNodeInfo() const { return this; }
  size_t GetComputeNodeInputNum() const { return GetInputsNum(); }
  size_t GetComputeNodeOutputNum() const { return GetOutputsNum(); }
  const AnchorInstanceInfo *GetIrInputInstanceInfo(size_t port) const { return GetInputInstanceInfo(port); }
  const AnchorInstanceInfo *GetIrOutputInstanceInfo(size_t port) const { return GetOutputInstanceInfo(port); }

  const CompileTimeTensorDesc *GetInputDesc(size_t index) const { return GetInputTdInfo(index); }
  const CompileTimeTensorDesc *GetRequiredInputDesc(size_t port) const { return GetInputDesc(IndexOf(port)); }
  const CompileTimeTensorDesc *GetOptionalInputDesc(size_t port) const { return GetInputDesc(IndexOf(port)); }
  const CompileTimeTensorDesc *GetDynamicInputDesc(size_t port, size_t nth) const {
    return GetInputDesc(IndexOf(port, nth));
  }
  const CompileTimeTensorDesc *GetOutputDesc(size_t index) const { return GetOutputTdInfo(index); }
};

// What InferShape and tiling have in common.
class ContextWithTensors : public ExtendedKernelContext {
 public:
  const Tensor *GetInputTensor(size_t index) const { return inputs_.At(index); }
  const Tensor *GetRequiredInputTensor(size_t port) const { return GetInputTensor(IndexOf(port)); }
  const Tensor *GetOptionalInputTensor(size_t port) const { return GetInputTensor(IndexOf(port)); }
  const Tensor *GetDynamicInputTensor(size_t port, size_t nth) const { return GetInputTensor(IndexOf(port, nth)); }
};

class InferShapeContext : public ContextWithTensors {
 public:
  const Shape *GetInputShape(size_t index) const { return ShapeOf(inputs_.At(index)); }
  const Shape *GetRequiredInputShape(size_t port) const { return GetInputShape(IndexOf(port)); }
  const Shape *GetOptionalInputShape(size_t port) const { return GetInputShape(IndexOf(port)); }
  const Shape *GetDynamicInputShape(size_t port, size_t nth) const { return GetInputShape(IndexOf(port, nth)); }
  Shape *GetOutputShape(size_t index) { return ShapeOf(outputs_.At(index)); }

 private:
  static Shape *ShapeOf(Tensor *tensor) { return tensor != nullptr ? &tensor->shape_.shape_ : nullptr; }
};

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  ge::DataType GetInputDataType(size_t index) const { return TypeOf(inputs_.At(index)); }
  ge::DataType GetRequiredInputDataType(size_t port) const { return GetInputDataType(IndexOf(port)); }
  ge::DataType GetOptionalInputDataType(size_t port) const { return GetInputDataType(IndexOf(port)); }
  ge::DataType GetDynamicInputDataType(size_t port, size_t nth) const { return GetInputDataType(IndexOf(port, nth)); }
  ge::DataType GetOutputDataType(size_t index) const { return TypeOf(outputs_.At(index)); }
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype);

 private:
  static ge::DataType TypeOf(const Tensor *tensor) { return tensor != nullptr ? tensor->dtype_ : ge::DT_UNDEFINED; }
};

}  // namespace gert
