"""Operator calls on tensors that are written as text, such as `f16[2, -1]`, `i32[2]=1,0` or `f32[1, 3, 8, 8]@NCHW`."""

import json
import re

from esgen import DataType, Format, GraphBuilder, TensorHolder, find_prototype

_TYPES = {
    "f16": "FLOAT16", "bf16": "BF16", "f32": "FLOAT", "f64": "DOUBLE", "bool": "BOOL", "i4": "INT4", "i8": "INT8",
    "u8": "UINT8", "i16": "INT16", "i32": "INT32", "i64": "INT64", "u64": "UINT64", "c64": "COMPLEX64",
}  # fmt: skip
_NAMES = {DataType[f"DT_{name}"]: short for short, name in _TYPES.items()}
_TENSOR = re.compile(r"(\w+)(\[[-\d, ]*\])(?:=([-\d.,]*))?(?:@(\w+))?")


def flattened(result):
    return [result] if isinstance(result, TensorHolder) else [output for item in result for output in flattened(item)]


class Calls:
    """Calls in one graph. Operands that are not text, or lists of text, pass as they are."""

    def __init__(self):
        self.builder = GraphBuilder("calls")
        self._inputs = 0

    def __call__(self, op_type, *operands, **attrs):
        return find_prototype(op_type).function(*map(self.tensor, operands), **attrs)

    def tensor(self, text):
        if isinstance(text, list):
            return [self.tensor(item) for item in text]
        if not isinstance(text, str):
            return text
        if text == "?":
            return self._input()
        short, shape, elements, layout = _TENSOR.fullmatch(text).groups()
        facts = {"data_type": DataType[f"DT_{_TYPES[short]}"], "shape": json.loads(shape)}
        facts["format"] = Format[f"FORMAT_{layout or 'ND'}"]
        if elements is None:
            return self._input(**facts)
        return self.builder.create_const(json.loads(f"[{elements}]"), **facts)

    def _input(self, **facts):
        self._inputs += 1
        return self.builder.create_input(self._inputs - 1, **facts)


def described(result):
    """The outputs in the same notation, with `?` for what is not known."""

    def one(output):
        shape = "[?]" if output.shape is None else str(list(output.shape))
        layout = "" if output.format in (None, Format.FORMAT_ND) else "@" + output.format.name.removeprefix("FORMAT_")
        return _NAMES.get(output.data_type, "?") + shape + layout

    return " ".join(map(one, flattened(result)))


def vaguer_forms(text):
    """The tensor without its elements, with each size open, and without its rank."""
    short, shape, _, layout = _TENSOR.fullmatch(text).groups()
    sizes = json.loads(shape)
    shapes = [sizes, *([*sizes[:axis], -1, *sizes[axis + 1 :]] for axis in range(len(sizes))), [-2]]
    return [f"{short}{shape}@{layout or 'ND'}" for shape in shapes]


def agrees(first, second):
    """Whether two outputs have the same type and sizes wherever both are known."""
    if None not in (first.data_type, second.data_type) and first.data_type != second.data_type:
        return False
    if first.shape is None or second.shape is None:
        return True
    pairs = zip(first.shape, second.shape, strict=False)
    return len(first.shape) == len(second.shape) and all(a == b or -1 in (a, b) for a, b in pairs)
