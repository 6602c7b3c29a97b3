"""A graph's names, attributes, tensors and descriptors as the values of a program."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Iterable
from typing import Any

from esgen._core import byte_size
from esgen.convert.source.constant_files import ConstantFiles
from esgen.convert.source.steps import Descriptor, TensorValue, Value
from esgen.graph.enums import AttrValueType, DataType, Format, Placement
from esgen.graph.literals import CODES
from esgen.graph.tensor import Tensor
from esgen.graph.tensor_desc import TensorDesc
from gen_esb.schema.enums import VALUE_TYPES
from gen_esb.schema.model import AttrType
from gen_esb.signatures.names import C_RESERVED, PYTHON_RESERVED

MAX_INLINE_ELEMENTS = 16
EMPTY_TENSOR = Value(AttrType.TENSOR, TensorValue(DataType.DT_FLOAT, Format.FORMAT_ND, (), None))

ATTR_TYPES = {AttrValueType(value_type.number): attr_type for attr_type, value_type in VALUE_TYPES.items()}

_USED_BY_PROGRAMS = """
    build builder constants desc es ge graph linux main std sys unix
    int8_t int16_t int32_t uint16_t uint32_t uint64_t
"""
_RESERVED = C_RESERVED | PYTHON_RESERVED | set(_USED_BY_PROGRAMS.split())
_MAX_IDENTIFIER = 32
_WORD = re.compile(r"(?:[A-Z0-9]|[a-z](?![A-Z]))*[a-z](?=[A-Z])|[A-Za-z0-9]+")  # It ends before the B of aB.
# What GE's parser adds to a name, and a module that PyTorch names again in its child, as in /layers/layers.0/Add.
_NOISE = re.compile(r"^PartitionedCall_|_Initializer_\d+$|(?<=/)([^/]+)/(?=\1\.)")


class InexpressibleError(Exception):
    """No call of the public API gives this value."""


class Identifiers:
    """Makes identifiers that are valid in both languages out of any text."""

    def __init__(self, taken: Iterable[str], reserved_prefixes: tuple[str, ...] = ()) -> None:
        self._counts = dict.fromkeys(taken, 1)
        self._reserved_prefixes = reserved_prefixes

    def new(self, wish: str, fallback: str = "", *, prefix: str = "") -> str:
        """From `fallback` if `wish` has no letter."""
        stem = _snake_case(_NOISE.sub("", wish))
        if not stem.islower():
            stem = _snake_case(fallback) if _snake_case(fallback).islower() else "value"
        if len(stem) > _MAX_IDENTIFIER:  # The end of a long name says most. Keep whole words of it.
            stem = re.sub(r"^[a-z0-9]*_[0-9_]*(?=[a-z])", "", stem[-_MAX_IDENTIFIER:]).lstrip("_")
        name = stem = prefix + stem
        if stem[0].isdigit() or f"{stem}_".startswith(self._reserved_prefixes):
            name = stem = f"n_{stem}"
        while name in self._counts or name in _RESERVED:
            self._counts[stem] = self._counts.get(stem, 1) + 1
            name = f"{stem}_{self._counts[stem]}"
        self._counts[name] = 1
        return name


def _snake_case(text: str) -> str:
    return "_".join(_WORD.findall(text)).lower()


def _tensor_value(tensor: Tensor, files: ConstantFiles, stem: str) -> TensorValue:
    """The elements go to a file unless they are few, and literals give back every bit."""
    raw = tensor.raw
    described = data_type, _, shape = _known(tensor.data_type), tensor.format, tuple(tensor.shape)
    if not raw and not shape:
        if described != (DataType.DT_FLOAT, Format.FORMAT_ND, ()):
            raise InexpressibleError("is an empty tensor that has a type or a format")
        return TensorValue(*described, None)
    try:
        needed = byte_size(data_type, shape)
    except ValueError as error:
        raise InexpressibleError(f"is no plain tensor: {error}") from None
    if needed != raw.nbytes:
        raise InexpressibleError(f"has {raw.nbytes} bytes, where its type and shape call for {needed}")
    if data_type in CODES and math.prod(shape) <= MAX_INLINE_ELEMENTS:
        layout = f"={math.prod(shape)}{CODES[data_type]}"
        elements = struct.unpack(layout, raw)
        if not any(map(math.isnan, elements)) and struct.pack(layout, *elements) == raw:
            return TensorValue(*described, elements)
    return TensorValue(*described, files.add(stem, raw))


def attr_value(value: Any, value_type: AttrValueType, files: ConstantFiles, stem: str) -> Value:
    if value_type not in ATTR_TYPES:
        raise InexpressibleError("is of a kind that only GE can make")
    attr_type = ATTR_TYPES[value_type]
    if attr_type is AttrType.TENSOR:
        return Value(attr_type, _tensor_value(value, files, stem))
    if attr_type is AttrType.TYPE:
        return Value(attr_type, _known(value).name)
    if attr_type is AttrType.LIST_TYPE:
        return Value(attr_type, tuple(_known(item).name for item in value))
    return Value(attr_type, _frozen(value))


def describes_more(tensor: Tensor) -> bool:
    """Whether the tensor's own descriptor says more than a type, a format and a shape."""
    desc = tensor.get_tensor_desc()
    other_origin = desc.has_origin_shape and desc.origin_shape != desc.shape
    return bool(other_origin or desc.origin_format not in (desc.format, Format.FORMAT_ND) or desc.attr_types)


def descriptor(desc: TensorDesc) -> Descriptor:
    has_origin_format = desc.has_origin_format or desc.origin_format != Format.FORMAT_ND
    return Descriptor(
        desc.data_type,
        desc.format,
        tuple(desc.shape),
        desc.origin_format if has_origin_format else None,
        tuple(desc.origin_shape) if desc.has_origin_shape else None,
        tuple(desc.shape_range),
        name(desc.name),
        desc.placement != Placement.PLACEMENT_HOST,
    )


def name(text: str) -> str:
    if "\0" in text:
        raise InexpressibleError(f"the name {text!r}, which holds a null character")
    return text


def _known(data_type: DataType) -> DataType:
    if not isinstance(data_type, DataType):
        raise InexpressibleError(f"has the unknown data type {data_type}")
    return data_type


def _frozen(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    if isinstance(value, str) and "\0" in value:
        raise InexpressibleError("holds a null character")
    return value
