"""Tells a wrong result from one that is only rounded in another way.

No tolerance suits every element: a mask of -1e9 stands beside scores of 1, and a sum may cancel to nearly nothing.
So each element gets its own. It is how far the old graph's result moves when the operands move by their last bits.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from esgen.graph.arrays import data_type_of
from esgen.graph.enums import DataType
from esgen.testing.programs import FLOAT_BITS, RUN_ERRORS, Array, Program, Values, is_float
from esgen.testing.samples import Trial

_Elements = dict[int | str, Array]  # The flat indexes of some elements of each result.

# The relative error of one rounding, by the bits of a type. Those of float32 and float64 allow for long sums in another
# order, and for constants such as 0.7071068.
_ROUNDOFF = {8: 2.0**-8, 11: 2.0**-11, 24: 2.0**-19, 53: 2.0**-40}
_RTOL = {8: 5e-2, 11: 1e-2, 24: 1e-4, 53: 1e-7}
_NOISE_RUNS = 8  # At most; each is made with both signs.
_NOT_SUPPORTED = re.compile(r"not (covered|supported)|no CPU implementation")


class CannotCompareError(Exception):
    """No trial can show whether the two are the same."""


class Tolerance(NamedTuple):
    """What the user allows."""

    rtol: float | None = None
    atol: float | None = None


class Difference(NamedTuple):
    """How two results differ."""

    text: str
    is_rounding: bool = False  # The formula is the same, but the new program is less precise or overflows.


class Comparison:
    """Two programs, and what the trials so far have shown.

    `names` are those of the outputs, and `types` those that the old program computes in. For a `whole` model,
    whose changed regions were compared alone, results that are close need no further runs.
    """

    def __init__(
        self,
        old: Program,
        new: Program,
        names: Sequence[str],
        types: Iterable[DataType | None],
        tolerance: Tolerance,
        random: np.random.Generator,
        *,
        whole: bool = False,
    ) -> None:
        self._old, self._new, self._tolerance, self._random, self._whole = old, new, tolerance, random, whole
        self._names = names
        self._bits = {FLOAT_BITS[each] for each in types if each in FLOAT_BITS}
        self._variant = cache(Program.variant)
        self._wide_types: list[np.dtype[Any]] = [np.dtype(np.float64), np.dtype(np.float32)]
        self._sizes: dict[int | str, float] = {}  # The largest finite element of each result that had any.
        self._results: set[int | str] = set()
        self._failure: Exception | None = None
        self.gave_nan = False

    def gap(self) -> str | None:
        """Why the trials that found no difference prove nothing, if so."""
        if not self._results:
            return f"the old nodes do not run: {self._failure}" if self._failure else "there is no result to compare"
        unseen = self._results - self._sizes.keys()
        return f"{self._label(min(unseen, key=str))} is empty, NaN or infinite in every trial" if unseen else None

    @np.errstate(all="ignore")
    def difference(self, trial: Trial, old: Values | None = None) -> Difference | None:
        """How a result differs. A trial that the old program refuses is left out; `old` is what it gave, if known."""
        try:
            old = self._old.run(trial.values) if old is None else old
        except RUN_ERRORS as error:
            self._failure = self._failure or error
            return None
        try:
            new = self._new.run(trial.values)
        except RUN_ERRORS as error:
            if _NOT_SUPPORTED.search(str(error)):
                raise CannotCompareError(f"the CPU cannot run the new nodes: {error}") from error
            return Difference(f"the graph no longer runs: {error}")
        for key in old.keys() ^ new.keys():
            return Difference(f"{self._label(key)} is assigned by only one of the graphs")
        self._note(old, trial)
        for key, expected in old.items():
            if (new[key].dtype, new[key].shape) != (expected.dtype, expected.shape):
                return Difference(f"{self._label(key)} is {_type_text(new[key])}, not {_type_text(expected)}")
        elements, is_rounding = self._wrong_elements(trial, old, new)
        for key, wrong in elements.items():
            errors = np.abs(_picked(new[key], wrong) - _picked(old[key], wrong))
            worst = np.unravel_index(wrong[np.argmax(errors)], old[key].shape)
            values = f"at {list(map(int, worst))} it is {new[key][worst]!s}, not {old[key][worst]!s}"
            verb = "overflows or loses precision" if is_rounding else "differs"
            count = f"{wrong.size} of {old[key].size} elements"
            return Difference(f"{self._label(key)} {verb} in {count}: {values}", is_rounding)
        return None

    def _label(self, key: int | str) -> str:
        return self._names[key] if isinstance(key, int) else f"variable {key!r}"

    def _note(self, old: Values, trial: Trial) -> None:
        self._results.update(old)
        for key, array in old.items():
            sizes = np.abs(array.astype(np.float32) if array.dtype.kind != "f" else array)
            finite = np.isfinite(sizes)
            if finite.any():
                self._sizes[key] = max(self._sizes.get(key, 0.0), float(sizes.max(where=finite, initial=0)))
            self.gave_nan |= trial.scale == 1 and bool(np.isnan(sizes).any())
        floats = [each for each in old.values() if is_float(each)] or filter(is_float, trial.values.values())
        self._bits.update(FLOAT_BITS[data_type_of(each.dtype)] for each in floats)

    def _wrong_elements(self, trial: Trial, old: Values, new: Values) -> tuple[_Elements, bool]:
        """Also whether they are wrong by their rounding alone."""
        suspects = _unequal(old, new)
        has_tolerance = self._tolerance != (None, None)
        if has_tolerance or self._whole:
            suspects = _where(suspects, lambda key, at: ~self._is_close(trial, new[key], old[key], at))
        if suspects and _unequal(old, self._old.run(trial.values)):
            raise CannotCompareError("the old nodes give other results in each run")
        if not suspects or not self._bits or (has_tolerance and self._whole):
            return suspects, False

        bits, beyond_noise = min(self._bits), partial(self._beyond_noise, trial)
        roundoff, is_half = _ROUNDOFF[bits], bits < FLOAT_BITS[DataType.DT_FLOAT]
        if not is_half:  # These are precise enough to explain most differences themselves.
            suspects = beyond_noise(suspects, new, old, None, roundoff, 0.0)
        precise = self._precise_results(trial) if suspects else None
        if precise is None:  # Erf and convolutions, for example, do not run in float64.
            return beyond_noise(suspects, new, old, None, 4 * roundoff if is_half else roundoff, 16 * 2.0**-bits), False
        wide, reference, precise_new = precise
        # With rounding out of the way, the two must compute one formula, but for the last bits of their constants.
        wrong = beyond_noise(suspects, precise_new, reference, wide, roundoff, 8 * float(np.finfo(wide).eps))
        if wrong or self._whole:
            return wrong, False

        # The new one must also come about as close to the precise result as the old one, and must not overflow.
        def is_less_accurate(key: int | str, at: Array) -> Array:
            before, after, exact = (_picked(each[key], at) for each in (old, new, reference))
            return np.asarray(np.isfinite(before) & ~(np.abs(after - exact) <= 4 * np.abs(before - exact)))

        return beyond_noise(_where(suspects, is_less_accurate), new, reference, None, 4 * roundoff, 8 * roundoff), True

    def _is_close(self, trial: Trial, new: Array, old: Array, at: Array) -> Array:
        rtol, atol = self._tolerance
        if rtol is None:
            rtol = _RTOL[min(self._bits)] if is_float(old) else 0.0
        if atol is None:
            sizes = np.abs(old.astype(float))
            atol = rtol * min(float(np.median(sizes[np.isfinite(sizes)])), max(1.0, trial.scale))
        return np.isclose(_picked(new, at), _picked(old, at), rtol, np.nan_to_num(atol)) & bool(rtol or atol)

    def _precise_results(self, trial: Trial) -> tuple[np.dtype[Any], Values, Values] | None:
        """Those of both programs, in the widest type in which the CPU runs them."""
        bits = min(self._bits)
        for wide in list(self._wide_types):
            # A whole model of half precision would take four times its memory in float64.
            if bits < FLOAT_BITS[data_type_of(wide)] and not (self._whole and bits < 24 and wide == np.float64):
                try:
                    old, new = (self._variant(each, wide).run(trial.values) for each in (self._old, self._new))
                    return wide, old, new
                except RUN_ERRORS:
                    self._wide_types.remove(wide)
        return None

    def _beyond_noise(
        self,
        trial: Trial,
        suspects: _Elements,
        actual: Values,
        reference: Values,
        wide: np.dtype[Any] | None,
        roundoff: float,
        floor: float,
    ) -> _Elements:
        """The suspects that are further from `reference` than the old program gets with operands off by `roundoff`.

        `floor` is a further allowance, relative to the size of the operands, for terms that cancel in `actual` alone.
        """

        def exceeds(noisy: Values | None, key: int | str, at: Array) -> Array:
            got, exact = _picked(actual[key], at), _picked(reference[key], at)
            same_shape = noisy is not None and noisy[key].shape == reference[key].shape
            moved = _picked(noisy[key], at) if noisy and same_shape else exact
            if not is_float(reference[key]):  # An index or a rounded value may jump, if rounding can make it jump.
                return (moved == exact) & (actual[key].ravel()[at] != reference[key].ravel()[at])  # type: ignore[no-any-return]
            size = min(max(1.0, trial.scale), self._sizes.get(key, 1.0))
            allowed = 2 * (np.nan_to_num(np.abs(moved - exact), posinf=0) + roundoff * np.abs(exact))
            allowed += size * max(floor, roundoff * trial.has_ties)
            # A NaN says nothing, nor does an infinity that large operands caused.
            is_void = np.isnan(exact) | (np.isinf(exact) & (trial.scale > 1)) | (got == exact) | (got == moved)
            return ~is_void & ~(np.isfinite(exact) & (np.abs(got - exact) <= allowed))  # type: ignore[no-any-return]

        suspects = _where(suspects, partial(exceeds, None))
        for run in range(2 * _NOISE_RUNS):
            if not suspects:
                break
            if run % 2 == 0:
                seed = int(self._random.integers(2**32))
            shake = partial(_shaken, np.random.default_rng(seed), -roundoff if run % 2 else roundoff, wide)
            values = trial.values if trial.has_ties else {key: shake(each) for key, each in trial.values.items()}
            try:
                noisy = self._variant(self._old, wide).run(values, partial(_shaken_constant, shake))
            except RUN_ERRORS:
                continue
            suspects = _where(suspects, partial(exceeds, noisy))
        return suspects


def _shaken(random: np.random.Generator, amount: float, wide: np.dtype[Any] | None, array: Array) -> Array:
    if not is_float(array):
        return array
    factors = 1 + amount * (2.0 * random.integers(0, 2, array.shape, bool) - 1)
    return np.asarray(array.astype(float) * factors).astype(array.dtype if wide is None else wide)


def _shaken_constant(shake: Callable[[Array], Array], array: Array) -> Array:
    """Round numbers among the constants are exact. They may be exponents, sizes or thresholds."""
    return np.where(array % 0.0625 == 0, array, shake(array))


def _unequal(old: Values, new: Values) -> _Elements:
    found = {key: np.flatnonzero((a != new[key]) & ((a == a) | (new[key] == new[key]))) for key, a in old.items()}
    return {key: at for key, at in found.items() if at.size}


def _where(elements: _Elements, test: Callable[[int | str, Array], Array]) -> _Elements:
    found = {key: at[test(key, at)] for key, at in elements.items()}
    return {key: at for key, at in found.items() if at.size}


def _picked(array: Array, at: Array) -> Array:
    return array.ravel()[at].astype(float)


def _type_text(array: Array) -> str:
    return f"{array.dtype}{list(array.shape)}"
