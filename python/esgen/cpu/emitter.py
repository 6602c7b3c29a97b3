"""Emits ONNX operations one by one, inferring their types and folding constants where a lowering needs them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from onnx import helper

from esgen.cpu.inference import infer
from esgen.cpu.model import needed_by
from esgen.cpu.runtime import Executable
from esgen.cpu.values import (
    BFLOAT16,
    FLOATS,
    HALVES,
    INT4,
    WITH_BODIES,
    Body,
    Dims,
    Operation,
    Origin,
    TensorType,
    Value,
)

Operand = Value | float | Sequence[int] | None

# In ONNX Runtime 1.23, each level doubles the time to load a model. A session runs the outer levels itself.
_EXPORTED_NESTING = 12
_STAGED_NESTING = 3
SMALL = 1024
_LONG_INTEGERS = frozenset(map(np.dtype, ("i4", "i8", "u4", "u8")))

# Checks on constant indices and sizes are settled at once, without starting ONNX Runtime.
_INTEGER_FOLDS: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Less": np.less,
    "Greater": np.greater,
    "Equal": np.equal,
    "And": np.logical_and,
    "Or": np.logical_or,
    "Not": np.logical_not,
    "Where": np.where,
}


class NeedsData(ValueError):
    """Lowering cannot go on without running the graph. `value` is what it would have to know, if that is all."""

    def __init__(self, reason: str, value: Value | None = None) -> None:
        super().__init__(reason)
        self.value = value


class Emitter:
    def __init__(self, *, staged: bool = False) -> None:
        self.staged = staged
        self.origin = Origin("", "", "")
        self._numbers = count()
        self._bodies: list[Body] = []
        self._literals: dict[tuple[np.dtype[Any], str], Value] = {}

    def emit(self, op_type: str, *inputs: Operand, shape: Dims | None = None, **attrs: Any) -> Value:
        """Adds an ONNX operator with one result.

        A number takes the type of the last Value among the inputs, a list becomes an int64 vector, and None
        leaves an optional input out. `shape` states the result's shape where ONNX cannot infer it.
        """
        values = self._operands(inputs)
        [(dtype, inferred)] = infer(op_type, values, attrs, 1)
        result = TensorType(_kept(dtype, op_type, values), _ranked(op_type, inferred if shape is None else shape))
        if op_type in _INTEGER_FOLDS and (arrays := _small_integer_arrays(values)):
            return self.constant(_INTEGER_FOLDS[op_type](*arrays), dtype)
        return self.emit_typed(op_type, values, attrs, [result])[0]

    def emit_many(self, op_type: str, *inputs: Operand, results: int, **attrs: Any) -> list[Value]:
        """Adds an ONNX operator with several results."""
        values = self._operands(inputs)
        types = [
            TensorType(_kept(dtype, op_type, values), _ranked(op_type, dims))
            for dtype, dims in infer(op_type, values, attrs, results)
        ]
        return self.emit_typed(op_type, values, attrs, types)

    def emit_typed(
        self, op_type: str, inputs: Sequence[Value | None], attrs: dict[str, Any], types: Sequence[TensorType]
    ) -> list[Value]:
        """Adds an ONNX operator whose results have these types."""
        if op_type == "TopK" and inputs[0] is not None and (axes := _batch_axes_that_may_be_empty(inputs[0], attrs)):
            return self._top_k_of_padded_batch(inputs[0], inputs[1], axes, attrs, types)
        return self._add(op_type, inputs, attrs, types)

    def _top_k_of_padded_batch(
        self, x: Value, k: Value | None, axes: list[int], attrs: dict[str, Any], types: Sequence[TensorType]
    ) -> list[Value]:
        """ONNX Runtime up to 1.30 crashes on an empty batch. So an empty axis gets one row, which is cut off again."""

        def padded(shape: Dims) -> Dims:
            return tuple(None if axis in axes else size for axis, size in enumerate(shape))

        zeros, sizes = [0] * len(axes), self.emit("Gather", self.emit("Shape", x), axes)
        pads = self.emit("Concat", zeros, self.emit("Equal", sizes, 0).cast(np.int64), axis=0)
        batch = self.emit("Pad", x, pads, None, axes, shape=padded(x.shape))
        results = self._add("TopK", [batch, k], attrs, [TensorType(dtype, padded(shape)) for dtype, shape in types])
        return [
            self.emit("Slice", y, zeros, sizes, axes, shape=each.shape) for y, each in zip(results, types, strict=True)
        ]

    def _add(
        self, op_type: str, inputs: Sequence[Value | None], attrs: dict[str, Any], types: Sequence[TensorType]
    ) -> list[Value]:
        static = all(value is None or value.static for value in inputs) and op_type not in WITH_BODIES
        number, body = next(self._numbers), self._bodies[-1] if self._bodies else None
        name = f"{self.origin[0]}#{number}"
        outputs: list[Value] = []
        operation = Operation(number, name, self.origin, body, op_type, list(inputs), attrs, outputs)
        for dtype, shape in types:
            outputs.append(Value(self, f"{name}:{len(outputs)}", dtype, shape, operation, None, static))
        return outputs

    def placeholder(self, type: TensorType) -> Value:
        """An input of the model or of a subgraph."""
        return Value(self, f"{self.origin.name}#{next(self._numbers)}", *type)

    def constant(self, data: ArrayLike, dtype: DTypeLike | None = None) -> Value:
        array = np.asarray(data, dtype)
        value = self.placeholder(TensorType.of(array))
        value.array, value.static = array, True
        return value

    def cast(self, x: Value, dtype: np.dtype[Any]) -> Value:
        if x.dtype == dtype:
            return x
        if arrays := _small_integer_arrays([x]):
            with np.errstate(over="ignore"):
                return self.constant(arrays[0].astype(dtype))
        if dtype in HALVES and (x.dtype == np.float64 or (dtype == BFLOAT16 and x.dtype in _LONG_INTEGERS)):
            x = self._rounded(x.cast(np.float64), dtype)
        if dtype == INT4:
            wrapped = self.emit("Mod", x.cast(np.int32) + 8, 16) - 8
            return self.emit_typed("Identity", [wrapped.cast(np.int8)], {}, [TensorType(INT4, x.shape)])[0]
        return self.emit("Cast", x, to=helper.np_dtype_to_tensor_dtype(dtype))

    def _rounded(self, x: Value, dtype: np.dtype[Any]) -> Value:
        """A float64 with the digits of `dtype`. ONNX Runtime's Cast goes through float32, and so rounds twice."""
        info = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
        spread = self.emit("Clip", self.emit("Abs", x), float(info.tiny), float(info.max)) * (2.0**52 + 1)
        leading_bit = spread - (spread - spread * 2.0**-53)  # Rump's unit in the first place.
        last_bit = leading_bit * float(info.eps)
        return self.emit("Round", x / last_bit) * last_bit

    def where(self, condition: Value, then: Value | float, otherwise: Value | float) -> Value:
        """ONNX's Where, for every data type."""
        dtypes = {choice.dtype for choice in (then, otherwise) if isinstance(choice, Value)}
        if len(dtypes) != 1:
            raise ValueError("the choices of op.where must be Values of one data type, or a Value and a number")
        [dtype] = dtypes
        first, second = (
            each if not isinstance(each, Value) else each.cast(np.int64) if dtype == np.uint64 else each.widened()
            for each in (then, otherwise)
        )
        if dtype in FLOATS and isinstance(first, Value):
            # ONNX Runtime turns -0.0 into 0.0 in its first choice, but not in its second.
            other = second if isinstance(second, Value) else self._literal(second, first.dtype)
            return (self.emit("Where", ~condition, 1, first) * self.emit("Where", condition, 1, other)).cast(dtype)
        return self.emit("Where", condition, first, second).cast(dtype)

    def shape_of(self, x: Value) -> Value:
        return self.emit("Shape", x) if None in x.shape else self.constant(np.array(x.shape, np.int64))

    def known(self, value: Value, what: str) -> NDArray[Any]:
        """The elements of a value that follows from constants and known shapes. `what` names it in the refusal."""
        if not value.static:
            raise NeedsData(f"{what} must be constant, or follow from constants and known sizes", value)
        if value.array is None:
            # Small results on the way are kept too, so that no chain of shape arithmetic is computed twice.
            operations = [
                operation
                for operation in needed_by([value])[0]
                if operation is value.producer or all(_is_small(output.shape) for output in operation.outputs)
            ]
            results = [output for operation in operations for output in operation.outputs]
            for result, array in zip(results, Executable([], results).run([]), strict=True):
                result.array, result.shape = array, array.shape
        assert value.array is not None
        return value.array

    def checked(self, integers: Value, wrong: Value, failure: str) -> Value:
        """`integers`, unless any element of `wrong` is true: then the node fails, before running if that is known."""
        if wrong.static:
            if self.known(wrong, failure).any():
                raise ValueError(failure)
            return integers
        # ONNX has no assertion, but Gather checks its index.
        zero = self.emit("Gather", [0], self.emit("ReduceSum", wrong.cast(np.int64), keepdims=0))
        assert zero.producer
        zero.producer.failure = failure
        return integers + zero.cast(integers.dtype)

    @contextmanager
    def inside(self, body: Body) -> Iterator[None]:
        if len(self._bodies) == (_STAGED_NESTING if self.staged else _EXPORTED_NESTING):
            raise NeedsData(f"branches and loops nest deeper than the limit of {_EXPORTED_NESTING}")
        self._bodies.append(body)
        try:
            yield
        finally:
            self._bodies.pop()

    def _operands(self, inputs: Sequence[Operand]) -> list[Value | None]:
        values: list[Value | None] = []
        for operand in inputs:
            if operand is None or isinstance(operand, Value):
                values.append(operand)
            elif isinstance(operand, Sequence):
                values.append(self._literal(list(map(operator.index, operand)), np.dtype(np.int64)))
            else:
                dtypes = [value.dtype for value in inputs if isinstance(value, Value)]
                if not dtypes or np.ndim(operand):
                    raise TypeError("an array, or a number with no Value beside it, needs op.constant")
                values.append(self._literal(np.asarray(operand).item(), dtypes[-1]))
        return values

    def _literal(self, data: float | list[int], dtype: np.dtype[Any]) -> Value:
        if isinstance(data, float) and dtype not in FLOATS and not data.is_integer():
            raise ValueError(f"the fraction {data} with {dtype.name} data is not covered")
        key = (dtype, repr(data))
        if key not in self._literals:
            self._literals[key] = self.constant(data, dtype)
        return self._literals[key]


def _kept(dtype: np.dtype[Any], op_type: str, inputs: Sequence[Value | None]) -> np.dtype[Any]:
    """ONNX sees int4 as int8, but moving its elements does not change their type."""
    moves_int4 = dtype == np.int8 and op_type != "Cast" and any(x is not None and x.dtype == INT4 for x in inputs)
    return INT4 if moves_int4 else dtype


def _ranked(op_type: str, shape: Dims | None) -> Dims:
    if shape is None:
        raise ValueError(f"ONNX cannot infer the rank of the result of {op_type}")
    if any(size is not None and size < 0 for size in shape):
        raise ValueError(f"the result would have the shape {list(shape)}")
    return shape


def _is_small(shape: Dims) -> bool:
    return None not in shape and np.prod(np.array(shape, float)) <= SMALL


def _batch_axes_that_may_be_empty(x: Value, attrs: dict[str, Any]) -> list[int]:
    return [axis for axis, size in enumerate(x.shape) if not size and axis != attrs.get("axis", -1) % x.rank]


def _small_integer_arrays(values: Sequence[Value | None]) -> list[NDArray[Any]]:
    """The elements of all the values, or nothing."""
    arrays = []
    for value in values:
        if value is None or value.array is None or value.dtype in FLOATS or value.array.size > SMALL:
            return []
        arrays.append(value.array)
    return arrays
