import re

import pytest

from gen_esb.schema.dtypes import DATA_TYPES, FORMATS, TYPE_FAMILIES, allowed_types, data_type_named
from support import torch_npu
from support.prototypes import read_text, reg_op


@pytest.mark.parametrize(("prefix", "ours"), [("DT_", DATA_TYPES), ("FORMAT_", FORMATS)])
def test_numbers_are_those_of_ge(prefix, ours):
    header = (torch_npu.include_dir() / "graph/c_types.h").read_text(encoding="utf-8")
    theirs, number = {}, -1
    for name, value in re.findall(rf"^\s*C_({prefix}\w+)(?: = (\w+))?", header, re.MULTILINE):
        theirs[name] = number = int(value, 0) if value else number + 1
    theirs = {name: number for name, number in theirs.items() if not name.endswith(("_MAX", "_END"))}
    assert len(theirs) > 40
    assert theirs.items() <= ours.items()


def test_spellings():
    spellings = ["DT_FLOAT", "float32", " FP16", "half", "bfloat16", "Int8", "float7"]
    expected = ["DT_FLOAT", "DT_FLOAT", "DT_FLOAT16", "DT_FLOAT16", "DT_BF16", "DT_INT8", None]
    assert list(map(data_type_named, spellings)) == expected


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("ge::TensorType({ge::DT_INT8, DT_FLOAT32})", {"DT_INT8", "DT_FLOAT"}),
        ("TensorType({IndexNumberType(), DT_BOOL})", {"DT_INT32", "DT_INT64", "DT_BOOL"}),
        ('"T"', TYPE_FAMILIES["FLOAT"]),
        ('"U"', None),
        ("TensorType({DT_INT8, MY_TYPES})", None),
        ("", None),
    ],
)
def test_allowed_types(tmp_path, text, allowed):
    operator = read_text(tmp_path, reg_op("A", f"INPUT(x, {text})", "DATATYPE(T, TensorType::FLOAT())"))["A"]
    assert allowed_types(operator, operator.inputs[0]) == allowed
