"""Draws the values that a model, and each of its changed regions, is tried on."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from esgen.graph.arrays import numpy_dtype
from esgen.graph.graph import Endpoint
from esgen.testing.programs import Array, Values, is_float

Shapes = dict[int | str, tuple[int, ...]]

# Epsilons show at the small scales, and clips at the large ones. 300 overflows Exp, and a square in float16.
_SCALES = (2.0**-5, 2.0**-10, 2.0**-20, 8.0, 300.0)
_BEYOND_FLOAT16 = 2.0**17
_AROUND = np.array([1.125, 0.875, 2, -1.125, -0.875])  # Factors for a threshold.
_INTEGER_LIMITS = (2, 8, 64, 512, 2**15, 2**30, 2**40)
_SMALL_SIZES = (5, 7, 3, 11, 2, 13)
_LARGE_SIZES = (32, 64)  # Strided convolutions need multiples of 32.
_SAMPLES = 256  # A small tensor is drawn again until there are this many elements,
_MOST_REPEATS = 16  # but no more often than this.


class Trial(NamedTuple):
    """Values for the inputs and variables."""

    values: Values
    description: str
    scale: float = 1.0
    has_ties: bool = False  # The values are exact, and equal to each other or to round thresholds on purpose.
    model: Values | None = None  # The inputs of the model that gave these values, unless they are drawn.


class Sampler:
    """All random numbers of one verification."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def model_values(self, tensors: Mapping[int | str, Endpoint], shapes: Shapes, *, positive: bool) -> Values:
        """Integers are 0 or 1, which suits token ids, masks and most indexes. With `positive` they are 1."""
        values: Values = {}
        for key, shape in shapes.items():
            data_type = tensors[key].data_type
            dtype = np.dtype(np.float32) if data_type is None else numpy_dtype(data_type)
            if is_float(np.empty(0, dtype)):
                values[key] = self._floats(dtype, shape, 1.0, sign=int(positive))
            else:
                values[key] = np.asarray(self.random.integers(int(positive and dtype.kind != "b"), 2, shape)).astype(
                    dtype
                )
        return values

    def region_trials(
        self, model: Values, free: Collection[int | str], *, has_float16: bool, gives_nan: Callable[[], bool]
    ) -> Iterator[Trial]:
        """`model` with other values for its `free` tensors. Floats and integers are drawn in separate trials."""
        floats = [key for key in free if is_float(model[key]) and not _is_mask(model[key])]
        repeats = min(_MOST_REPEATS, -(-_SAMPLES // max([1, *(model[key].size for key in free)])))

        def drawn(scale: float, sign: int, signed: object = None) -> Iterator[Trial]:
            words = {0: "values", 1: "positive values", -1: "negative values"}[sign]
            for _ in range(repeats):
                signs = {key: 0 if key == signed else sign for key in floats}
                values = {key: self._floats(model[key].dtype, model[key].shape, scale, signs[key]) for key in floats}
                yield Trial(model | values, f"drawn {words if signed is None else 'values'} of size {scale:.3g}", scale)

        if floats:
            for sign in (0, 1, -1):
                yield from drawn(1.0, sign)
            for scale in _SCALES if has_float16 else (*_SCALES, _BEYOND_FLOAT16):
                for sign in (0, 1) if gives_nan() else (0,):
                    yield from drawn(scale, sign)
            for key in floats if gives_nan() and len(floats) > 1 else ():  # Some must be positive, and others need not.
                yield from drawn(1.0, 1, signed=key)
            yield Trial(model | {key: np.zeros_like(model[key]) for key in floats}, "zeros")
            for _ in range(repeats):
                halves = {key: self._integers(model[key], -6, 7, step=0.5) for key in floats}
                yield Trial(model | halves, "drawn multiples of 0.5", has_ties=True)

    def integer_trials(self, model: Values, free: Collection[int | str], *, large: bool) -> Iterator[Trial]:
        """The range widens step by step, since an index is valid only in some. Shapes stay small unless `large`."""
        keys = [key for key in free if not is_float(model[key])]
        repeats = min(_MOST_REPEATS, -(-_SAMPLES // max([1, *(model[key].size for key in keys)])))
        for limit in _INTEGER_LIMITS if keys else ():
            wide = [key for key in keys if model[key].dtype != bool and (large or not may_be_shape(model[key]))]
            wide = keys if limit <= 8 else wide
            # With several, also each alone: a wrong range for one of them would spoil the trial for all.
            for chosen in [wide, *([key] for key in wide if len(wide) > 1)] if wide else ():
                for low in (-limit, 0, 1) * repeats:
                    values = {key: self._integers(model[key], low, limit) for key in chosen}
                    yield Trial(model | values, f"drawn integers from {low} to {limit - 1}")

    def threshold_trials(self, model: Values, free: Collection[int | str], threshold: float) -> Iterator[Trial]:
        """Values at and around a number that the region compares with. Other draws may never come near it."""
        scale = max(1.0, abs(threshold))
        for is_exact in (False, True):
            values: Values = {}
            for key in free:
                like = model[key]
                around = threshold * _AROUND if is_float(like) else threshold + np.arange(-1, 2)
                with np.errstate(all="ignore"):
                    choices = np.array([threshold, 0, 1] if is_exact else around).astype(like.dtype)
                fits = np.isclose(choices[0].astype(float), threshold, 0.2, 1) and np.isfinite(choices[0])
                if fits and like.dtype != bool and not _is_mask(like):
                    values[key] = self.random.choice(choices[np.isfinite(choices)], like.shape)
            if values:
                yield Trial(model | values, f"drawn values near {threshold:g}", scale, has_ties=is_exact)

    def _floats(self, dtype: np.dtype[Any], shape: Sequence[int], scale: float, sign: int) -> Array:
        values = np.asarray(self.random.standard_normal(shape, np.float64 if dtype.itemsize == 8 else np.float32))
        return np.asarray((sign * (np.abs(values) + 0.25) if sign else values) * scale).astype(dtype)

    def _integers(self, like: Array, low: int, high: int, step: float = 1) -> Array:
        if like.dtype.kind in "iu":
            low, high = max(low, np.iinfo(like.dtype).min), min(high, np.iinfo(like.dtype).max + 1)
        elif like.dtype.kind == "b":
            low, high = 0, 2
        return np.asarray(self.random.integers(low, high, like.shape) * step).astype(like.dtype)


def may_be_shape(array: Array) -> bool:
    """Large values in it could ask for a huge tensor."""
    return not is_float(array) and array.size <= 8


def _is_mask(array: Array) -> bool:
    """An additive attention mask. A pass may rely on its two values, for example to make it boolean."""
    lowest = array.min(initial=0) if array.dtype.kind == "f" else array.astype(np.float32).min(initial=0)
    return bool(lowest <= -1e4 and ((array == lowest) | (array == 0)).all())


def shape_choices(tensors: Mapping[int | str, Endpoint]) -> Iterator[list[Shapes]]:
    """Ways to fill in the open sizes, from all distinct to all equal. Each has small, large and other sizes.

    A graph does not say which open sizes must be equal, unless it names them. So the caller takes the first that runs.
    """
    shapes = {key: tensor.shape or () for key, tensor in tensors.items()}
    symbols = {key: node.get_output_desc(output).origin_symbol_shape for key, (node, output) in tensors.items()}
    places = [(key, axis) for key, shape in shapes.items() for axis, size in enumerate(shape) if size < 0]
    labellings: list[Callable[[int | str, int], Hashable]] = [
        lambda key, axis: symbols[key][axis] if axis < len(symbols[key]) else (key, axis),
        lambda key, axis: (key, axis) if axis else 0,
        lambda key, axis: axis,
        lambda key, axis: axis - len(shapes[key]),
        lambda key, axis: sum(size < 0 for size in shapes[key][:axis]),
        lambda key, axis: axis > 0,
        lambda key, axis: 0,
    ]
    partitions = []
    for labelling in labellings:
        numbers: dict[Hashable, int] = {}
        partitions.append(tuple(numbers.setdefault(labelling(*place), len(numbers)) for place in places))
    for partition in dict.fromkeys(partitions):
        count = len(set(partition))
        small = [_SMALL_SIZES[n] if n < len(_SMALL_SIZES) else 8 + n for n in range(count)]
        large_count = min(2, max(1, count - 1))
        choices = [small, [*[2, *small[1:]][: count - large_count], *_LARGE_SIZES[:large_count]], [1, *small[1:]]]
        choices.append([*small[:-2], *_LARGE_SIZES])
        filled = [
            dict(zip(places, (sizes[n] for n in partition), strict=True)) for sizes in choices[: 4 if places else 1]
        ]
        yield [
            {
                key: tuple(each.get((key, axis), size) for axis, size in enumerate(shape))
                for key, shape in shapes.items()
            }
            for each in filled
        ]
