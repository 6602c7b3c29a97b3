// A node in the form that its vendor's InferShape and InferDataType take.
#pragma once

#include "core/node.h"
#include "infer/crash_guard.h"
#include "infer/shape_function_abi.h"
#include "infer/tensor_info.h"

namespace esgen::infer {

class ShapeCall {
 public:
  struct Result {
    bool succeeded() const { return status == EsgenShapeStatus::kDone; }

    EsgenShapeStatus status;
    std::vector<EsgenShapeTensor> outputs;
    EsgenShapeNotes notes;
  };

  // `known` has what is known of each input slot, or null where nothing is connected.
  ShapeCall(const EsgenShapeFunction &function, const Node &node, const TensorInfo *const *known, Scratch &scratch);

  Result Run(const EsgenShapeStep &step, int64_t size_past_rank = 0);

  // The connected inputs and the outputs, in the order of the ports. An open size is -1 until the caller replaces it.
  std::vector<EsgenShapeTensor> inputs, outputs;
  std::vector<size_t> input_slots, output_slots;
  bool has_all_types = true, has_all_ranks = true;

 private:
  void AddInput(size_t slot, const TensorInfo &info);
  void AddAttrs(const Node &node, const EsgenOp &op);

  const EsgenShapeFunction &function_;
  const char *node_name_;
  Scratch &scratch_;
  std::vector<size_t> inputs_by_port_, outputs_by_port_;
  std::vector<EsgenShapeAttr> attrs_;
  size_t declared_attr_count_ = 0;
  CrashGuard guard_;
};

}  // namespace esgen::infer
