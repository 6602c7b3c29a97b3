"""Calls the C functions of a generated library with the objects of CANN's `ge.es`.

gen_esb copies this file into each plugin. It runs on whatever Python CANN does, and needs no part of ESGen.
"""

from __future__ import annotations

import ctypes
import functools
import operator
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from ctypes import POINTER, c_bool, c_char_p, c_float, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

from ge._capi.pyes_graph_builder_wrapper import EsCTensorHolderPtr, get_generated_lib
from ge.es.graph_builder import GraphBuilder
from ge.es.tensor_holder import TensorHolder
from ge.es.tensor_like import TensorLike, convert_to_tensor_holder
from ge.graph import DataType, Format, Graph, Tensor

__all__ = ["DataType", "Format", "Graph", "GraphBuilder", "Operator", "Outputs", "Tensor", "TensorHolder", "TensorLike"]


@functools.lru_cache(maxsize=None)  # noqa: UP033
def _library(module: str) -> ctypes.CDLL:
    """The library beside this file, as in a wheel; else the one that CANN's loader finds."""
    name = f"libes_{module}.so"
    bundled = Path(__file__).with_name(name)
    try:
        if bundled.exists():
            library = ctypes.CDLL(str(bundled))
        else:
            try:
                library = get_generated_lib(name)
            except RuntimeError as error:
                try:
                    library = get_generated_lib(f"lib{module}.so")
                except RuntimeError:
                    raise error from None
        library.EsgenLastError.restype = c_char_p
    except (OSError, RuntimeError, AttributeError) as error:
        raise ImportError(f"cannot load the {name} that was generated with this plugin: {error}") from None
    return library


def _wrong_type(expected: str, value: object) -> TypeError:
    actual = type(value)
    name = actual.__name__ if actual.__module__ == "builtins" else f"{actual.__module__}.{actual.__name__}"
    return TypeError(f"must be {expected}, not {name}")


# ctypes wraps an integer that is too large and cuts a string at a NUL, so each value is checked first.
def _int(value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise _wrong_type("an int", value) from None
    if not -(1 << 63) <= number < 1 << 63:
        raise OverflowError("does not fit in 64 bits")
    return number


def _float(value: Any) -> float:
    try:
        struct.pack("<f", value)
    except struct.error:
        raise _wrong_type("a float", value) from None
    except OverflowError:
        raise OverflowError("does not fit in a 32-bit float") from None
    return float(value)


def _bool(value: Any) -> bool:
    if value not in (False, True):
        raise _wrong_type("a bool", value)
    return bool(value)


def _string(value: Any) -> bytes:
    if not isinstance(value, str):
        raise _wrong_type("a str", value)
    if "\0" in value:
        raise ValueError("must not hold a NUL character")
    return value.encode()


def _data_type(value: Any) -> int:
    if not isinstance(value, int):
        raise _wrong_type("a DataType", value)
    if not 0 <= value < 1 << 31:
        raise ValueError(f"holds {value}, which is no data type")
    return value


def _items(value: Any) -> Sequence[Any]:
    if isinstance(value, (list, tuple)):
        return value
    if isinstance(value, (str, bytes, dict, set, frozenset)) or not hasattr(value, "__iter__"):
        raise _wrong_type("a list", value)
    return list(value)


def _scalar(convert: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    return lambda value: (convert(value),)


def _array(convert: Callable[[Any], Any], c_type: Any) -> Callable[[Any], tuple[Any, ...]]:
    def pack(value: Any) -> tuple[Any, int]:
        items = _items(value)
        return (c_type * len(items))(*map(convert, items)), len(items)

    return pack


def _ints(value: Any) -> tuple[bytes, int]:
    items = _items(value)
    try:
        return struct.pack(f"{len(items)}q", *items), len(items)
    except struct.error:
        return _ints([_int(item) for item in items])  # Raises, and says why.


def _rows(value: Any) -> tuple[Any, int, bytes]:
    rows = [_ints(row) for row in _items(value)]
    return (c_char_p * len(rows))(*[row for row, _ in rows]), len(rows), _ints([size for _, size in rows])[0]


def _unowned(value: Any, expected: type) -> Any:
    if not isinstance(value, expected):
        raise _wrong_type(f"a ge.graph.{expected.__name__}", value)
    if value._owner is not None:  # type: ignore[attr-defined]
        raise RuntimeError("already belongs to a graph")
    return value


_LIST = (c_void_p, c_int64)
# For each kind of parameter: its C types, and what makes its C values. Tensors and graphs need the builder for that.
_KINDS: dict[str, tuple[tuple[Any, ...], Callable[[Any], tuple[Any, ...]] | None]] = {
    "Int": ((c_int64,), _scalar(_int)),
    "Float": ((c_float,), _scalar(_float)),
    "Bool": ((c_bool,), _scalar(_bool)),
    "String": ((c_char_p,), _scalar(_string)),
    "Type": ((c_int,), _scalar(_data_type)),
    "ListInt": (_LIST, _ints),
    "ListFloat": (_LIST, _array(_float, c_float)),
    "ListBool": (_LIST, _array(_bool, c_bool)),
    "ListType": (_LIST, _array(_data_type, c_int)),
    "ListString": (_LIST, _array(_string, c_char_p)),
    "ListListInt": ((*_LIST, c_void_p), _rows),
    "Tensor": ((c_void_p,), None),
    "graph": ((c_void_p,), None),
    "graphs": (_LIST, None),
    "builder": ((c_void_p,), None),
    "required": ((c_void_p,), None),
    "optional": ((c_void_p,), None),
    "dynamic": (_LIST, None),
}


class _Call:
    """Checks a call's tensors and graphs before anything is added to the graph or changes hands."""

    __slots__ = ("builder", "owned", "takes_numbers")

    def __init__(self, takes_numbers: bool) -> None:
        self.builder: Any = None
        self.owned: list[Any] = []
        self.takes_numbers = takes_numbers

    def check(self, kind: str, value: Any) -> Any:
        if kind == "required" or (kind == "optional" and value is not None):
            self._check_input(value)
        elif kind == "dynamic":
            value = _items(value)
            for item in value:
                self._check_input(item)
        elif kind == "builder" and value is not None:
            if not isinstance(value, GraphBuilder):
                raise _wrong_type("a ge.es.GraphBuilder", value)
            self._belongs_to(value)
        elif kind == "Tensor" and value is not None:
            self._claim(value, Tensor)
        elif kind == "graph":
            self._claim(value, Graph)
        elif kind == "graphs":
            value = _items(value)
            for item in value:
                self._claim(item, Graph)
        return value

    def handles(self, kind: str, value: Any) -> tuple[Any, ...]:
        if kind in ("dynamic", "graphs"):
            addresses = [ctypes.cast(self._handle(item), c_void_p) for item in value]
            return (c_void_p * len(value))(*addresses), len(value)
        return (None if value is None else self._handle(value),)

    def hand_over(self) -> None:
        for value in self.owned:
            if isinstance(value, Graph):
                value._transfer_ownership_when_pass_as_subgraph(self.builder)
            else:
                value._transfer_ownership_when_pass_as_attr(self.builder)

    def _check_input(self, value: Any) -> None:
        if isinstance(value, TensorHolder):
            self._belongs_to(value._builder)
        elif self.takes_numbers and isinstance(value, (int, float, list)):
            _shape_of_constant(value)
        else:
            raise _wrong_type("a ge.es.TensorHolder" + (" or numbers" if self.takes_numbers else ""), value)

    def _belongs_to(self, builder: Any) -> None:
        if self.builder is None:
            if builder._is_built:
                raise RuntimeError("belongs to a graph that is already built")
            self.builder = builder
        elif builder is not self.builder:
            raise ValueError("belongs to another builder")

    def _claim(self, value: Any, expected: type) -> None:
        if any(value is other for other in self.owned):
            raise ValueError("is passed twice")
        self.owned.append(_unowned(value, expected))

    def _handle(self, value: Any) -> Any:
        is_constant = isinstance(value, (int, float, list))
        return (convert_to_tensor_holder(value, self.builder) if is_constant else value)._handle


def _shape_of_constant(value: Any) -> tuple[int, ...]:
    if not isinstance(value, list):
        _ = _float(value) if isinstance(value, float) else _int(value)
        return ()
    shapes = {_shape_of_constant(item) for item in value}
    if len(shapes) > 1:
        raise ValueError("has rows of different lengths")
    return (len(value), *(shapes.pop() if shapes else ()))


class Outputs:
    """The result of an operator with several outputs: an attribute for each annotated name. It also unpacks."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.__dict__.update(zip(type(self).__annotations__, values))  # noqa: B905

    def __iter__(self) -> Iterator[Any]:
        return iter(self.__dict__.values())


class Operator:
    """One C function. `parameters` is "name:kind ..." in C's order; `outputs` has "1" or "n" for each output."""

    def __init__(self, module: str, name: str, parameters: str, outputs: str, takes_numbers: bool) -> None:
        pairs = [parameter.split(":") for parameter in parameters.split()]
        self._parameters = [(parameter, kind, _KINDS[kind][1]) for parameter, kind in pairs]
        self._name = name
        self._outputs = outputs
        self._takes_numbers = takes_numbers
        self._library = _library(module)
        self._function: Any = None

    def __call__(self, *values: Any) -> Any:
        call = _Call(self._takes_numbers)
        checked = []
        for (name, kind, pack), value in zip(self._parameters, values):  # noqa: B905
            try:
                checked.append(pack(value) if pack else call.check(kind, value))
            except (TypeError, ValueError, OverflowError, RuntimeError) as error:
                category = ValueError if isinstance(error, ValueError) else type(error)
                raise category(f"{self._name}: '{name}' {error}") from None
        if call.builder is None:
            raise ValueError(f"{self._name}: no input is a tensor, and no builder is given")

        arguments: list[Any] = []
        for (_, kind, pack), value in zip(self._parameters, checked):  # noqa: B905
            arguments += value if pack else call.handles(kind, value)
        function = self._function or self._bind()
        call.hand_over()
        return self._wrap(function(*arguments), call.builder)

    def _bind(self) -> Any:
        function = self._library[f"Es{self._name}"]  # Indexing gives a function object that is not shared.
        function.argtypes = [c_type for _, kind, _ in self._parameters for c_type in _KINDS[kind][0]]
        if self._outputs in ("", "1"):
            function.restype = EsCTensorHolderPtr
        else:
            fields: list[tuple[str, Any]] = []
            for index, size in enumerate(self._outputs):
                dynamic = [(f"at{index}", POINTER(EsCTensorHolderPtr)), (f"count{index}", c_int64)]
                fields += dynamic if size == "n" else [(f"at{index}", EsCTensorHolderPtr)]
            function.restype = type("Result", (ctypes.Structure,), {"_fields_": fields})
        self._function = function
        return function

    def _wrap(self, result: Any, builder: Any) -> Any:
        """A tensor, a list for a lone dynamic output, or a list of those for several outputs."""
        if isinstance(result, EsCTensorHolderPtr) and result:
            return builder._apply_scope_infos_to_node(TensorHolder._create_from(result, builder))
        error = self._library.EsgenLastError()
        if error:
            raise ValueError(error.decode(errors="replace"))

        outputs, tensors = [], []
        for index, size in enumerate(self._outputs):
            at = getattr(result, f"at{index}")
            handles = at[: getattr(result, f"count{index}")] if size == "n" else [at]
            port = [TensorHolder._create_from(handle, builder) for handle in handles]
            tensors += port
            outputs.append(port if size == "n" else port[0])
        if tensors:
            builder._apply_scope_infos_to_node(tensors[0])
        return outputs if len(outputs) > 1 else outputs[0]
