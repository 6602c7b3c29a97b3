"""What ONNX Runtime may do to run a model faster. Most of its optimizers change results, so few are allowed."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import onnxruntime

from esgen.cpu.model import Model
from esgen.cpu.values import Operation, Value

_MOST_PACKED_BYTES = 1 << 29

# These reassociate arithmetic, approximate functions, drop casts, or take -0.0 for 0.0. There is no way to name the
# wanted ones instead, which choose the layout of convolutions and join them with the Add and the Relu that follow.
_UNSAFE_OPTIMIZERS = """
    Level1_RuleBasedTransformer Level2_RuleBasedTransformer AttentionFusion BiasGeluFusion BiasSkipLayerNormFusion
    BiasSoftmaxFusion CommonSubexpressionElimination ConstantFolding ConstantSharing DynamicQuantizeMatMulFusion
    EmbedLayerNormFusion FastGeluFusion FuseFp16InitializerToFp32NodeTransformer GatherSliceToSplitFusion
    GatherToSliceFusion GeluFusionL1 GeluFusionL2 GemmActivationFusion LayerNormFusionL1 LayerNormFusionL2
    MatMulActivationFusion MatMulAddFusion MatMulIntegerToFloatFusion MatMulScaleFusion MatmulTransposeFusion
    QuickGeluFusion ReshapeFusion SimplifiedLayerNormFusion SkipLayerNormFusion SliceConcatToSpaceToDepthFusion
    SwiGluFusion TransposeOptimizer TransposeOptimizer_CPUExecutionProvider
""".split()  # noqa: SIM905


def weights_to_pack(model: Model) -> set[Value]:
    """The weights that are worth a second copy in the layout of their kernel. A large model gets none."""
    operands = (each for operation in model.operations for each in _packable_operands(operation))
    chosen = {each for each in operands if each is not None and each in model.weights and each.dtype == np.float32}
    return chosen if sum(model.weights[each].nbytes for each in chosen) <= _MOST_PACKED_BYTES else set()


def _packable_operands(operation: Operation) -> list[Value | None]:
    if operation.op_type == "Conv":
        return operation.inputs[1:]
    # With one row, the product reads each weight once, and packing gains nothing.
    has_rows = (
        operation.op_type in ("MatMul", "Gemm") and math.prod(size or 1 for size in operation.outputs[0].shape[:-1]) > 1
    )
    return operation.inputs[1:2] if has_rows else []


def has_convolutions(model: Model, packed: set[Value]) -> bool:
    return any(each.op_type == "Conv" and each.inputs[1] in packed for each in model.operations)


def new_session(model: bytes, options: Any, *, optimize_convolutions: bool) -> Any:
    levels = onnxruntime.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_ENABLE_ALL if optimize_convolutions else levels.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(
        model, options, ["CPUExecutionProvider"], enable_fallback=False, disabled_optimizers=_UNSAFE_OPTIMIZERS
    )
