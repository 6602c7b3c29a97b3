"""The recurrent layers that GE's ONNX importer makes. Their operands are ONNX's own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import fixed
from esgen.cpu.table import lowering
from esgen.cpu.values import Value


def _layer(op: Op, onnx_type: str, operands: Sequence[Value | None], **attrs: object) -> list[Value]:
    x, _, recurrence, _, lengths, *_ = operands
    assert x is not None and recurrence is not None
    wide = [each if each is None else each.cast(np.int32 if each is lengths else np.float32) for each in operands]
    hidden_size = fixed(recurrence.shape[-1], "the hidden size")  # GE's parser leaves an LSTM's attribute at 0.
    results = op.emit_many(onnx_type, *wide, results=op.output_count, hidden_size=hidden_size, **attrs)
    return [result.cast(x.dtype) for result in results]


@lowering("CommonLSTM")
def lstm(op: Op, *operands: Value | None, direction: str, hidden_size: int) -> list[Value]:
    return _layer(op, "LSTM", operands, direction=direction)


@lowering("CommonGRU")
def gru(op: Op, *operands: Value | None, direction: str, hidden_size: int, linear_before_reset: int) -> list[Value]:
    """CANN replaces this operator by a DynamicGRUV2 that always resets after the linear step."""
    return _layer(op, "GRU", operands, direction=direction, linear_before_reset=1)
