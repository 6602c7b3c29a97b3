"""The ONNX program under construction: typed values, and the operations that make them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

from esgen.graph.arrays import numpy_dtype
from esgen.graph.enums import DataType, Format

Dims = tuple[int | None, ...]  # None: known only when the graph runs. The rank is always known.

_Dtypes = frozenset[np.dtype[Any]]

BFLOAT16: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
INT4: np.dtype[Any] = np.dtype(ml_dtypes.int4)  # ONNX Runtime has no kernels for it, so in a model it is int8.
BOOLS: _Dtypes = frozenset({np.dtype(bool)})
HALVES: _Dtypes = frozenset({BFLOAT16, np.dtype("f2")})
FLOATS: _Dtypes = HALVES | {np.dtype("f4"), np.dtype("f8")}
INTEGERS: _Dtypes = frozenset(np.dtype(f"{sign}{size}") for sign in "iu" for size in (1, 2, 4, 8))
NUMBERS: _Dtypes = FLOATS | INTEGERS
COVERED: _Dtypes = NUMBERS | BOOLS | {INT4}

# ONNX Runtime has few kernels for narrow types. Each of these holds its narrow one exactly.
_WIDER: dict[np.dtype[Any], str] = {
    BFLOAT16: "f4",
    INT4: "i4",
    **{np.dtype(narrow): "i4" for narrow in ("?", "i1", "i2", "u1", "u2")},
    np.dtype("f2"): "f4",
    np.dtype("u4"): "i8",
}

# The axes of the NPU's blocked formats. A capital counts the tiles of an axis, and a small letter lies within a tile.
TILINGS = {
    Format.FORMAT_FRACTAL_NZ: "C N n c",
    Format.FORMAT_NC1HWC0: "N C H W c",
    Format.FORMAT_NDC1HWC0: "N D C H W c",
    Format.FORMAT_FRACTAL_Z: "CHW N n c",
    Format.FORMAT_FRACTAL_Z_3D: "DCHW N n c",
}
BLOCK_RANK = 4  # The fewest axes that hold tiles.
_PLAIN_FORMATS = frozenset(
    Format[f"FORMAT_{name}"] for name in ("ND", "NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN", "NCL")
)


WITH_BODIES = ("If", "Loop")
_MOST_SHOWN = 16


class Origin(NamedTuple):
    """The GE node that something came from."""

    name: str
    type: str
    graph: str


class NodeError(RuntimeError):
    """A node is not covered, or its operands do not fit it. `node` is its name."""

    def __init__(self, origin: Origin, cause: str) -> None:
        super().__init__(origin, cause)
        self.origin, self.cause, self.node = origin, cause, origin.name

    @classmethod
    def among(cls, origin: Origin, error: Exception, operands: Sequence[Any]) -> NodeError:
        """`error`, with the types of the node's operands."""
        shown = ", ".join(_shown(operand) for operand in operands if operand is not None)
        return cls(origin, f"{error} (inputs: {shown})" if shown else str(error))

    def __str__(self) -> str:
        return f"node {self.node!r} ({self.origin.type}) of graph {self.origin.graph!r}: {self.cause}"


def _shown(operand: object) -> str:
    if isinstance(operand, list):
        return f"[{', '.join(map(_shown, operand[:_MOST_SHOWN]))}{', ...' * (len(operand) > _MOST_SHOWN)}]"
    return str(TensorType.of(operand) if isinstance(operand, np.ndarray) else operand)


@contextmanager
def located(origin: Origin) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise NodeError(origin, str(error)) from error


class TensorType(NamedTuple):
    dtype: np.dtype[Any]
    shape: Dims

    @classmethod
    def of(cls, tensor: Value | NDArray[Any]) -> TensorType:
        return cls(tensor.dtype, tensor.shape)

    def __str__(self) -> str:
        return f"{self.dtype.name}{show_dims(self.shape)}"


class Declared(NamedTuple):
    """What an input or a variable says of its tensors. None leaves it open."""

    dtype: np.dtype[Any] | None = None
    shape: Dims | None = None

    def check(self, given: TensorType) -> None:
        if given.dtype not in COVERED:
            raise ValueError(f"the data type {given.dtype} is not covered")
        dtype = given.dtype if self.dtype is None else self.dtype
        if dtype != given.dtype or not (self.shape is None or may_equal(self.shape, given.shape)):
            shown = dtype if self.shape is None else TensorType(dtype, self.shape)
            raise ValueError(f"{given} does not fit the declared {shown}")

    def filled(self) -> TensorType:
        """As a file has it, which cannot say "unknown"."""
        return TensorType(np.dtype(np.float32) if self.dtype is None else self.dtype, self.shape or ())


def dims_of(shape: Sequence[int]) -> Dims:
    """A graph's -1 becomes None, so that a lowering cannot compute with an open size by mistake."""
    return tuple(None if size < 0 else size for size in shape)


def graph_shape(dims: Dims) -> tuple[int, ...]:
    return tuple(-1 if size is None else size for size in dims)


def show_dims(dims: Sequence[int | None]) -> str:
    return f"[{', '.join(map(str, graph_shape(tuple(dims))))}]"


def may_equal(left: Sequence[int | None], right: Sequence[int | None]) -> bool:
    return len(left) == len(right) and all(a == b or a is None or b is None for a, b in zip(left, right, strict=True))


def covered_dtype(data_type: int) -> np.dtype[Any]:
    """The NumPy type for the number of a DataType."""
    member = DataType(data_type)
    try:
        if (dtype := numpy_dtype(member)) in COVERED:
            return dtype
    except TypeError:
        pass
    raise ValueError(f"the data type {member.name} is not covered")


def stored_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type that stands for `dtype` in an ONNX model."""
    return np.dtype(np.int8) if dtype == INT4 else dtype


def check_format(format: int) -> None:
    if format not in _PLAIN_FORMATS and format not in TILINGS:
        raise ValueError(f"the format {getattr(format, 'name', format)} is not covered")


def layout_of(format: Format) -> str | None:
    """A letter per axis, such as "NCHW"."""
    return None if format == Format.FORMAT_ND else format.name.removeprefix("FORMAT_")


class _Emitter(Protocol):
    def emit(self, op_type: str, *inputs: Value | float | Sequence[int] | None, **attrs: Any) -> Value: ...
    def cast(self, x: Value, dtype: np.dtype[Any]) -> Value: ...
    def checked(self, integers: Value, wrong: Value, failure: str) -> Value: ...


@dataclass(eq=False, slots=True, repr=False)
class Value:
    """A tensor of the ONNX graph. Its operators emit ONNX's own, so integer `/` rounds toward zero."""

    emitter: _Emitter
    name: str
    dtype: np.dtype[Any]
    shape: Dims
    producer: Operation | None = None
    array: NDArray[Any] | None = None  # The elements, once they are known.
    static: bool = False  # Follows from constants alone.

    @property
    def rank(self) -> int:
        """The number of axes."""
        return len(self.shape)

    def __repr__(self) -> str:
        return str(TensorType.of(self))

    def cast(self, dtype: DTypeLike) -> Value:
        """The same elements in another type."""
        return self.emitter.cast(self, np.dtype(dtype))

    def widened(self) -> Value:
        """The same numbers in the type that they are computed in: one of at least 32 bits."""
        return self.cast(_WIDER.get(self.dtype, self.dtype))

    def __add__(self, other: Value | float) -> Value:
        return self.emitter.emit("Add", self, other)

    def __radd__(self, other: float) -> Value:
        return self + other

    def __sub__(self, other: Value | float) -> Value:
        return self.emitter.emit("Sub", self, other)

    def __rsub__(self, other: float) -> Value:
        return self.emitter.emit("Sub", other, self)

    def __mul__(self, other: Value | float) -> Value:
        return self.emitter.emit("Mul", self, other)

    def __rmul__(self, other: float) -> Value:
        return self * other

    def __truediv__(self, other: Value | float) -> Value:
        return self.emitter.emit("Div", self, other)

    def __rtruediv__(self, other: float) -> Value:
        return self.emitter.emit("Div", other, self)

    def __neg__(self) -> Value:
        return self.emitter.emit("Neg", self) if self.dtype in FLOATS else 0 - self

    def __lt__(self, other: Value | float) -> Value:
        return self.emitter.emit("Less", self, other)

    def __gt__(self, other: Value | float) -> Value:
        return self.emitter.emit("Greater", self, other)

    # ONNX 1.19 cannot infer the types of LessOrEqual and GreaterOrEqual.
    def __le__(self, other: Value | float) -> Value:
        return (self < other) | self.equals(other)

    def __ge__(self, other: Value | float) -> Value:
        return (self > other) | self.equals(other)

    def equals(self, other: Value | float) -> Value:
        """ONNX's Equal."""
        return self.emitter.emit("Equal", self, other)

    def __and__(self, other: Value) -> Value:
        return self.emitter.emit("And", self, other)

    def __or__(self, other: Value) -> Value:
        return self.emitter.emit("Or", self, other)

    def __xor__(self, other: Value) -> Value:
        return self.emitter.emit("Xor", self, other)

    def __invert__(self) -> Value:
        return self.emitter.emit("Not", self)

    def __eq__(self, other: object) -> bool:
        raise TypeError("== does not compare the elements of a Value: use x.equals(y)")

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        raise TypeError("a Value has no elements until the graph runs: use op.where or op.known")


@dataclass(eq=False, slots=True)
class Body:
    """An ONNX subgraph. Its operations may read any value of the graphs around it."""

    inputs: list[Value] = field(default_factory=list)
    outputs: list[Value] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Operation:
    number: int  # Rises in the order of emission, which is topological.
    name: str
    origin: Origin
    body: Body | None
    op_type: str
    inputs: list[Value | None]
    attrs: dict[str, Any]
    outputs: list[Value]
    failure: str | None = None  # What it means when this operation fails while running.
