"""Finding, counting and binning values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.cpu.axes import permuted
from esgen.cpu.implementations import reference
from esgen.cpu.lowering import Op
from esgen.cpu.table import lowering
from esgen.cpu.values import HALVES, Value, covered_dtype
from esgen.graph.enums import DataType

_Array = NDArray[Any]


def _comparable(x: _Array) -> _Array:
    return x.astype(np.float32) if x.dtype in HALVES else x


@lowering("NonZero", "Where")
def non_zero(op: Op, x: Value, *, transpose: bool = False, dtype: int = DataType.DT_INT64) -> Value:
    marks = ~x.widened().equals(0)
    places = op.emit("NonZero", marks if x.rank else op.emit("Unsqueeze", marks, [0]))
    places = places if x.rank else op.emit("Slice", places, [0], [0], [0])
    return (places if transpose else permuted(op, places, 1, 0)).cast(covered_dtype(dtype))


@reference("UniqueWithCountsAndSorting")
def unique(
    x: _Array, *, return_inverse: bool, return_counts: bool, sorted: bool, out_idx: int = DataType.DT_INT64
) -> list[_Array | None]:
    """The values are in order even when they need not be."""
    values, inverse, counts = np.unique(_comparable(x), return_inverse=True, return_counts=True, equal_nan=False)
    inverse, counts = inverse.reshape(x.shape).astype(covered_dtype(out_idx)), counts.astype(covered_dtype(out_idx))
    wanted = return_inverse or return_counts
    return [values.astype(x.dtype), inverse if wanted else None, counts if return_counts else None]


@reference("Bucketize")
def bucketize(x: _Array, *, boundaries: Sequence[float], dtype: int, right: bool) -> Any:
    return np.searchsorted(np.array(boundaries, np.float32), _comparable(x), "right" if right else "left").astype(
        covered_dtype(dtype)
    )


@reference("SearchSorted")
def search_sorted(sorted_sequence: _Array, values: _Array, sorter: _Array | None, *, dtype: int, right: bool) -> _Array:
    rows = _comparable(sorted_sequence if sorter is None else np.take_along_axis(sorted_sequence, sorter, -1))
    places = np.empty(values.shape, covered_dtype(dtype))
    for row in np.ndindex(rows.shape[:-1]):
        places[row] = np.searchsorted(rows[row], _comparable(values[row]), "right" if right else "left")
    return places


@reference("HistogramV2")
def histogram(x: _Array, low: _Array, high: _Array, *, bins: int, y_dtype: int = DataType.DT_INT32) -> _Array:
    dtype = np.int64 if x.dtype.kind in "iu" else np.float32
    values, least, most = x.astype(dtype), dtype(low.item()), dtype(high.item())
    if not least < most:
        raise ValueError("a min that is not less than max is not covered")
    places = (values[(least <= values) & (values <= most)] - least) * dtype(bins) / (most - least)
    return np.bincount(np.minimum(places.astype(np.int64), bins - 1), minlength=bins).astype(covered_dtype(y_dtype))
