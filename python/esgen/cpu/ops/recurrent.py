"""The recurrent layers that GE's ONNX importer makes. Their operands are ONNX's own."""

from __future__ import annotations

import numpy as np

from esgen.cpu.lowering import Op
from esgen.cpu.table import lowering
from esgen.cpu.values import Value


def _layer(op: Op, onnx_type: str, operands: list[Value | None], **attrs: object) -> list[Value]:
    x, lengths = operands[0], operands[4]
    assert x is not None
    wide = [each if each is None else each.cast(np.int32 if each is lengths else np.float32) for each in operands]
    return [result.cast(x.dtype) for result in op.emit_many(onnx_type, *wide, results=op.output_count, **attrs)]


@lowering("CommonLSTM")
def lstm(op: Op, *operands: Value | None, direction: str, hidden_size: int) -> list[Value]:
    return _layer(op, "LSTM", list(operands), direction=direction, hidden_size=hidden_size)


@lowering("CommonGRU")
def gru(op: Op, *operands: Value | None, direction: str, hidden_size: int, linear_before_reset: int) -> list[Value]:
    return _layer(
        op, "GRU", list(operands), direction=direction, hidden_size=hidden_size, linear_before_reset=linear_before_reset
    )
