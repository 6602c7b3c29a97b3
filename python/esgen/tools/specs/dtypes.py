"""Data types and formats as users spell them, and the data types that a prototype allows."""

from __future__ import annotations

import re
from functools import lru_cache

from esgen.tools.specs.field import Field, suggest
from gen_esb.diagnostics import nearest_hint
from gen_esb.schema.dtypes import DATA_TYPES, FORMATS, allowed_types, data_type_named
from gen_esb.schema.model import Operator, Port


def dtype_name(dtype: str) -> str:
    """`DT_FLOAT16` as atc and argument dumps write it: `float16`."""
    return "bfloat16" if dtype == "DT_BF16" else dtype[3:].lower()


def format_name(format: str) -> str:
    """`FORMAT_ND` as atc and argument dumps write it: `ND`."""
    return re.sub("^FORMAT_(HASHTABLE_|FRACTAL_(?=DECONV_SP_STRIDE8))?", "", format)


_FORMATS = {format_name(name).upper(): name for name in FORMATS if name != "FORMAT_RESERVED"}
_FORMATS["NZ"] = "FORMAT_FRACTAL_NZ"


def read_dtype(field: Field) -> str:
    dtype = data_type_named(field.text())
    if dtype is None or dtype == "DT_UNDEFINED":
        field.fail(f"unknown data type '{field.text()}'{nearest_hint(field.text(), map(dtype_name, DATA_TYPES))}")
    return dtype


def read_format(field: Field) -> str:
    text = field.text().strip().upper().removeprefix("FORMAT_")
    return _FORMATS.get(text) or field.fail(f"unknown format '{field.text()}'{suggest(text, _FORMATS)}")


def check_allowed(operator: Operator, port: Port, dtype: str, source: Field) -> None:
    allowed = _allowed_types(operator.type_symbols, port)
    if allowed and dtype not in allowed:
        choices = ", ".join(sorted(map(dtype_name, allowed)))
        source.fail(f"'{port.name}' of {operator.name} takes {choices}, not {dtype_name(dtype)}")


@lru_cache(maxsize=1024)  # A sweep asks about the same ports again and again.
def _allowed_types(type_symbols: tuple[tuple[str, str], ...], port: Port) -> frozenset[str] | None:
    return allowed_types(Operator("", type_symbols=type_symbols), port)


def shared_symbol(operator: Operator, port: Port) -> str | None:
    """The DATATYPE symbol, if it stands for one data type that all of its ports share."""
    types = dict(operator.type_symbols).get(port.dtype)
    return port.dtype if types and "ListTensorType" not in types else None
