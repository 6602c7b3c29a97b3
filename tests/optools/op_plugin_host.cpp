// Hosts op-plugin's generated functions on CPU PyTorch. Results are allocated as on an NPU; aclnn is never called.
#include <ATen/ATen.h>
#include <ATen/ExpandUtils.h>

#include <iostream>

namespace at_npu::native {
struct OpPreparation {
  static at::Tensor apply_tensor_without_format(c10::IntArrayRef sizes, const at::TensorOptions &options) {
    return at::empty(sizes, options);
  }
};
}  // namespace at_npu::native

namespace op_plugin::utils {}

namespace op_infer {
auto broadcast_ops_npu_output_size(c10::IntArrayRef a, c10::IntArrayRef b) { return at::infer_size_dimvector(a, b); }
}  // namespace op_infer

#define OP_PLUGIN_HIDDEN
#define EXEC_NPU_CMD_EXT(function, ...) (void)std::tie(__VA_ARGS__)

#include "generated.inc"

int main() {
#include "calls.inc"
}
