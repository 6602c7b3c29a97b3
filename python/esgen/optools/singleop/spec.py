"""Spec files: entries, and the sweeps over their variables."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

from esgen.optools.singleop.atc_json import check_for_atc
from esgen.optools.singleop.case import (
    Case,
    without_repeats,
)
from esgen.optools.singleop.entry import CORE_COUNTS, VARIABLE_NAME, CaseReader, brief, keys_of
from esgen.optools.singleop.toolkit import Soc
from esgen.optools.specs.document import load, spec_entries
from esgen.optools.specs.field import Field
from gen_esb.diagnostics import InputError, warn_on_stderr
from gen_esb.schema.model import Operator

MAX_CASES = 10_000

_Axis = list[dict[str, Field]]  # The values that one key of `sweep` gives its variables, in turn.


def read_spec(path: str | PathLike[str], operators: Mapping[str, Operator], *, soc: Soc | None = None) -> list[Case]:
    """The cases of a YAML or JSON spec. `soc` sets the variables `$ai_cores` and `$vector_cores`."""
    return cases_of_spec(load(Path(path)), operators, soc)


def sweep(
    operator: Operator,
    *,
    inputs: Mapping[str, Any] | None = None,
    outputs: Mapping[str, Any] | None = None,
    attrs: Mapping[str, Any] | None = None,
    over: Mapping[str, Sequence[Any]] | None = None,
    name: str | None = None,
    soc: Soc | None = None,
) -> list[Case]:
    """The cases of one entry of a spec, given as Python values. `over` is its `sweep`."""
    entry = {"op": operator.name, "name": name, "sweep": over, "inputs": inputs, "outputs": outputs, "attrs": attrs}
    return _expand([Field(entry)], {operator.name: operator}, soc)


def cases_of_spec(document: Field, operators: Mapping[str, Operator], soc: Soc | None) -> list[Case]:
    return _expand(spec_entries(document), operators, soc)


def case_of_entry(entry: Field, operators: Mapping[str, Operator]) -> Case:
    """An entry that has no sweep, whether or not atc could take it."""
    return CaseReader(entry, operators, {}).read(lambda cause, location: None)


def _expand(entries: list[Field], operators: Mapping[str, Operator], soc: Soc | None) -> list[Case]:
    sweeps: list[list[_Axis]] = []
    count = 0
    for entry in entries:
        sweeps.append(_read_sweep(keys_of(entry).get("sweep", Field(None))))
        count += math.prod(map(len, sweeps[-1]))
        if count > MAX_CASES:
            entry.fail(f"this makes {count:,} cases, over the limit of {MAX_CASES:,} for one spec")

    cores = {name: Field(getattr(soc, name), f"${name}") for name in CORE_COUNTS} if soc else {}
    cases = []
    for entry, axes in zip(entries, sweeps, strict=True):
        unused = {name: value for axis in axes for name, value in axis[0].items()}
        for choice in product(*axes):
            variables = {name: value for values in choice for name, value in values.items()}
            reader = CaseReader(entry, operators, cores | variables)
            with _telling(variables):
                cases.append(check_for_atc(reader.read(warn_on_stderr)))
            unused = {name: value for name, value in unused.items() if name not in reader.used}
        for name in unused:
            keys_of(entry)["sweep"].fail(f"'{name}' is never used; write ${name} where its value belongs")
    return without_repeats(cases)


def _read_sweep(source: Field) -> list[_Axis]:
    axes: list[_Axis] = []
    seen: set[str] = set()
    for key, values in source.entries().items():
        names = [name.strip().removeprefix("$") for name in key.split(",")]
        for name in names:
            if not VARIABLE_NAME.fullmatch(name) or name in seen:
                values.fail(f"'{name}' is swept twice" if name in seen else f"'{name}' cannot name a variable")
            seen.add(name)
        if isinstance(values.value, range) and values.value[MAX_CASES:]:
            values.fail(f"this is over the limit of {MAX_CASES:,} cases")
        axis: _Axis = []
        for value in values.items() or values.fail("the list is empty"):
            row = value.items() if len(names) > 1 else [value]
            if len(row) != len(names):
                value.fail(f"expected {len(names)} values, found {len(row)}")
            axis.append(dict(zip(names, row, strict=True)))
        axes.append(axis)
    return axes


@contextmanager
def _telling(variables: Mapping[str, Field]) -> Iterator[None]:
    """Adds to an error which case of the sweep it is about."""
    try:
        yield
    except InputError as error:
        if not variables:
            raise
        values = ", ".join(f"{name} = {brief(value)}" for name, value in variables.items())
        raise InputError(f"{error.cause} (with {values})", error.location) from None
