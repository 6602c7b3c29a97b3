"""Reads the system tests of CANN's operator repositories, from checkouts.

An operator's folder there has cases as rows of CSV files, and a `golden.py` that computes what to expect. Some have an
`input.py` that makes random inputs valid.
"""

import ast
import csv
import math
import re
import runpy
from functools import cached_property

import ml_dtypes
import numpy as np

from esgen.cpu.values import COVERED, FLOATS

MOST_CASES = 100

TYPES = {dtype.name: dtype for dtype in COVERED}
_ALIASES = {"float": "float32", "fp32": "float32", "fp16": "float16", "bf16": "bfloat16", "double": "float64"}
TYPES |= {alias: TYPES[name] for alias, name in _ALIASES.items()}
_NEWER_COLUMNS = {
    "stc_inputs": "input_shapes",
    "stc_outputs": "output_shapes",
    "dyn_input_dtypes": "input_dtypes",
    "other_runtime_params": "attributes",
}


class Skipped(Exception):
    """A case that cannot be replayed, and why."""


def find_suites(checkouts):
    """The operators that have both cases and a script, by their names in lower case."""
    suites = [Suite(script.parents[2]) for script in sorted(checkouts.glob("ops-*/*/*/tests/assets/golden.py"))]
    return {suite.name.replace("_", ""): suite for suite in suites if suite.tables}


class Suite:
    """The cases and scripts of one operator."""

    def __init__(self, folder):
        self.name = folder.name
        self.tables = sorted(folder.glob("tests/st/**/*.csv"))
        self._scripts = [path for name in ("golden", "input") for path in folder.glob(f"tests/assets/{name}.py")]

    def rows(self):
        """The enabled cases of the kernel; an even spread of them where there are very many."""
        rows = [
            Row(cells) for path in self.tables for cells in csv.DictReader(path.read_text("utf-8-sig").splitlines())
        ]
        rows = [row for row in rows if row.enabled]
        return rows[:: math.ceil(len(rows) / MOST_CASES) or 1]

    @cached_property
    def _modules(self):
        if any(re.search(r"(import|from) (socket|subprocess)", path.read_text()) for path in self._scripts):
            raise Skipped("its script calls other programs or machines")
        return [runpy.run_path(str(path), {"numpy": np}) for path in self._scripts]  # One forgets to import it.

    def function(self, role):
        """The kernel's "golden" or "input" function, if there is one."""
        for module in self._modules:
            if names := module.get(f"__{role}__", {}).get("kernel"):
                return module.get(names.get(self.name) or next(iter(names.values()))) or module[self.name]
            if spec := module.get("__spec__"):
                return getattr(module[spec[self.name]], role, None)
        return None


class Row:
    """A case. Indexing gives a cell as a Python value."""

    def __init__(self, cells):
        self._cells = {
            _NEWER_COLUMNS.get(column, column): (text or "").strip() for column, text in cells.items() if column
        }
        self.name = self._cells["testcase_name"]
        self.enabled = self._cells.get("input_shapes") and self._cells.get("is_enabled", "").lower() not in (
            "0",
            "false",
        )

    def __getitem__(self, column):
        value = ast.literal_eval(_Names().visit(ast.parse(self._cells.get(column) or "()", mode="eval")))
        lacks_outer_tuple = (
            value and column.endswith(("shapes", "ranges", "tolerances")) and not any(map(is_nested, value))
        )
        if isinstance(value, str):
            return () if column.endswith("shapes") else (value,)  # Such as ELEWISE, for a shape that follows.
        return (value,) if lacks_outer_tuple else value

    def context(self, inputs):
        """The keywords that scripts get besides the attributes."""
        columns = [name for name in self._cells if re.fullmatch(r"(in|out)put_\w*(dtypes|shapes|formats)", name)]
        context = {name: self[name] for name in columns}
        for name in ("input_dtypes", "input_formats", "input_ori_formats"):
            context[name] = tuple(nth(self[name], index) or "ND" for index in range(inputs))
        chip = dict.fromkeys(["short_soc_version", "full_soc_version"], "Ascend950")
        return context | chip | {"testcase_name": self.name, "input_ranges": self["input_data_ranges"]}


class _Names(ast.NodeTransformer):
    def visit_Name(self, node):
        return ast.Constant(float(node.id) if node.id in ("inf", "nan") else node.id)


def is_nested(value):
    return isinstance(value, list | tuple)


def leaves(nested):
    return [leaf for each in nested for leaf in leaves(each)] if is_nested(nested) else [nested]


def mapped(function, nested):
    """None stays None."""
    return (
        [mapped(function, each) for each in nested]
        if is_nested(nested)
        else None
        if nested is None
        else function(nested)
    )


def nth(values, index):
    """The last entry serves all those after it."""
    return values[min(index, len(values) - 1)] if is_nested(values) and values else values or None


def largest(shapes):
    """The most elements of any tensor."""
    if shapes and any(map(is_nested, shapes)):
        return max(map(largest, shapes))
    return math.prod(size or 0 for size in shapes or ())


def drawn(rng, shape, dtype, bounds):
    """A tensor, or a list of them. `bounds` are the lowest and the highest value, then values that must occur."""
    if shape is None or dtype is None:
        return None
    if shape and is_nested(shape[0]):
        each_its_own = is_nested(nth(bounds, 0))
        return [
            drawn(rng, each, nth(dtype, i), nth(bounds, i) if each_its_own else bounds) for i, each in enumerate(shape)
        ]
    dtype = TYPES[nth(dtype, 0)]
    low, high, *special = [*leaves(bounds), None, None]
    low, high = -2 if low is None else low, 2 if high is None else high
    if dtype in FLOATS:
        least, most = -math.inf, math.inf
        top = float(ml_dtypes.finfo(np.float32 if dtype == np.float64 else dtype).max)
        start, stop = np.clip([low, high], -top, top)
        array = np.full(shape, float(low)) if low == high else np.array(start + (stop - start) * rng.random(shape))
    else:
        least, most = (
            (0, 1) if dtype.kind == "b" else (int(ml_dtypes.iinfo(dtype).min), int(ml_dtypes.iinfo(dtype).max))
        )
        start, stop = sorted(int(min(max(0 if math.isnan(end) else end, least), most)) for end in (low, high))
        closed = dtype.kind == "b" or start == stop
        array = np.array(rng.integers(start, stop, shape, "u8" if dtype == np.uint64 else "i8", endpoint=closed))
    for value in special:
        if array.size and value is not None and (dtype in FLOATS or least <= value <= most):
            array.flat[rng.integers(array.size)] = value
    return array.astype(dtype)
