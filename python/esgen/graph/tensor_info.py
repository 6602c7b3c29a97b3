"""What is known of a tensor without running its graph."""

from __future__ import annotations

from typing import NamedTuple

from esgen import _core
from esgen.graph.enums import DataType, Format, decode_data_type, decode_format


class TensorInfo(NamedTuple):
    """None stands for what is unknown, and -1 for an open size."""

    data_type: DataType | None = None
    shape: tuple[int, ...] | None = None
    format: Format | None = None

    @classmethod
    def _decode(cls, data_type: int | None, shape: tuple[int, ...] | None, format: int | None) -> TensorInfo:
        return cls(
            None if data_type is None else decode_data_type(data_type),
            shape,
            None if format is None else decode_format(format),
        )


class Inferred:
    """An output of a node. The answers follow every later change to the graph."""

    __slots__ = ()

    def _place(self) -> tuple[_core.Node, int]:
        raise NotImplementedError

    @property
    def facts(self) -> TensorInfo:
        """`data_type`, `shape` and `format` at once."""
        return TensorInfo._decode(*_core.facts(*self._place()))

    @property
    def data_type(self) -> DataType | None:
        """None if it is unknown."""
        return self.facts.data_type

    @property
    def shape(self) -> tuple[int, ...] | None:
        """With -1 for an open size; None if even the rank is unknown."""
        return _core.facts(*self._place())[1]

    @property
    def format(self) -> Format | None:
        """None if it is unknown."""
        return self.facts.format

    @property
    def type_text(self) -> str:
        """As in "float16[-1, 8]", "float32[1, 3, 8, 8] NCHW", "int32[...]" and "unknown"."""
        return _core.facts_text(*self._place())
