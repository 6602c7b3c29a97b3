"""Applies passes as GE's compiler does: by stage and then by name, each to the graph and then to its subgraphs."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from esgen._core import rewrite
from esgen.graph.errors import GraphError
from esgen.graph.graph import Graph
from esgen.graph.scopes import for_cann, for_patterns
from esgen.passes.base import DecomposePass, FusionBasePass, PassStage, PatternFusionPass
from esgen.passes.context import NOT_CHANGED, SUCCESS, PassContext
from esgen.passes.libraries import CompiledPass
from esgen.passes.patterns import MatchResult, PatternMatcherConfig, as_pattern
from esgen.passes.preparation import BUILT_IN_FUSIONS_COME_FIRST, Preparation
from esgen.passes.registry import checked_op_types, descriptor_of, get_registered_passes
from esgen.passes.report import Entry, PassError, PassReport, PassWarning, Report
from gen_esb.console import collector_paused

PassLike = FusionBasePass | type[FusionBasePass] | CompiledPass

_STAGES = list(PassStage)
_WARNINGS_RAISED = 3  # For each pass; the report has them all.


class _Step(NamedTuple):
    name: str
    stage: PassStage
    rank: tuple[int, str]  # Within the stage.
    source: PassLike


def run(
    graph: Graph,
    *passes: PassLike,
    options: Mapping[str, str] | None = None,
    limit: int | None = None,
    watch: Callable[[Graph, Graph, PassReport], object] | None = None,
) -> Report:
    """Applies these passes, or else all registered ones, to `graph` in place.

    Passes that were never registered come first, in the order given. `options` are those of `get_option_value`.
    With a `limit`, nothing more is begun after that many replacements. `watch` is called after each pass, with a copy
    of the graph that the pass was given, the graph, and the pass's report. Raises PassError if a pass fails or raises.
    """
    if not isinstance(graph, Graph):
        raise TypeError(f"parameter 'graph' must be an esgen.Graph, not {type(graph).__name__}")
    report = Report(graph.name)
    remaining = sys.maxsize if limit is None else limit
    preparation = Preparation(graph, options or {})
    for step in _schedule(passes or [each.cls for each in get_registered_passes()]):
        if remaining <= 0:
            break
        outcome = PassReport(step.name, step.stage, warnings=_prepare(preparation, step.stage, report))
        report.passes.append(outcome)
        entries: list[Entry] = []
        before = graph.copy() if watch else graph
        try:
            with for_cann():
                _apply(step, graph, options or {}, remaining, entries)
        except Exception as error:
            cause = str(error) if isinstance(error, GraphError) else f"{type(error).__name__}: {error}"
            raise PassError(f"pass {step.name!r} failed: {cause}", report) from error
        finally:
            with collector_paused():
                outcome.add(entries)
        remaining -= len(outcome.replaced)
        if outcome.replaced and step.stage in _STAGES[2:]:
            outcome.warnings.append(BUILT_IN_FUSIONS_COME_FIRST)
        for text in (outcome.errors + outcome.warnings)[:_WARNINGS_RAISED]:
            warnings.warn(f"{step.name}: {text}", PassWarning, stacklevel=2)
        if watch:
            watch(before, graph, outcome)
    return report


def _prepare(preparation: Preparation, stage: PassStage, report: Report) -> list[str]:
    try:
        return preparation.advance(stage)
    except GraphError as error:
        raise PassError(f"inference failed, as GE's would before the later passes: {error}", report) from error


def _schedule(passes: Iterable[PassLike]) -> list[_Step]:
    return sorted(map(_step, passes), key=lambda step: (_STAGES.index(step.stage), step.rank))


def _step(source: PassLike) -> _Step:
    if isinstance(source, CompiledPass):
        return _Step(source.name, source.stage, (1, "") if source.legacy else (2, source.name), source)
    cls = source if isinstance(source, type) else type(source)
    if not issubclass(cls, FusionBasePass):
        raise TypeError(f"{source!r} is not a pass")
    if descriptor := descriptor_of(cls):
        return _Step(descriptor.pass_name, descriptor.stage, (2, descriptor.pass_name), source)
    return _Step(cls.__name__, PassStage.BEFORE_INFER_SHAPE, (0, ""), source)


def _apply(step: _Step, graph: Graph, options: Mapping[str, str], limit: int, entries: list[Entry]) -> None:
    if isinstance(step.source, CompiledPass):
        step.source.apply(graph, options, limit, entries)
        return
    instance = step.source() if isinstance(step.source, type) else step.source
    context = PassContext(step.name, options)
    if isinstance(instance, PatternFusionPass):
        action = partial(rewrite.run_on_tree, graph, partial(_run_patterns, instance, context))
    elif isinstance(instance, DecomposePass):
        action = partial(rewrite.run_on_tree, graph, partial(_run_decompose, instance, context))
    else:
        unguarded = partial(rewrite.run_on_tree, graph, partial(_run_own, instance, context))
        action = partial(rewrite.run_guarded, graph, unguarded)
    rewrite.keep_journal(action, limit, entries)


def _run_patterns(instance: PatternFusionPass, context: PassContext, graph: Graph) -> None:
    config = instance.matcher_config or PatternMatcherConfig()
    meet_requirements, replacement = instance.meet_requirements, instance.replacement
    meets: Callable[[Any], bool] | None = None
    if getattr(meet_requirements, "__func__", None) is not PatternFusionPass.meet_requirements:
        meets = lambda match: meet_requirements(MatchResult(match), context)  # noqa: E731
    with for_patterns():
        patterns = [as_pattern(each) for each in instance.patterns() or ()]
    for pattern in patterns:
        rewrite.run_pattern(
            graph,
            context.get_pass_name(),
            pattern.graph,
            [(capture.node, capture.index) for capture in pattern.get_captured_tensors()],
            config.attrs,
            config.const_values,
            meets,
            lambda match: replacement(MatchResult(match), context),
        )


def _run_decompose(instance: DecomposePass, context: PassContext, graph: Graph) -> None:
    rewrite.run_decompose(
        graph,
        context.get_pass_name(),
        checked_op_types(instance.op_types),
        lambda node: instance.meet_requirements(node, context),
        lambda node: instance.replacement(node, context),
    )


def _run_own(instance: FusionBasePass, context: PassContext, graph: Graph) -> None:
    status = instance.run(graph, context)
    if not (status if isinstance(status, bool) else status in (None, SUCCESS, NOT_CHANGED)):
        raise GraphError(context.get_error_message() or f"run() returned {status!r} on graph {graph.name!r}")
