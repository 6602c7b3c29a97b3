"""Patterns, the ways to write them, and their matches."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NoReturn, TypeVar, overload

from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.graph import Graph, Node

if TYPE_CHECKING:
    from esgen._core import rewrite

_Method = TypeVar("_Method", bound=Callable[..., object])
_MARK = "_is_pattern"


@dataclass(frozen=True)
class NodeIo:
    """One output of a node."""

    node: Node
    index: int = 0


class Pattern:
    """A graph to search for. Its inputs match any tensor."""

    def __init__(self, graph: Graph) -> None:
        self.graph = _checked_graph(graph, "a pattern")
        self._captures: list[NodeIo] = []

    def capture_tensor(self, source: TensorHolder | Node | NodeIo, index: int | None = None) -> Pattern:
        """Makes the tensor in this place of each match the next one of `MatchResult.get_captured_tensor`."""
        if isinstance(source, TensorHolder):
            capture = NodeIo(source.node, source.output if index is None else index)
        elif isinstance(source, Node):
            capture = NodeIo(source, index or 0)
        elif isinstance(source, NodeIo) and index is None:
            capture = source
        else:
            raise TypeError("capture_tensor takes a TensorHolder, a Node with an index, or a NodeIo alone")
        if capture.node.graph != self.graph:
            raise ValueError(f"{capture.node!r} is not in pattern {self.graph.name!r}")
        self._captures.append(capture)
        return self

    def get_captured_tensors(self) -> list[NodeIo]:
        """The pattern's own tensors, in the order of capturing."""
        return list(self._captures)

    def is_valid(self) -> bool:
        """Always true: GE takes a pattern away from Python, and ESGen does not."""
        return True


class MatchResult:
    """One place where a pattern fits."""

    __slots__ = ("native",)

    def __init__(self, native: rewrite.Match) -> None:
        self.native = native

    def get_matched_nodes(self) -> list[Node]:
        """The graph's nodes, without those in the place of the pattern's inputs. Captures have a surer order."""
        return self.native.nodes()

    def get_captured_tensor(self, capture_index: int) -> NodeIo:
        """The graph's tensor in the place of one that the pattern captures."""
        return NodeIo(*self.native.captured(capture_index))

    def get_pattern_graph_name(self) -> str:
        """Tells which of a pass's patterns matched."""
        return self.native.pattern_name()

    def __str__(self) -> str:
        return self.native.describe()


@dataclass(frozen=True)
class PatternMatcherConfig:
    """What the matcher compares besides types and edges."""

    const_values: bool = False
    attrs: bool = False

    def is_enable_const_value_match(self) -> bool:
        """Whether constants must agree in type, shape and bytes."""
        return self.const_values

    def is_enable_ir_attr_match(self) -> bool:
        """Whether the operators' attributes must be equal."""
        return self.attrs


class PatternMatcherConfigBuilder:
    """Makes a PatternMatcherConfig in a chain of calls."""

    def __init__(self) -> None:
        self._config = PatternMatcherConfig()

    def enable_const_value_match(self) -> PatternMatcherConfigBuilder:
        """Constants must agree in type, shape and bytes."""
        self._config = replace(self._config, const_values=True)
        return self

    def enable_ir_attr_match(self) -> PatternMatcherConfigBuilder:
        """The operators' attributes must be equal; one that is left out has its default."""
        self._config = replace(self._config, attrs=True)
        return self

    def build(self) -> PatternMatcherConfig:
        """The configuration so far."""
        return self._config


class PatternInputs:
    """The inputs of a pattern or a replacement. `inputs[2]` and `inputs[:3]` both make the first three."""

    __slots__ = ("_builder", "_made")

    def __init__(self, builder: GraphBuilder) -> None:
        self._builder = builder
        self._made: list[TensorHolder] = []

    @overload
    def __getitem__(self, index: int) -> TensorHolder: ...
    @overload
    def __getitem__(self, index: slice) -> list[TensorHolder]: ...
    def __getitem__(self, index: int | slice) -> TensorHolder | list[TensorHolder]:
        if isinstance(index, slice):
            first, count = index.start or 0, index.stop
            if index.step not in (None, 1) or count is None or not 0 <= first <= count:
                raise ValueError("a slice of the inputs needs a stop, and no step or negative index, as inputs[:3]")
        elif not isinstance(index, int):
            raise TypeError(f"an index of the inputs must be an integer or a slice, not {type(index).__name__}")
        elif index < 0:
            raise ValueError("an index of the inputs cannot be negative, since their number is open")
        else:
            first, count = index, index + 1
        if count > max(first, len(self._made)):
            self._made += self._builder.create_inputs(count - len(self._made), len(self._made))
        return self._made[index]

    def __iter__(self) -> NoReturn:
        raise TypeError("the number of inputs is open: say how many to take, as in `x, y = inputs[:2]`")

    def created(self) -> list[TensorHolder]:
        """Those made so far."""
        return list(self._made)


def pattern(method: _Method) -> _Method:
    """Marks `method(self, inputs)` as a pattern. It captures its inputs, and then the tensors that it returns."""
    setattr(method, _MARK, True)
    return method


def is_pattern_method(member: object) -> bool:
    return getattr(member, _MARK, False) is True


def create_pattern(graph: Graph) -> Pattern:
    """The same as `Pattern(graph)`."""
    return Pattern(graph)


def create_replacement(graph: Graph) -> Graph:
    """Returns the graph, having checked that it is one."""
    return _checked_graph(graph, "a replacement")


def as_pattern(value: Pattern | Graph) -> Pattern:
    return value if isinstance(value, Pattern) else Pattern(value)


def trace_pattern(name: str, body: Callable[[PatternInputs], object]) -> Pattern:
    builder = GraphBuilder(name)
    inputs = PatternInputs(builder)
    result = body(inputs)
    if isinstance(result, (Pattern, Graph)):
        return as_pattern(result)
    outputs = as_outputs(result, "a @pattern method")
    traced = Pattern(builder.build_and_reset(outputs))
    for tensor in inputs.created() + outputs:
        traced.capture_tensor(tensor)
    return traced


def as_outputs(result: object, source: str) -> list[TensorHolder]:
    if isinstance(result, TensorHolder):
        return [result]
    if isinstance(result, (list, tuple)) and result and all(isinstance(item, TensorHolder) for item in result):
        return list(result)
    raise TypeError(f"{source} must return a tensor, a list of tensors or one graph, not {result!r}")


def _checked_graph(graph: object, role: str) -> Graph:
    if not isinstance(graph, Graph):
        raise TypeError(f"{role} must be a Graph, not {type(graph).__name__}")
    return graph
