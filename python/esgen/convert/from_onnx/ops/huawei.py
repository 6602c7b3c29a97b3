"""Huawei's own ONNX operators, where their plugins pass the inputs and attributes on as they are."""

from __future__ import annotations

from typing import Any

from esgen.convert.from_onnx.opaque import call_by_name
from esgen.convert.from_onnx.table import OnnxNode, importer

_SAME_NAME = """
    AdaCast AdaptiveAvgPool2d AdaptiveMaxPool2d AscendDequant AscendDequantS16 AscendQuant AscendRequant
    AscendRequantS16 BatchMatMul Bucketize GroupNormRelu Triu
"""
# torch_npu exports these, and their GE types have no "NPU".
_FROM_TORCH_NPU = (
    "NPUAddRmsNorm",
    "NPUDynamicQuant",
    "NPUFastGelu",
    "NPUGeluV2",
    "NPUMish",
    "NPURmsNorm",
    "NPURotaryMul",
)


@importer(*_SAME_NAME.split(), *_FROM_TORCH_NPU)
@importer(*_FROM_TORCH_NPU, domain="npu")
def passed_on(node: OnnxNode, *inputs: Any, **attributes: Any) -> Any:
    has_own_epsilon = "RmsNorm" in node.op_type and abs(attributes.get("epsilon", 1e-6) - 1e-6) > 1e-12
    node.parser_differs("it takes 1e-6 for any epsilon", has_own_epsilon)
    return call_by_name(node, node.op_type.removeprefix("NPU"), inputs, attributes)
