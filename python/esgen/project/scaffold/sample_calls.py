"""A first call of each operator, for the tests of a project that starts from the user's own prototypes."""

from __future__ import annotations

from collections.abc import Container

from gen_esb.schema.model import ELEMENT_TYPES, Attr, AttrType, Operator, Port, PortKind
from gen_esb.signatures import python
from gen_esb.signatures.layout import Role

_VALUES = {
    AttrType.INT: "1",
    AttrType.FLOAT: "1.0",
    AttrType.BOOL: "True",
    AttrType.STRING: '"text"',
    AttrType.TYPE: "esgen.DataType.DT_FLOAT",
    AttrType.TENSOR: "esgen.Tensor([1.0])",
}


def sample_call(operator: Operator, operators: Container[str]) -> str:
    """Python source that uses a tensor `x` and its `builder`, and gives only what is required."""
    function = python.signature(operator, operators)
    arguments = [_positional(each) for each in function.positional]
    arguments += [
        f"{each.name}={_value(each.source.type)}"
        for each in function.keyword
        if isinstance(each.source, Attr) and each.source.required
    ]
    return f"{function.name}({', '.join(arguments)})"


def _positional(parameter: python.Parameter) -> str:
    if parameter.role is Role.OUTPUT_COUNT:
        return "1"
    if isinstance(parameter.source, Port):
        return "[x]" if parameter.source.kind is PortKind.DYNAMIC else "x"
    return "builder"


def _value(attr_type: AttrType) -> str:
    return f"[{_value(ELEMENT_TYPES[attr_type])}]" if attr_type in ELEMENT_TYPES else _VALUES[attr_type]
