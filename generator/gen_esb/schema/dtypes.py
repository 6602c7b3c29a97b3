"""GE's data types and formats, by the names and numbers of its enums."""

from __future__ import annotations

import re
from functools import cache

from gen_esb.schema.model import Operator, Port

# The number of each, and the bits of an element or 0 where that varies.
_DATA_TYPES = {
    "DT_FLOAT": (0, 32),
    "DT_FLOAT16": (1, 16),
    "DT_INT8": (2, 8),
    "DT_INT32": (3, 32),
    "DT_UINT8": (4, 8),
    "DT_INT16": (6, 16),
    "DT_UINT16": (7, 16),
    "DT_UINT32": (8, 32),
    "DT_INT64": (9, 64),
    "DT_UINT64": (10, 64),
    "DT_DOUBLE": (11, 64),
    "DT_BOOL": (12, 8),
    "DT_STRING": (13, 0),
    "DT_DUAL_SUB_INT8": (14, 8),
    "DT_DUAL_SUB_UINT8": (15, 8),
    "DT_COMPLEX64": (16, 64),
    "DT_COMPLEX128": (17, 128),
    "DT_QINT8": (18, 8),
    "DT_QINT16": (19, 16),
    "DT_QINT32": (20, 32),
    "DT_QUINT8": (21, 8),
    "DT_QUINT16": (22, 16),
    "DT_RESOURCE": (23, 64),
    "DT_STRING_REF": (24, 0),
    "DT_DUAL": (25, 40),
    "DT_VARIANT": (26, 64),
    "DT_BF16": (27, 16),
    "DT_UNDEFINED": (28, 0),
    "DT_INT4": (29, 4),
    "DT_UINT1": (30, 1),
    "DT_INT2": (31, 2),
    "DT_UINT2": (32, 2),
    "DT_COMPLEX32": (33, 32),
    "DT_HIFLOAT8": (34, 8),
    "DT_FLOAT8_E5M2": (35, 8),
    "DT_FLOAT8_E4M3FN": (36, 8),
    "DT_FLOAT8_E8M0": (37, 8),
    "DT_FLOAT6_E3M2": (38, 6),
    "DT_FLOAT6_E2M3": (39, 6),
    "DT_FLOAT4_E2M1": (40, 4),
    "DT_FLOAT4_E1M2": (41, 4),
    "DT_HIFLOAT4": (42, 4),
}
DATA_TYPES = {name: number for name, (number, _) in _DATA_TYPES.items()}
BITS = {name: bits for name, (_, bits) in _DATA_TYPES.items()}

FORMATS: dict[str, int] = {
    "FORMAT_NCHW": 0,
    "FORMAT_NHWC": 1,
    "FORMAT_ND": 2,
    "FORMAT_NC1HWC0": 3,
    "FORMAT_FRACTAL_Z": 4,
    "FORMAT_NC1C0HWPAD": 5,
    "FORMAT_NHWC1C0": 6,
    "FORMAT_FSR_NCHW": 7,
    "FORMAT_FRACTAL_DECONV": 8,
    "FORMAT_C1HWNC0": 9,
    "FORMAT_FRACTAL_DECONV_TRANSPOSE": 10,
    "FORMAT_FRACTAL_DECONV_SP_STRIDE_TRANS": 11,
    "FORMAT_NC1HWC0_C04": 12,
    "FORMAT_FRACTAL_Z_C04": 13,
    "FORMAT_CHWN": 14,
    "FORMAT_FRACTAL_DECONV_SP_STRIDE8_TRANS": 15,
    "FORMAT_HWCN": 16,
    "FORMAT_NC1KHKWHWC0": 17,
    "FORMAT_BN_WEIGHT": 18,
    "FORMAT_FILTER_HWCK": 19,
    "FORMAT_HASHTABLE_LOOKUP_LOOKUPS": 20,
    "FORMAT_HASHTABLE_LOOKUP_KEYS": 21,
    "FORMAT_HASHTABLE_LOOKUP_VALUE": 22,
    "FORMAT_HASHTABLE_LOOKUP_OUTPUT": 23,
    "FORMAT_HASHTABLE_LOOKUP_HITS": 24,
    "FORMAT_C1HWNCoC0": 25,
    "FORMAT_MD": 26,
    "FORMAT_NDHWC": 27,
    "FORMAT_FRACTAL_ZZ": 28,
    "FORMAT_FRACTAL_NZ": 29,
    "FORMAT_NCDHW": 30,
    "FORMAT_DHWCN": 31,
    "FORMAT_NDC1HWC0": 32,
    "FORMAT_FRACTAL_Z_3D": 33,
    "FORMAT_CN": 34,
    "FORMAT_NC": 35,
    "FORMAT_DHWNC": 36,
    "FORMAT_FRACTAL_Z_3D_TRANSPOSE": 37,
    "FORMAT_FRACTAL_ZN_LSTM": 38,
    "FORMAT_FRACTAL_Z_G": 39,
    "FORMAT_RESERVED": 40,
    "FORMAT_ALL": 41,
    "FORMAT_NULL": 42,
    "FORMAT_ND_RNN_BIAS": 43,
    "FORMAT_FRACTAL_ZN_RNN": 44,
    "FORMAT_NYUV": 45,
    "FORMAT_NYUV_A": 46,
    "FORMAT_NCL": 47,
    "FORMAT_FRACTAL_Z_WINO": 48,
    "FORMAT_C1HWC0": 49,
    "FORMAT_FRACTAL_NZ_C0_16": 50,
    "FORMAT_FRACTAL_NZ_C0_32": 51,
    "FORMAT_FRACTAL_NZ_C0_2": 52,
    "FORMAT_FRACTAL_NZ_C0_4": 53,
    "FORMAT_FRACTAL_NZ_C0_8": 54,
}

_SIGNED = frozenset({"DT_INT8", "DT_INT16", "DT_INT32", "DT_INT64"})
_UNSIGNED = frozenset({"DT_UINT8", "DT_UINT16", "DT_UINT32", "DT_UINT64"})
_IEEE = frozenset({"DT_FLOAT16", "DT_FLOAT", "DT_DOUBLE"})
_COMPLEX = frozenset({"DT_COMPLEX32", "DT_COMPLEX64", "DT_COMPLEX128"})
_QUANTIZED = frozenset({"DT_QINT8", "DT_QINT16", "DT_QINT32", "DT_QUINT8", "DT_QUINT16"})
_REAL = _SIGNED | _UNSIGNED | _IEEE | {"DT_BF16"}

# What `TensorType::<name>()` stands for.
TYPE_FAMILIES: dict[str, frozenset[str]] = {
    "ALL": _REAL | _COMPLEX | _QUANTIZED | {"DT_BOOL", "DT_RESOURCE", "DT_STRING"},
    "BasicType": _REAL | _COMPLEX | _QUANTIZED,
    "ComplexDataType": _COMPLEX,
    "FLOAT": frozenset({"DT_FLOAT16", "DT_FLOAT", "DT_BF16"}),
    "FloatingDataType": _IEEE,
    "IndexNumberType": frozenset({"DT_INT32", "DT_INT64"}),
    "IntegerDataType": _SIGNED | _UNSIGNED,
    "NumberType": _REAL | _COMPLEX | {"DT_QINT8", "DT_QINT32", "DT_QUINT8"},
    "OrdinaryType": _REAL | _COMPLEX | {"DT_BOOL"},
    "QuantifiedType": _QUANTIZED,
    "RealNumberType": _REAL,
    "SignedDataType": _SIGNED,
    "UnaryDataType": _IEEE | _COMPLEX | {"DT_BF16"},
    "UnsignedDataType": _UNSIGNED,
}

_ALIASES = {
    "FP16": "FLOAT16",
    "HALF": "FLOAT16",
    "FP32": "FLOAT",
    "FLOAT32": "FLOAT",
    "FP64": "DOUBLE",
    "FLOAT64": "DOUBLE",
    "BFLOAT16": "BF16",
}
_TYPE_SYNTAX = ("ge", "tensortype", "listtensortype")


def data_type_named(spelling: str) -> str | None:
    """The DT_ name for what people write: "DT_FLOAT", "float32", "FP16", "half", "bfloat16"."""
    bare = spelling.strip().upper().removeprefix("DT_")
    name = "DT_" + _ALIASES.get(bare, bare)
    return name if name in DATA_TYPES else None


def allowed_types(operator: Operator, port: Port) -> frozenset[str] | None:
    """The data types that a port declares, or None when any part of its text is not understood."""
    return _parse_types(dict(operator.type_symbols).get(port.dtype, port.dtype))


def type_mask(operator: Operator, port: Port) -> int:
    """`allowed_types` with a bit for each data type's number, or 0."""
    return _mask(allowed_types(operator, port))


def type_symbol(operator: Operator, port: Port) -> int:
    """Ports with the same number, from 1 on, have one data type. A symbol for a list of types gives 0."""
    for number, (symbol, types) in enumerate(operator.type_symbols, 1):
        if symbol == port.dtype and "ListTensorType" not in types:
            return number
    return 0


@cache
def _mask(types: frozenset[str] | None) -> int:
    return sum(1 << DATA_TYPES[name] for name in types or ())


@cache
def _parse_types(text: str) -> frozenset[str] | None:
    allowed: set[str] = set()
    for word in re.findall(r"\w+", text):
        if word in TYPE_FAMILIES:
            allowed |= TYPE_FAMILIES[word]
        elif word.startswith("DT_") and (name := data_type_named(word)):
            allowed.add(name)
        elif word.lower() not in _TYPE_SYNTAX:
            return None
    return frozenset(allowed) or None
