"""Describe single operators for `atc --singleop`, check them against their prototypes, and compile them."""

from esgen.optools.singleop.atc_json import read_json, to_json, write_json
from esgen.optools.singleop.case import Case
from esgen.optools.singleop.runner import Result, Status, compile_cases
from esgen.optools.singleop.spec import read_spec, sweep
from esgen.optools.singleop.tensors import Tensor
from esgen.optools.singleop.toolkit import Soc, Toolkit
from esgen.optools.specs.shapes import Range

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
