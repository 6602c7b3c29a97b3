"""Calls the C functions of a generated library with the objects of CANN's `ge.es`.

gen_esb copies this file into each plugin. It runs on whatever Python CANN does, and needs no part of ESGen.
It only turns values into C's: the library checks the call.
"""

from __future__ import annotations

import ctypes
import functools
import operator
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from ctypes import POINTER, c_bool, c_char_p, c_float, c_int, c_int64, c_void_p
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ge._capi.pyes_graph_builder_wrapper import EsCTensorHolderPtr, get_generated_lib
from ge.es.graph_builder import GraphBuilder
from ge.es.tensor_holder import TensorHolder
from ge.es.tensor_like import TensorLike, convert_to_tensor_holder
from ge.graph import DataType, Format, Graph, Tensor

__all__ = ["DataType", "Format", "Graph", "GraphBuilder", "Operator", "Outputs", "Tensor", "TensorHolder", "TensorLike"]

if TYPE_CHECKING:
    _Convert = Callable[[Any], Any]


class GraphError(ValueError, RuntimeError):
    """A call that the graph refuses. As with `esgen`'s, a handler for either base class works."""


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


# ctypes would wrap an integer that is too large, and cut a string at a NUL.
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
    if c_int(value).value != value:
        raise OverflowError("does not fit in 32 bits")
    return value


def _items(value: Any) -> Sequence[Any]:
    if isinstance(value, (str, bytes, dict, set, frozenset)) or not hasattr(value, "__iter__"):
        raise _wrong_type("a list", value)
    return list(value)


def _array(convert: _Convert, c_type: Any) -> _Convert:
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


def _instance(expected: type, name: str) -> _Convert:
    def convert(value: Any) -> Any:
        if not isinstance(value, expected):
            raise _wrong_type(name, value)
        if getattr(value, "_owner", None) is not None:
            raise GraphError("already belongs to a graph")
        return value

    return convert


def _numbers(value: Any) -> Any:
    if isinstance(value, list):
        return [_numbers(item) for item in value]
    return _float(value) if isinstance(value, float) else _int(value)


def _tensor_like(value: Any) -> Any:
    if isinstance(value, TensorHolder):
        return value
    if isinstance(value, (int, float, list)):
        return _numbers(value)
    raise _wrong_type("a ge.es.TensorHolder or numbers", value)


def _optional(convert: _Convert) -> _Convert:
    return lambda value: None if value is None else convert(value)


def _each(convert: _Convert) -> _Convert:
    return lambda value: tuple(map(convert, _items(value)))


_LIST = (c_void_p, c_int64)
# For each type of attribute: its C types, and what makes its C values.
_VALUES: dict[str, tuple[tuple[Any, ...], _Convert]] = {
    "Int": ((c_int64,), _int),
    "Float": ((c_float,), _float),
    "Bool": ((c_bool,), _bool),
    "String": ((c_char_p,), _string),
    "Type": ((c_int,), _data_type),
    "ListInt": (_LIST, _ints),
    "ListFloat": (_LIST, _array(_float, c_float)),
    "ListBool": (_LIST, _array(_bool, c_bool)),
    "ListType": (_LIST, _array(_data_type, c_int)),
    "ListString": (_LIST, _array(_string, c_char_p)),
    "ListListInt": ((*_LIST, c_void_p), _rows),
}
_tensor, _graph = _instance(TensorHolder, "a ge.es.TensorHolder"), _instance(Graph, "a ge.graph.Graph")
# The same for GE's objects, which become handles only once every argument is known to convert.
_OBJECTS: dict[str, tuple[tuple[Any, ...], _Convert]] = {
    "Tensor": ((c_void_p,), _optional(_instance(Tensor, "a ge.graph.Tensor"))),
    "graph": ((c_void_p,), _graph),
    "graphs": (_LIST, _each(_graph)),
    "builder": ((c_void_p,), _optional(_instance(GraphBuilder, "a ge.es.GraphBuilder"))),
    "required": ((c_void_p,), _tensor),
    "optional": ((c_void_p,), _optional(_tensor)),
    "dynamic": (_LIST, _each(_tensor)),
    "required_like": ((c_void_p,), _tensor_like),
    "optional_like": ((c_void_p,), _optional(_tensor_like)),
    "dynamic_like": (_LIST, _each(_tensor_like)),
}
_KINDS = {**_VALUES, **_OBJECTS}


def _builder_of(objects: Iterable[Any]) -> Any:
    """The one that is given, else that of the first tensor, as in the library."""
    builder = None
    for value in objects:
        if isinstance(value, GraphBuilder):
            return value
        if builder is None and isinstance(value, TensorHolder):
            builder = value._builder
    return builder


def _handle(value: Any, builder: Any) -> Any:
    if isinstance(value, (int, float, list)):
        value = convert_to_tensor_holder(value, builder)
    return None if value is None else value._handle


def _hand_over(objects: Iterable[Any], builder: Any) -> None:
    """The library gives graphs and Tensor attributes to the builder, whether or not it accepts the call."""
    for value in objects:
        if isinstance(value, Graph) and value._owner is None:
            value._transfer_ownership_when_pass_as_subgraph(builder)
        elif isinstance(value, Tensor) and value._owner is None:
            value._transfer_ownership_when_pass_as_attr(builder)


class Outputs:
    """The result of an operator with several outputs: an attribute for each annotated name. It also unpacks."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.__dict__.update(zip(type(self).__annotations__, values))  # noqa: B905

    def __iter__(self) -> Iterator[Any]:
        return iter(self.__dict__.values())


class Operator:
    """One C function. `parameters` is "name:kind ..." in C's order; `outputs` has "1" or "n" for each output."""

    def __init__(self, module: str, name: str, parameters: str, outputs: str) -> None:
        pairs = [parameter.split(":") for parameter in parameters.split()]
        self._parameters = [(parameter, kind in _VALUES, *_KINDS[kind]) for parameter, kind in pairs]
        self._takes_ownership = any(kind in ("Tensor", "graph", "graphs") for _, kind in pairs)
        self._name = name
        self._outputs = outputs
        self._library = _library(module)
        self._function: Any = None

    def __call__(self, *values: Any) -> Any:
        converted = []
        objects: list[Any] = []
        for (name, is_value, c_types, convert), given in zip(self._parameters, values):  # noqa: B905
            try:
                value = convert(given)
            except (TypeError, ValueError, OverflowError) as error:
                category = ValueError if isinstance(error, UnicodeError) else type(error)
                raise category(f"{self._name}: '{name}' {error}") from None
            converted.append(value)
            if not is_value:
                objects += value if c_types is _LIST else (value,)
        builder = _builder_of(objects)
        if builder is None:
            raise GraphError(f"{self._name}: no input is a tensor, and no builder is given")

        arguments: list[Any] = []
        for (_, is_value, c_types, _), value in zip(self._parameters, converted):  # noqa: B905
            if is_value:
                arguments += value if len(c_types) > 1 else (value,)
            elif c_types is _LIST:
                addresses = [ctypes.cast(_handle(item, builder), c_void_p) for item in value]
                arguments += (c_void_p * len(value))(*addresses), len(value)
            else:
                arguments.append(_handle(value, builder))
        function = self._function or self._bind()
        if self._takes_ownership:
            _hand_over(objects, builder)
        return self._wrap(function(*arguments), builder)

    def _bind(self) -> Any:
        function = self._library[f"Es{self._name}"]  # Indexing gives a function object that is not shared.
        function.argtypes = [c_type for _, _, c_types, _ in self._parameters for c_type in c_types]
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
            raise GraphError(error.decode(errors="replace"))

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
