"""Spec files for `esgen torch`: which operators to bind, and the rules for their outputs."""

from __future__ import annotations

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from esgen.pytorch.binding import (
    Argument,
    Binding,
    Code,
    OutputRule,
    arguments_of,
    default_name,
    refusal,
    returned_outputs,
)
from esgen.pytorch.translation import translate
from esgen.tools.specs.document import find_operator, load, spec_entries
from esgen.tools.specs.dtypes import check_allowed, dtype_name, read_dtype
from esgen.tools.specs.field import Field, suggest
from esgen.tools.specs.rules import Kind, RuleError, parse_field
from gen_esb.schema.dtypes import allowed_types
from gen_esb.schema.model import Operator, Port, PortKind
from gen_esb.signatures.names import C_RESERVED, PYTHON_RESERVED

_TORCH_DTYPES = {
    "DT_BOOL": ("bool", "Bool"),
    "DT_UINT8": ("uint8", "Byte"),
    "DT_INT8": ("int8", "Char"),
    "DT_INT16": ("int16", "Short"),
    "DT_INT32": ("int32", "Int"),
    "DT_INT64": ("int64", "Long"),
    "DT_UINT16": ("uint16", "UInt16"),
    "DT_UINT32": ("uint32", "UInt32"),
    "DT_UINT64": ("uint64", "UInt64"),
    "DT_FLOAT16": ("float16", "Half"),
    "DT_BF16": ("bfloat16", "BFloat16"),
    "DT_FLOAT": ("float32", "Float"),
    "DT_DOUBLE": ("float64", "Double"),
    "DT_COMPLEX32": ("complex32", "ComplexHalf"),
    "DT_COMPLEX64": ("complex64", "ComplexFloat"),
    "DT_COMPLEX128": ("complex128", "ComplexDouble"),
    "DT_FLOAT8_E5M2": ("float8_e5m2", "Float8_e5m2"),
    "DT_FLOAT8_E4M3FN": ("float8_e4m3fn", "Float8_e4m3fn"),
}


def read_bindings(path: str | PathLike[str], operators: Mapping[str, Operator]) -> list[Binding]:
    bindings: dict[str, Binding] = {}
    for entry in spec_entries(load(Path(path))):
        binding = _read_binding(entry, operators)
        if bindings.setdefault(binding.name, binding) is not binding:
            entry.fail(f"the name {binding.name} is used twice")
    return list(bindings.values())


def _read_binding(entry: Field, operators: Mapping[str, Operator]) -> Binding:
    keys = entry.record(["op"], ["name", "versions", "outputs"])
    operator = find_operator(keys["op"], operators)
    if reason := refusal(operator):
        keys["op"].fail(f"op-plugin cannot generate {operator.name}: {reason}")
    name = keys["name"].text() if "name" in keys else default_name(operator)
    if not re.fullmatch("[A-Za-z]([A-Za-z0-9_]*[A-Za-z0-9])?", name) or name in C_RESERVED | PYTHON_RESERVED:
        keys.get("name", entry).fail(f"{name!r} must be an identifier that is no keyword and has no '_' at either end")

    inputs, attrs = arguments_of(operator)
    arguments = {argument.member.name: argument for argument in attrs + inputs}
    returned = {port.name: port for port in returned_outputs(operator)}
    rules = {}
    for port, source in keys["outputs"].entries().items() if "outputs" in keys else ():
        if port not in returned:
            if any(output.name == port for output in operator.outputs):
                source.fail(f"'{port}' is an input that is changed in place, so it takes no rule")
            source.fail(f"{operator.name} has no output '{port}'{suggest(port, returned)}")
        rule = {"shape": source, "dtype": source} if source.is_text else source.record(["shape", "dtype"])
        shape = _read_shape(rule["shape"], arguments)
        rules[port] = OutputRule(shape, _read_dtype(rule["dtype"], arguments, operator, returned[port]))
    return Binding(name, operator, inputs, attrs, rules, keys.get("versions"), entry)


def _read_shape(source: Field, arguments: Mapping[str, Argument]) -> Code:
    for dim in source.items() if source.is_list else ():
        if not dim.is_text:
            dim.integer(0)
    try:
        kind, code = translate(parse_field(source), arguments)
    except RuleError as error:
        source.fail(str(error))
    if kind is not Kind.SHAPE:
        source.fail(f"the rule gives {kind.value}, not a shape")
    return code


def _read_dtype(source: Field, arguments: Mapping[str, Argument], operator: Operator, output: Port) -> Code:
    argument = arguments.get(source.text().removesuffix("[0]"))
    if argument is None:
        dtype = read_dtype(source)
        check_allowed(operator, output, dtype, source)
        python, cpp = _TORCH_DTYPES.get(dtype) or source.fail(f"PyTorch has no {dtype_name(dtype)}")
        return Code(f"torch.{python}", f"at::k{cpp}")

    port = argument.member
    if not isinstance(port, Port) or port.kind is PortKind.OPTIONAL:
        source.fail(f"a dtype is a type's name or an input that is not optional, and '{port.name}' is neither")
    input_types, output_types = allowed_types(operator, port), allowed_types(operator, output)
    if input_types and output_types and input_types.isdisjoint(output_types):
        source.fail(f"the prototype gives '{output.name}' and '{port.name}' no data type in common")
    tensor = f"{argument.name}[0]" if port.kind is PortKind.DYNAMIC else argument.name
    return Code(f"{tensor}.dtype", f"{tensor}.scalar_type()")
