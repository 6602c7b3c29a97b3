"""Describe single operators for `atc --singleop`, check them against their prototypes, and compile them."""

from esgen.singleop.atc_json import read_json, to_json, write_json
from esgen.singleop.case import Case
from esgen.singleop.runner import Result, Status, compile_cases
from esgen.singleop.spec import read_spec, sweep
from esgen.singleop.tensors import Tensor
from esgen.singleop.toolkit import Soc, Toolkit
from esgen.tools.specs.shapes import Range

__all__ = [
    "Case",
    "Range",
    "Result",
    "Soc",
    "Status",
    "Tensor",
    "Toolkit",
    "compile_cases",
    "read_json",
    "read_spec",
    "sweep",
    "to_json",
    "write_json",
]
