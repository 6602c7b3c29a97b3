"""The types and constants that the standard library's and GE's headers would provide."""

from __future__ import annotations

import math
import sys

from gen_esb.readers.cpp.values import (
    BOOL,
    DATA_TYPE,
    DOUBLE,
    FLOAT,
    INT32,
    INT64,
    UINT32,
    UINT64,
    EvaluationError,
    Number,
    NumberType,
    Value,
)
from gen_esb.schema.dtypes import DATA_TYPES, FORMATS

_SIZED_INTEGERS = [
    *(NumberType(f"int{bits}_t", bits) for bits in (8, 16)),
    *(NumberType(f"uint{bits}_t", bits, signed=False) for bits in (8, 16)),
    *(INT32, UINT32, INT64, UINT64),
]

NUMBER_TYPES: dict[str, NumberType] = {
    **{number_type.name: number_type for number_type in (*_SIZED_INTEGERS, BOOL, FLOAT, DOUBLE, DATA_TYPE)},
    **dict.fromkeys(("int", "signed", "signed int", "Format"), INT32),
    **dict.fromkeys(("unsigned", "unsigned int"), UINT32),
    **dict.fromkeys(("long", "long int", "long long", "long long int"), INT64),
    **dict.fromkeys(("unsigned long", "unsigned long long", "size_t"), UINT64),
    **dict(zip(("signed char", "short", "unsigned char", "unsigned short"), _SIZED_INTEGERS, strict=False)),
    "float32_t": FLOAT,
    "float64_t": DOUBLE,
}


def _float_limits(number_type: NumberType, smallest: float, largest: float, epsilon: float) -> dict[str, Number]:
    limits = {"min": smallest, "max": largest, "lowest": -largest, "epsilon": epsilon}
    limits |= {"infinity": math.inf, "quiet_NaN": math.nan}
    return {name: Number(value, number_type) for name, value in limits.items()}


NUMERIC_LIMITS: dict[NumberType, dict[str, Number]] = {
    FLOAT: _float_limits(FLOAT, 2.0**-126, (2 - 2.0**-23) * 2.0**127, 2.0**-23),
    DOUBLE: _float_limits(DOUBLE, sys.float_info.min, sys.float_info.max, sys.float_info.epsilon),
    **{
        integer: {
            "min": Number(integer.lowest, integer),
            "lowest": Number(integer.lowest, integer),
            "max": Number(integer.highest, integer),
        }
        for integer in _SIZED_INTEGERS
    },
}

_LIMIT_PREFIXES = {
    **{integer.name.removesuffix("_t").upper(): integer for integer in _SIZED_INTEGERS},
    "INT": INT32,
    "UINT": UINT32,
    "LONG": INT64,
    "LLONG": INT64,
    "FLT": FLOAT,
    "DBL": DOUBLE,
}

CONSTANTS: dict[str, Value] = {
    "true": Number(1, BOOL),
    "false": Number(0, BOOL),
    **{name: Number(number, DATA_TYPE) for name, number in DATA_TYPES.items()},
    **{name: Number(number, INT32) for name, number in FORMATS.items()},
    "UNKNOWN_DIM": Number(-1, INT64),
    "UNKNOWN_DIM_NUM": Number(-2, INT64),
    "UNKNOWN_SHAPE": (Number(-1, INT64),),
    "UNKNOWN_RANK": (Number(-2, INT64),),
    **{
        f"{prefix}_{limit.upper()}": number
        for prefix, number_type in _LIMIT_PREFIXES.items()
        for limit, number in NUMERIC_LIMITS[number_type].items()
        if limit in ("min", "max", "epsilon")
    },
    "INFINITY": Number(math.inf, FLOAT),
    "HUGE_VALF": Number(math.inf, FLOAT),
    "HUGE_VAL": Number(math.inf, DOUBLE),
    "NAN": Number(math.nan, FLOAT),
    "M_PI": Number(math.pi, DOUBLE),
    "M_E": Number(math.e, DOUBLE),
}

# Those that a condition can test, once a standard header is included.
STANDARD_MACROS = {
    name: 1 if value.type.floating else int(value.value)
    for name, value in CONSTANTS.items()
    if isinstance(value, Number) and not name.startswith(("DT_", "FORMAT_", "UNKNOWN_", "true", "false"))
}

_BUILT_IN_SCOPES = frozenset(["", "ge", "std", "op", "ops", "DataType", "Format"])


def built_in_name(name: str) -> str:
    """The name without its scope, if that is GE's or the standard library's."""
    *scopes, bare = name.split("::")
    return bare if _BUILT_IN_SCOPES.issuperset(scopes) else name


class BuiltInNames:
    """The names of an expression that stands in no program."""

    def value(self, name: str, depth: int) -> Value:
        if built_in_name(name) not in CONSTANTS:
            raise EvaluationError(f"{name[:80]} is not a constant")
        return CONSTANTS[built_in_name(name)]

    def type(self, name: str, depth: int) -> None:
        return None
