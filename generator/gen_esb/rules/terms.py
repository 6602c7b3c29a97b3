"""A rule as a tree of operations, and the functions that a rule may call."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from gen_esb.diagnostics import InputError, Location

MAX_DEPTH = 50


class RuleError(Exception):
    """A rule is wrong at a line. Whoever knows the file adds it."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(cause)
        self.line = line

    def at(self, path: str) -> InputError:
        return InputError(str(self), Location(path, self.line))


class Term(NamedTuple):
    """A statement or an expression. A leaf is a "name" or a literal, and has a `value`."""

    operation: str
    operands: tuple[Term, ...] = ()
    line: int = 0
    value: int | float | str | None = None


NONE, UNKNOWN, TRUE, FALSE = (Term(name) for name in ("none", "unknown", "true", "false"))


def integer(number: int) -> Term:
    return Term("integer", value=number)


def text(words: str) -> Term:
    return Term("text", value=words)


class Signature(NamedTuple):
    """`rest` collects the positional arguments that are left over, as a list."""

    positional: tuple[str, ...] = ()
    rest: str = ""
    keywords: tuple[str, ...] = ()
    defaults: dict[str, Term] = {}  # noqa: RUF012  Never changed.

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.positional, *filter(None, [self.rest]), *self.keywords)


@dataclass(eq=False, slots=True)
class RuleFunction:
    """A rule or a helper. A "call" term has the callee's key as its value, and one operand for each parameter."""

    name: str
    location: Location
    signature: Signature
    body: Term
    callees: dict[str, RuleFunction]
    variables: tuple[str, ...]  # The parameters come first.
    encoded: str = field(default="", repr=False)


def _takes(names: str, **defaults: Term) -> Signature:
    return Signature((*names.split(), *defaults), defaults=defaults)


# What csrc/portable/infer/functions.cpp computes, under the same names.
FUNCTIONS: dict[str, Signature] = {
    **dict.fromkeys(["abs", "int", "float", "floor", "ceil", "known", "name", "data_type", "bits"], _takes("value")),
    **dict.fromkeys(["len", "prod", "sum", "all", "any", "enumerate", "reversed", "sorted"], _takes("items")),
    **dict.fromkeys(["min", "max", "zip", "range", "broadcast", "same", "either"], Signature(rest="items")),
    "ceil_div": _takes("a b"),
    "tensor": _takes("dtype shape", format=NONE, value=NONE),
    "axis_of": _takes("axis rank"),
    "reduce": _takes("x axes keep"),
    "window": _takes("size kernel stride", before=integer(0), after=integer(0), dilation=integer(1), round_up=FALSE),
    "reorder": _takes("items given wanted"),
    "layout": _takes("x format"),
    "doubt": _takes("condition message"),
    "run": _takes("graph inputs"),
    "loop": _takes("body inputs"),
}
