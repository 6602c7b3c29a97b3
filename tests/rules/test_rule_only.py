"""The rules of operators that ESGen does not declare. Each call gets a stand-in prototype with just its own ports."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest

from esgen import DataType, GraphError, declare_operator
from gen_esb.rules.declarations import built_in_declarations
from gen_esb.rules.library import built_in_files
from gen_esb.rules.program import encode
from support.calls import Calls, agrees, described, flattened, vaguer_forms
from support.prototypes import read_text, reg_op

FILES = {name: file for file in built_in_files() for name in file.rules}
ATTR_TYPES = {bool: "Bool", int: "Int", float: "Float", str: "String", DataType: "Type"}


def cases():
    """A refused call has as many outputs as the call above it."""
    for line in Path(__file__).with_name("rule_only_cases.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            call, wanted = line.split(" -> ")
            if wanted != "refused":
                output_count = len(wanted.split())
            yield call.split(), wanted, output_count


def parsed(words):
    """The operands, as `Calls` takes them, and the attributes."""
    operands, attrs = [], {}
    for word in words:
        name, _, value = word.partition("=")
        if name.isidentifier():
            attrs[name] = DataType[value] if value.startswith("DT_") else ast.literal_eval(value)
        else:
            operands.append(None if word == "-" else word[1:-1].split("|") if word[0] == "{" else word)
    return operands, attrs


def stand_in(folder, op_type, operands, attrs, output_count):
    def attr_type(value):
        return f"List{attr_type(value[0] if value else 0)}" if isinstance(value, list) else ATTR_TYPES[type(value)]

    kinds = ["OPTIONAL_" if each is None else "DYNAMIC_" * isinstance(each, list) for each in operands]
    clauses = [
        *(f"{kind}INPUT(x{index}, TensorType::ALL())" for index, kind in enumerate(kinds)),
        *(f"OUTPUT(y{index}, TensorType::ALL())" for index in range(output_count)),
        *(f"REQUIRED_ATTR({name}, {attr_type(value)})" for name, value in attrs.items()),
    ]
    [operator] = read_text(folder, reg_op(f"StandIn{op_type}", *clauses)).values()
    return declare_operator(replace(operator, rule=encode(FILES[op_type].rule_of(op_type)))).function


@pytest.mark.parametrize(("call", "wanted", "output_count"), [pytest.param(*each, id=each[0][0]) for each in cases()])
def test_results(tmp_path, call, wanted, output_count):
    operands, attrs = parsed(call[1:])
    function = stand_in(tmp_path, call[0], operands, attrs, output_count)

    def called(operands):
        calls = Calls()
        owner = {} if operands else {"owner_graph_builder": calls.builder}
        return function(*map(calls.tensor, operands), **attrs, **owner)

    if wanted == "refused":
        with pytest.raises(GraphError):
            called(operands)
        return
    results = flattened(called(operands))
    assert described(results).replace(", ", ",") == wanted
    for position, operand in enumerate(operands):
        for vaguer in vaguer_forms(operand) if isinstance(operand, str) else []:
            less = flattened(called([*operands[:position], vaguer, *operands[position + 1 :]]))
            assert all(map(agrees, less, results)), (vaguer, described(less))


def test_each_rule_has_a_case_or_a_declared_operator():
    tested = [*built_in_declarations(), *(call[0] for call, _, _ in cases())]
    lines = {(FILES[name], FILES[name].rules[name].line) for name in tested if name in FILES}
    missing = [name for name, file in FILES.items() if (file, file.rules[name].line) not in lines]
    assert not missing, f"{missing} need a call in tests/rules/rule_only_cases.txt"
