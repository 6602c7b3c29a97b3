"""Whether a rewritten graph still computes the same, on the CPU."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Mapping
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from esgen.graph.graph import Graph
from esgen.passes import PassLike, PassWarning, Report, run
from esgen.passes.report import shortened

if TYPE_CHECKING:
    from esgen.session import Inputs


class Verdict(str, Enum):
    """The answer of a verification. It is SAME only if every change was run and compared."""

    SAME = "same"
    DIFFERENT = "different"
    NOT_VERIFIED = "not verified"


class Verification(NamedTuple):
    """A verdict with its `reason`. `notes` say what a SAME leaves out, and `report` is that of the passes."""

    verdict: Verdict
    reason: str | None
    notes: list[str]
    report: Report | None


class NotVerifiedError(AssertionError, ValueError):
    """No difference was found, but something could not be compared."""


def assert_same_results(
    graph: Graph,
    *rewritten: Graph | PassLike,
    inputs: Inputs | None = None,
    seed: int = 0,
    rtol: float | None = None,
    atol: float | None = None,
    options: Mapping[str, str] | None = None,
    expect: int | None = None,
) -> Report | None:
    """Compares `graph` with a second graph, or with what these passes make of a copy; then it returns their report.

    Raises AssertionError, naming the replacement, if a result changes or if there are not `expect` replacements.
    Raises NotVerifiedError if nothing was replaced, or something could not be compared. The rest is as for `verify`.
    """
    __tracebackhide__ = True
    if rewritten and not isinstance(rewritten[0], Graph):
        graph, rewritten = graph.copy(), tuple(map(copy.copy, rewritten))
    verdict, reason, notes, report = verify(
        graph, *rewritten, inputs=inputs, seed=seed, rtol=rtol, atol=atol, options=options, expect=expect
    )
    if verdict is Verdict.DIFFERENT:
        raise AssertionError(reason)
    if report and (miscount := report.miscount(expect)):
        raise AssertionError(miscount)
    if verdict is Verdict.NOT_VERIFIED:
        raise NotVerifiedError(f"not verified: {reason}")
    for note in notes:
        warnings.warn(note, PassWarning, stacklevel=2)
    return report


def verify(
    graph: Graph,
    *rewritten: Graph | PassLike,
    inputs: Inputs | None = None,
    seed: int = 0,
    rtol: float | None = None,
    atol: float | None = None,
    options: Mapping[str, str] | None = None,
    expect: int | None = None,
) -> Verification:
    """Compares `graph` with a second graph, or applies these passes to it in place and compares the effect of each.

    Each changed region runs alone, on the values that reach it and on values drawn from `seed`; then the whole graph
    runs. Without `inputs`, the graph's own are drawn too. Differences that rounding explains are accepted. `rtol` and
    `atol` accept more in a region, and are the only measure for the whole graph. With `expect=0`, passes that replace
    nothing are SAME.
    """
    from esgen.testing.verifier import Verifier  # It loads NumPy.

    passes = [each for each in rewritten if not isinstance(each, Graph)]
    if not rewritten or (len(passes) < len(rewritten) and (len(rewritten) > 1 or expect is not None)):
        raise TypeError("give a graph, and then either one more graph, or passes and perhaps `expect`")
    verifier, report = Verifier(inputs, seed=seed, rtol=rtol, atol=atol), None
    if isinstance(rewritten[0], Graph):
        verifier.compare(graph, rewritten[0])
    else:
        report = run(graph, *passes, options=options, watch=verifier.compare)
    difference = report.errors[0] if report and report.errors else verifier.difference
    gap = "no replacement was made" if report and not report.replaced and expect != 0 else verifier.gap
    verdict = Verdict.DIFFERENT if difference else Verdict.NOT_VERIFIED if gap else Verdict.SAME
    return Verification(verdict, (reason := difference or gap) and shortened(reason), verifier.notes, report)
