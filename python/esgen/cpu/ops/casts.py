from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.cpu.implementations import reference, registrar
from esgen.cpu.lowering import Op
from esgen.cpu.table import lowering
from esgen.cpu.values import FLOATS, INT4, INTEGERS, Value, covered_dtype


@lowering("Cast")
def cast(op: Op, x: Value, *, dst_type: int) -> Value:
    return _converted(op, x, covered_dtype(dst_type))


@lowering("CastLike")
def cast_like(op: Op, x: Value, target: Value) -> Value:
    return _converted(op, x, target.dtype)


def _converted(op: Op, x: Value, dtype: np.dtype[Any]) -> Value:
    return to_integers(op, x, dtype) if x.dtype in FLOATS and dtype in INTEGERS else x.cast(dtype)


def to_integers(op: Op, x: Value, dtype: np.dtype[Any]) -> Value:
    """Floats, rounded toward zero as CANN's Cast does. C++, and so ONNX Runtime, leaves the edge cases undefined."""
    saturates = dtype in (np.int32, np.int64, np.uint64) or (x.dtype == np.float16 and dtype == np.int16)
    limits, bounds = np.iinfo(dtype), np.iinfo(dtype if saturates else np.int64)  # Between the two, it wraps around.
    wide = x.widened()
    inside = op.emit("Clip", wide, float(bounds.min), float(bounds.max + 1))
    too_large = wide > float(np.nextafter(wide.dtype.type(bounds.max + 1), 0))
    whole = op.emit("Where", too_large | op.emit("IsNaN", wide), 0, inside).cast(bounds.dtype).cast(dtype)
    whole = op.where(too_large, op.constant(limits.max, dtype), whole)
    return whole if saturates else op.where(wide < float(bounds.min), op.constant(limits.min, dtype), whole)


@lowering("AdaCast")
def ada_cast(op: Op, x: Value, *, pixel: int) -> Value:
    return op.emit("Min", x.cast(np.float32) * (1 / pixel), float(np.finfo(np.float16).max)).cast(np.float16)


@registrar("reference", ("Bitcast",), folds=True)  # Packed weights are unpacked once, not in every run.
def bitcast(x: NDArray[Any], *, type: int, keep_dim: bool = False) -> Any:
    """A narrower type adds a last axis for the parts of each element, and a wider one takes it away."""
    dtype = covered_dtype(type)
    old, new = (4 if each == INT4 else 8 * each.itemsize for each in (x.dtype, dtype))
    if old == new:
        return x.view(dtype)
    shape = (*x.shape, old // new) if old > new else x.shape[:-1]
    if keep_dim:  # The last axis grows or shrinks instead.
        shape = (*x.shape[:-1], x.shape[-1] * old // new)
    if x.dtype == INT4:  # The first of two elements lies in the low half of their byte.
        halves = x.astype(np.uint8).ravel()
        x = halves[::2] & 15 | halves[1::2] << 4
    if dtype == INT4:
        octets = x.ravel().view(np.int8)
        return np.stack([octets << 4 >> 4, octets >> 4], axis=-1).astype(INT4).reshape(shape)
    return x.ravel().view(dtype).reshape(shape)


@reference("SignBitsUnpack")
def sign_bits_unpack(x: NDArray[Any], *, size: int, dtype: int) -> Any:
    return (np.unpackbits(x, bitorder="little") * 2.0 - 1).astype(covered_dtype(dtype)).reshape(size, -1)
