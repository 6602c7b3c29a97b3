"""The three kinds of pass. Whichever parameters a subclass gives its hooks, callers find `(subject, context)`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from enum import Enum
from functools import partial, wraps
from typing import Any

from esgen.graph.builder import GraphBuilder
from esgen.graph.graph import Graph
from esgen.passes.context import PassContext
from esgen.passes.patterns import (
    MatchResult,
    Pattern,
    PatternInputs,
    PatternMatcherConfig,
    as_outputs,
    is_pattern_method,
    trace_pattern,
)

_Hook = Callable[..., Any]


class PassStage(str, Enum):
    """When GE runs a pass, earliest first. From the second on, nodes have their shapes and default attributes."""

    BEFORE_INFER_SHAPE = "BeforeInferShape"
    AFTER_INFER_SHAPE = "AfterInferShape"
    COMPATIBLE_INHERITED = "CompatibleInherited"  # Among GE's built-in passes. CANN offers it to C++ only.
    AFTER_BUILTIN_FUSION_PASS = "AfterBuiltinFusionPass"
    AFTER_ORIGIN_GRAPH_OPTIMIZE = "AfterOriginGraphOptimize"


class FusionBasePass:
    """A pass that edits the graph itself."""

    def run(self, graph: Graph, context: PassContext) -> bool | int | None:
        """Called for the graph and then for each subgraph. False, or a status that means failure, fails the pass."""
        raise NotImplementedError(f"{type(self).__name__} has no run()")


class PatternFusionPass(FusionBasePass):
    """Replaces each match of its patterns. Give it `@pattern` methods or `patterns`, and a `replacement`.

    `meet_requirements` and `replacement` take a `MatchResult`, and may take the `PassContext` as a last parameter.
    """

    _matcher_config: PatternMatcherConfig | None = None

    def __init__(self, matcher_config: PatternMatcherConfig | None = None) -> None:
        self._matcher_config = matcher_config

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        methods = [member for member in vars(cls).values() if is_pattern_method(member)]
        if methods and "patterns" in vars(cls):
            raise TypeError(f"{cls.__name__} cannot combine @pattern methods with patterns() or @pattern_variants")
        if methods:
            cls.patterns = _tracing(methods)  # type: ignore[method-assign]
        _adapt_hooks(cls, "match_result")

    @property
    def matcher_config(self) -> PatternMatcherConfig | None:
        """What was given to the constructor."""
        return self._matcher_config

    def patterns(self) -> Iterable[Pattern | Graph]:
        """Each is searched for in the whole graph before the next."""
        raise NotImplementedError(f"{type(self).__name__} has neither a @pattern method nor patterns()")

    def meet_requirements(self, *args: Any, **kwargs: Any) -> bool:
        """Whether to replace `match_result`. Shapes and types are never compared unless it is done here."""
        return True

    def replacement(self, *args: Any, **kwargs: Any) -> Any:
        """For `match_result`, a graph with the pattern's inputs and outputs.

        With a first parameter called `inputs`, it may return tensors, and `match_result` is an optional second one.
        """
        raise NotImplementedError(f"{type(self).__name__} has no replacement()")


class DecomposePass(FusionBasePass):
    """Replaces each node whose type is in `op_types`, once. Its hooks take the `Node`, and may take the context."""

    op_types: list[str] | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        _adapt_hooks(cls, "node")

    def meet_requirements(self, *args: Any, **kwargs: Any) -> bool:
        """Whether to replace `node`."""
        return True

    def replacement(self, *args: Any, **kwargs: Any) -> Graph:
        """A graph with an input for each connected input of `node`, and an output for each output."""
        raise NotImplementedError(f"{type(self).__name__} has no replacement()")


def _adapt_hooks(cls: type, subject: str) -> None:
    if "run" in vars(cls):
        raise TypeError(f"{cls.__name__} overrides run(), which GE never calls on this kind of pass")
    for name in ("meet_requirements", "replacement"):
        if method := vars(cls).get(name):
            parameters = _parameters(method)
            traces = name == "replacement" and subject == "match_result" and parameters[:1] == ["inputs"]
            setattr(cls, name, _building(method, parameters[1:]) if traces else _with_context(method, subject))


def _parameters(method: _Hook) -> list[str]:
    """The names of the positional ones after `self`."""
    parameters = inspect.signature(method).parameters.values()
    if any(each.kind is each.KEYWORD_ONLY and each.default is each.empty for each in parameters):
        raise TypeError(f"{method.__qualname__} cannot have a required keyword-only parameter")
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD][1:]


def _with_context(method: _Hook, subject: str) -> _Hook:
    count = len(_parameters(method))
    if count not in (1, 2):
        raise TypeError(f"{method.__qualname__} must take (self, {subject}) or (self, {subject}, context)")

    @wraps(method)
    def hook(self: object, value: object, context: PassContext | None = None) -> Any:
        return method(self, value, context) if count == 2 else method(self, value)

    return hook


def _building(method: _Hook, extras: list[str]) -> _Hook:
    takes_context = extras[-1:] == ["context"]
    match_count = len(extras) - takes_context
    if match_count > 1:
        raise TypeError(f"{method.__qualname__} must take (self, inputs), and then match_result, context or both")
    taken = slice(1 - match_count, 1 + takes_context)

    @wraps(method)
    def replacement(self: object, match_result: MatchResult, context: PassContext | None = None) -> Graph:
        builder = GraphBuilder(f"{type(self).__name__}_replacement")
        result = method(self, PatternInputs(builder), *[match_result, context][taken])
        return result if isinstance(result, Graph) else builder.build_and_reset(as_outputs(result, "replacement"))

    return replacement


def _tracing(methods: list[_Hook]) -> _Hook:
    for method in methods:
        if len(_parameters(method)) != 1:
            raise TypeError(f"{method.__qualname__} must take (self, inputs)")

    def patterns(self: object) -> list[Pattern]:
        owner = type(self).__name__
        return [trace_pattern(f"{owner}_{method.__name__}_pattern", partial(method, self)) for method in methods]

    return patterns
