"""What operators compute: the table of their CPU implementations, by operator type."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from typing import Any, Literal, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Kind = Literal["reference", "composite", "lowering"]

_ENTRY_POINTS = "esgen.meanings"


@dataclass(frozen=True, slots=True, eq=False)
class Implementation:
    """A function that computes an operator, and what its signature says that it covers."""

    kind: _Kind
    function: Callable[..., Any]
    inputs: dict[str, Any]  # Like `attrs`, for the parameters that stand before any `*`.
    any_inputs: bool
    attrs: dict[str, Any]  # Name to default, or to `inspect.Parameter.empty`.
    any_attrs: bool  # It has `**attrs`, the only way to take an attribute with a name such as `lambda`.
    in_place: tuple[int, ...]  # The positions of the inputs that it updates.
    keeps_format: bool
    folds: bool  # A NumPy function that is called only once if all its operands are constants.

    def taking(self, attr_names: Set[str]) -> Implementation:
        """For a function with no `*` before its attributes: they start at the first of these names."""
        inputs = dict(takewhile(lambda parameter: parameter[0] not in attr_names, self.inputs.items()))
        attrs = {name: default for name, default in self.inputs.items() if name not in inputs}
        return replace(self, inputs=inputs, attrs=attrs | self.attrs) if attrs and not self.any_inputs else self


class PerNode(dict[str, Any]):
    """As the default of a keyword, it gives each node a dict of its own that lasts from run to run."""


IMPLEMENTATIONS: dict[str, Implementation] = {}


def reference(*op_types: str) -> Callable[[_Function], _Function]:
    """Makes the decorated NumPy function the CPU implementation of these operators, in place of any earlier one.

    It is called as `function(*inputs, **attributes)` and returns an array per output. Inputs come in prototype order:
    a read-only array, None if unconnected, or a list if dynamic. Attributes come by keyword, with the prototype's
    defaults. A node that connects an input or changes an attribute which the function does not take is refused.
    """
    return registrar("reference", op_types)


def composite(*op_types: str) -> Callable[[_Function], _Function]:
    """Like `reference`, for a function that gets TensorHolders and calls other operators. It also exports to ONNX."""
    return registrar("composite", op_types)


def registrar(
    kind: _Kind,
    op_types: tuple[str, ...],
    *,
    in_place: tuple[int, ...] = (),
    keeps_format: bool = True,
    folds: bool = False,
) -> Callable[[_Function], _Function]:
    if not op_types or not all(isinstance(op_type, str) for op_type in op_types):
        raise TypeError(f'name the operator: @{kind}("MyOp")')

    def register(function: _Function) -> _Function:
        parameters = list(inspect.signature(function).parameters.values())[kind == "lowering" :]
        attrs = {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}
        any_inputs = any(each.kind is each.VAR_POSITIONAL for each in parameters)
        any_attrs = any(each.kind is each.VAR_KEYWORD for each in parameters)
        inputs = {each.name: each.default for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD}
        implementation = Implementation(
            kind, function, inputs, any_inputs, attrs, any_attrs, in_place, keeps_format, folds
        )
        IMPLEMENTATIONS.update(dict.fromkeys(op_types, implementation))
        return function

    return register


def find_implementation(op_type: str) -> Implementation | None:
    """Installed packages are asked only once an operator is missing."""
    if op_type not in IMPLEMENTATIONS:
        _load_installed()
    return IMPLEMENTATIONS.get(op_type)


@contextmanager
def as_defaults() -> Iterator[None]:
    """Implementations that are registered inside the block do not replace earlier ones."""
    earlier = dict(IMPLEMENTATIONS)
    try:
        yield
    finally:
        IMPLEMENTATIONS.update(earlier)


@cache
def _load_installed() -> None:
    from importlib.metadata import entry_points

    with as_defaults():
        for entry in entry_points(group=_ENTRY_POINTS):
            try:
                entry.load()
            except Exception as error:
                raise ImportError(f"{entry.value}, an entry point of {_ENTRY_POINTS}, failed: {error}") from error
