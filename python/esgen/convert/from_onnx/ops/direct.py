"""Operators that become one GE node with the same inputs."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from esgen.convert.from_onnx.datatypes import INT64, data_type
from esgen.convert.from_onnx.opaque import call_by_name
from esgen.convert.from_onnx.pieces import operator
from esgen.convert.from_onnx.table import IMPORTERS, Importer, OnnxNode, importer
from esgen.graph.builder import TensorHolder

_SAME_NAME = """
    Abs Acos Acosh Asin Asinh Atan Atanh BitwiseAnd BitwiseOr BitwiseXor Ceil Cos Cosh Erf Exp Expand Expm1 Floor
    GlobalAveragePool HardSwish Log Log1p Mish Neg Range Reciprocal Relu Round Sigmoid Sign Sin Sinh Softplus Softsign
    Sqrt Tan Tanh Tile
"""
# Huawei's own ONNX operators, where their plugins pass the attributes on as they are.
_HUAWEI = """
    AdaCast AdaptiveAvgPool2d AdaptiveMaxPool2d AscendDequant AscendDequantS16 AscendQuant AscendRequant
    AscendRequantS16 BatchMatMul Bucketize GroupNormRelu Triu
"""
# torch_npu exports these, and their GE types have no "NPU".
_FROM_TORCH_NPU = "NPUAddRmsNorm NPUDynamicQuant NPUFastGelu NPUGeluV2 NPUMish NPURmsNorm NPURotaryMul"


def _direct(onnx_type: str, ge_type: str, translated: Callable[..., dict[str, Any]] = lambda: {}) -> None:  # noqa: PIE807
    """`translated` takes ONNX's attributes, and returns GE's."""

    def call(node: OnnxNode, *inputs: TensorHolder, **attributes: Any) -> TensorHolder:
        return operator(ge_type)(*inputs, **translated(**attributes))

    IMPORTERS["", onnx_type] = Importer(call, frozenset(inspect.signature(translated).parameters))


for _name in _SAME_NAME.split():
    _direct(_name, _name)
_direct("AffineGrid", "AffineGrid", lambda align_corners: {"align_corners": bool(align_corners)})
_direct("BitCast", "Bitcast", lambda to: {"type": data_type(to)})
_direct("BitwiseNot", "Invert")
_direct("Celu", "Celu", lambda alpha: {"alpha1": alpha, "alpha2": alpha})
_direct("CumProd", "Cumprod", lambda exclusive, reverse: {"exclusive": bool(exclusive), "reverse": bool(reverse)})
_direct("CumSum", "Cumsum", lambda exclusive, reverse: {"exclusive": bool(exclusive), "reverse": bool(reverse)})
_direct("Det", "MatrixDeterminant")
_direct("Elu", "Elu", lambda alpha: {"alpha": alpha})
_direct("Flatten", "Flatten", lambda axis: {"axis": axis})
_direct("GatherElements", "GatherElements", lambda axis: {"dim": axis})
_direct("GlobalLpPool", "GlobalLpPool", lambda p: {"p": p})
_direct("GreaterOrEqual", "GreaterEqual")
_direct("HardSigmoid", "HardSigmoid", lambda alpha, beta: {"alpha": alpha, "beta": beta})
_direct("IsNaN", "IsNan")
_direct("LeakyRelu", "LeakyRelu", lambda alpha: {"negative_slope": alpha})
_direct("LessOrEqual", "LessEqual")
_direct("MeanVarianceNormalization", "MVNV2", lambda axes, epsilon=1e-9: {"axes": axes, "eps": epsilon})
_direct("NonZero", "NonZero", lambda: {"transpose": True})
_direct("Not", "LogicalNot")
_direct("Shrink", "Shrink", lambda bias, lambd: {"bias": bias, "lambd": lambd})
_direct("Size", "Size", lambda: {"dtype": INT64})
_direct("Swish", "Swish", lambda alpha: {"scale": alpha})
_direct("Where", "SelectV2")


@importer(*_HUAWEI.split(), *_FROM_TORCH_NPU.split())
@importer(*_FROM_TORCH_NPU.split(), domain="npu")
def passed_on(node: OnnxNode, *inputs: Any, **attributes: Any) -> Any:
    has_own_epsilon = "RmsNorm" in node.op_type and abs(attributes.get("epsilon", 1e-6) - 1e-6) > 1e-12
    node.parser_differs("it takes 1e-6 for any epsilon", has_own_epsilon)
    return call_by_name(node, *inputs, **attributes)
