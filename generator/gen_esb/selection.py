"""Decides which of the operators that were read get functions."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache

from gen_esb.diagnostics import InputError, Warn, nearest_hint
from gen_esb.readers import Catalog
from gen_esb.resources import share_dir
from gen_esb.schema.enums import INPUT_TYPES
from gen_esb.schema.model import Operator

_V1_CONTROL_FLOW = ("Enter", "Exit", "LoopCond", "Merge", "NextIteration", "StreamMerge", "StreamSwitch", "Switch")
_NO_FUNCTION = {
    **dict.fromkeys(INPUT_TYPES.values(), "the builder makes graph inputs"),
    **dict.fromkeys(_V1_CONTROL_FLOW, "v1 control flow is not supported"),
    "Variable": "the builder makes variables",
    "NetOutput": "the builder makes the output node",
}
_CPP_CLASSES = ("EsErrorResult", "EsGraphBuilder", "EsMakeUnique", "EsTensorHolder", "EsTensorLike")


def check_names(catalog: Catalog, wanted: Collection[str], excluded: Collection[str], warn: Warn) -> None:
    for name in wanted:
        if name not in catalog.names:
            raise InputError(f"--ops: {_unknown(name, catalog)}")
    for name in excluded:
        if name not in catalog.names:
            warn(f"--exclude_ops: {_unknown(name, catalog)}", None)


def select(catalog: Catalog, *, strict: bool, warn: Warn) -> tuple[tuple[Operator, ...], dict[str, str]]:
    """The operators to generate, and why each of the others is left out."""
    operators, left_out = [], {skipped.name: skipped.reason for skipped in catalog.skipped}
    for name, op in catalog.operators.items():
        if not (reason := why_no_function(name)):
            operators.append(op)
            continue
        left_out[name] = reason
        if name not in _NO_FUNCTION:
            if strict:
                raise InputError(f"{name} cannot be generated: {reason}", op.location)
            warn(f"{name} is skipped: {reason}", op.location)
    return tuple(operators), left_out


def why_no_function(operator: str) -> str | None:
    if f"Es{operator}" in _base_api():
        return f"Es{operator} is a name of the base API"
    return _NO_FUNCTION.get(operator)


@cache
def _base_api() -> frozenset[str]:
    header = (share_dir() / "csrc/common/esgen_base.h").read_text(encoding="utf-8")
    return frozenset([*re.findall(r"\bEs\w+", header), *_CPP_CLASSES, "EsgenAddNode"])


def _unknown(name: str, catalog: Catalog) -> str:
    return f"there is no operator {name!r}{catalog.why_absent(name) or nearest_hint(name, catalog.names)}"
