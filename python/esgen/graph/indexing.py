"""`x[...]`, as NumPy has it: one StridedSlice, and a GatherV2 for an array of indices."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from operator import index as as_integer
from typing import TYPE_CHECKING, Any

from esgen.graph.builtin import operator
from esgen.graph.enums import DataType
from esgen.graph.literals import flatten
from esgen.graph.tensor import Tensor, as_constant, is_array
from esgen.graph.tensor_info import Inferred

if TYPE_CHECKING:
    from esgen.graph.builder import TensorHolder

_MAX_ENTRIES = 63  # The bits of a mask.
_MAX_BOUND = 2**63 - 1
_ALL = slice(None)


def index(x: TensorHolder, key: object) -> TensorHolder:
    """Adds the nodes for `x[key]`."""
    entries = [_entry(entry) for entry in (key if isinstance(key, tuple) else (key,))]
    _check(x, entries)
    arrays = [position for position, entry in enumerate(entries) if _is_array(entry)]
    if not arrays:
        return _slice(x, entries)
    position = arrays[0]
    picks = [place for place, entry in enumerate(entries) if isinstance(entry, int) or place == position]
    if len(arrays) > 1 or picks[-1] - picks[0] >= len(picks):
        raise IndexError("an index can hold one array, with any integers right beside it; GatherNd takes more")
    before, after = entries[:position], entries[position + 1 :]
    from_the_back = any(entry is ... for entry in before)
    kept = sum(not isinstance(entry, int) for entry in (after if from_the_back else before))
    sliced = _slice(x, [*before, _ALL, *after])
    axis = -1 - kept if from_the_back else kept
    return operator("GatherV2")(sliced, entries[position], axis, negative_index_support=True)


def _entry(entry: Any) -> Any:
    """None, `...`, a slice, an int, or else indices to gather."""
    if entry is None or entry is ... or isinstance(entry, slice):
        return entry
    if isinstance(entry, (list, tuple)) and any(isinstance(item, Inferred) for item in entry):
        return entry
    indices = entry if isinstance(entry, Inferred) else as_constant(entry)
    if indices is None or (indices.data_type is not None and "INT" not in indices.data_type.name):
        what = type(entry).__name__ if indices is None else indices.data_type.name  # type: ignore[union-attr]
        hint = "; MaskedSelect takes a mask" if indices is not None and indices.data_type is DataType.DT_BOOL else ""
        raise IndexError(f"an index holds integers, slices, None and '...', not {what}{hint}")
    return indices if isinstance(entry, Inferred) or indices.shape else as_integer(entry)


def _is_array(entry: object) -> bool:
    return isinstance(entry, (Inferred, list, tuple)) or is_array(entry)


def _check(x: TensorHolder, entries: list[Any]) -> None:
    axes = [entry for entry in entries if entry is not None]
    ellipses = [position for position, entry in enumerate(axes) if entry is ...]
    if len(ellipses) > 1 or len(entries) > _MAX_ENTRIES:
        raise IndexError(f"an index can hold one '...', and {_MAX_ENTRIES} entries")
    shape = x.shape
    if shape is None:
        return
    if len(axes) - len(ellipses) > len(shape):
        raise IndexError(f"{len(axes) - len(ellipses)} indices are too many for {x.type_text}")
    for position, entry in enumerate(axes):
        axis = position - len(axes) if ellipses and position > ellipses[0] else position
        for number in _numbers(entry):
            if shape[axis] >= 0 and not -shape[axis] <= number < shape[axis]:
                raise IndexError(f"index {number} is out of range for axis {axis} of {x.type_text}")


def _numbers(entry: object) -> Sequence[int]:
    """The indices that are known now."""
    if isinstance(entry, Tensor):
        return flatten(entry.data)[0]
    return [entry] if isinstance(entry, int) else []


def _slice(x: TensorHolder, entries: list[Any]) -> TensorHolder:
    bounds = []
    masks: Counter[str] = Counter()
    for position, entry in enumerate(entries):
        bit = 1 << position
        if isinstance(entry, slice):
            masks["begin_mask"] |= bit * (entry.start is None)
            masks["end_mask"] |= bit * (entry.stop is None)
            bounds.append((_bound(entry.start, 0), _bound(entry.stop, 0), _bound(entry.step, 1)))
        elif isinstance(entry, int):
            masks["shrink_axis_mask"] |= bit
            bounds.append((entry, entry + 1, 1))
        else:
            masks["new_axis_mask" if entry is None else "ellipsis_mask"] |= bit
            bounds.append((0, 0, 1))
    if all(entry is ... or (isinstance(entry, slice) and _takes_all(entry)) for entry in entries):
        return x
    return operator("StridedSlice")(x, *zip(*bounds, strict=True), **masks)


def _takes_all(entry: slice) -> bool:
    return entry.start is None and entry.stop is None and entry.step is None


def _bound(bound: Any, missing: int) -> Any:
    """Always int64, as lists of numbers are: the kernel wants one type for begin, end and strides."""
    if not isinstance(bound, Inferred):
        return missing if bound is None else max(-_MAX_BOUND, min(as_integer(bound), _MAX_BOUND))
    if bound.data_type is not None and "INT" not in bound.data_type.name:
        raise IndexError(f"a slice's bounds are integers, not {bound.type_text}")
    return bound if bound.data_type is DataType.DT_INT64 else operator("Cast")(bound, dst_type=DataType.DT_INT64)
