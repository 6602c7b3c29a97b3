"""Spec files for `esgen torch`: which operators to bind, and the rules for their outputs."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path

from esgen.optools.pytorch.binding import (
    Argument,
    Binding,
    Code,
    OutputRule,
    arguments_of,
    default_name,
    refusal,
    returned_outputs,
)
from esgen.optools.pytorch.translation import TYPE, translate
from esgen.optools.specs.document import find_operator, load, spec_entries
from esgen.optools.specs.dtypes import check_allowed, read_dtype
from esgen.optools.specs.expressions import SHAPE, parse_field
from esgen.optools.specs.field import Field, suggest
from gen_esb.rules.inlining import results_of
from gen_esb.rules.kinds import describe
from gen_esb.rules.library import rule_of
from gen_esb.rules.terms import RuleError, Term, integer
from gen_esb.schema.dtypes import allowed_types
from gen_esb.schema.model import Operator, Port, PortKind
from gen_esb.signatures.names import C_RESERVED, PYTHON_RESERVED


def read_bindings(path: str | PathLike[str], operators: Mapping[str, Operator]) -> list[Binding]:
    """The bindings of a YAML or JSON spec."""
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
    own, obstacles = _own_rules(operator, arguments, returned.keys() - rules.keys())
    return Binding(name, operator, inputs, attrs, own | rules, obstacles, keys.get("versions"), entry)


def _own_rules(
    operator: Operator, arguments: Mapping[str, Argument], ports: Collection[str]
) -> tuple[dict[str, OutputRule], dict[str, str]]:
    """What the operator's own rule gives for these outputs, and why it cannot serve for the rest."""
    rule = rule_of(operator) if ports else None
    if rule is None:
        return {}, dict.fromkeys(ports, "the operator has no rule")
    rules, obstacles = {}, dict.fromkeys(ports, f"the rule at {rule.location} does not give it")
    for index, port in enumerate(operator.outputs):
        try:
            for dtype, shape in results_of(rule, operator)[index : index + 1] if port.name in ports else ():
                rules[port.name] = OutputRule(_code(shape, SHAPE, arguments), _code(dtype, TYPE, arguments))
        except RuleError as error:
            obstacles[port.name] = f"in the rule at {rule.location}, {error}"
    return rules, obstacles


def _code(term: Term, expected: str, arguments: Mapping[str, Argument]) -> Code:
    kind, code = translate(term, arguments)
    if kind != expected:
        raise RuleError(f"the rule gives {describe(kind)}, not {describe(expected)}")
    return code


def _code_at(source: Field, term: Term, expected: str, arguments: Mapping[str, Argument]) -> Code:
    try:
        return _code(term, expected, arguments)
    except RuleError as error:
        source.fail(str(error))


def _read_shape(source: Field, arguments: Mapping[str, Argument]) -> Code:
    for dim in source.items() if source.is_list else ():
        if not dim.is_text:
            dim.integer(0)
    return _code_at(source, parse_field(source), SHAPE, arguments)


def _read_dtype(source: Field, arguments: Mapping[str, Argument], operator: Operator, output: Port) -> Code:
    argument = arguments.get(source.text().removesuffix("[0]"))
    if argument is None:
        dtype = read_dtype(source)
        check_allowed(operator, output, dtype, source)
        return _code_at(source, Term("type", value=dtype), TYPE, arguments)

    port = argument.member
    if not isinstance(port, Port) or port.kind is PortKind.OPTIONAL:
        source.fail(f"a dtype is a type's name or an input that is not optional, and '{port.name}' is neither")
    input_types, output_types = allowed_types(operator, port), allowed_types(operator, output)
    if input_types and output_types and input_types.isdisjoint(output_types):
        source.fail(f"the prototype gives '{output.name}' and '{port.name}' no data type in common")
    tensor = Term("name", value=port.name)
    first = Term("[]", (tensor, integer(0))) if port.kind is PortKind.DYNAMIC else tensor
    return _code_at(source, Term(".dtype", (first,)), TYPE, arguments)
