"""Data types and formats as users spell them, and the data types that a prototype allows."""

from __future__ import annotations

import re

from esgen.optools.specs.field import Field, suggest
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
    allowed = allowed_types(operator, port)
    if allowed and dtype not in allowed:
        choices = ", ".join(sorted(map(dtype_name, allowed)))
        source.fail(f"'{port.name}' of {operator.name} takes {choices}, not {dtype_name(dtype)}")
