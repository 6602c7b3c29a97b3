"""Operators that a test declares, with rules of their own."""

from itertools import count
from textwrap import dedent

from esgen import DataType, Format, GraphBuilder, declare_operator
from gen_esb.readers import read_operators

_numbers = count()


def declare(folder, members, rule, name="Op"):
    """The function of an operator with these REG_OP members. The rule calls it `Op`."""
    folder = folder / f"ruled{next(_numbers)}"
    folder.mkdir()
    (folder / "op.h").write_text(f"REG_OP({name}){members}.OP_END_FACTORY_REG({name})")
    (folder / "op.rules").write_text(dedent(rule).lstrip("\n"))
    return declare_operator(read_operators([folder]).operators[name]).function


class Inputs:
    """Makes numbered inputs: `new([2, 3], "int32", "NCHW")`."""

    def __init__(self, name="g", **options):
        self.builder = GraphBuilder(name, **options)
        self._indexes = count()

    def __call__(self, shape=None, dtype=None, format="ND"):
        data_type = dtype and DataType[f"DT_{dtype.upper()}"]
        layout = Format[f"FORMAT_{format}"]
        return self.builder.create_input(next(self._indexes), shape=shape, data_type=data_type, format=layout)
