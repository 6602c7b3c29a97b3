"""Each built-in operator has its declaration, rule, CPU function and test, in the files of one family."""

import ast
import csv

import pytest

from esgen import ops
from esgen.cpu.implementations import IMPLEMENTATIONS
from esgen.onnx import lowered_operators
from gen_esb.readers import read_operators
from gen_esb.rules.declarations import built_in_declarations
from gen_esb.rules.library import built_in_files, cann_ports
from gen_esb.schema.dtypes import allowed_types
from gen_esb.schema.model import PortKind
from support import ROOT


def fail(warning):
    raise AssertionError(warning)


BUILT_IN = read_operators([ROOT / "ops"], warn=fail).operators
DECLARATIONS = built_in_declarations()
OF_CANN_8_1 = {name: operator for name, operator in BUILT_IN.items() if "Since CANN 9" not in operator.doc}
INFERRED_WITHOUT_A_RULE = {"Const", "Constant"}


def names_in(path):
    """The strings and attribute names in a Python file. Comments do not count."""
    nodes = list(ast.walk(ast.parse(path.read_text()))) if path.exists() else []
    return {each.value for each in nodes if isinstance(each, ast.Constant)} | {
        each.attr for each in nodes if isinstance(each, ast.Attribute)
    }


@pytest.mark.parametrize("family", sorted(header.stem for header in ROOT.glob("ops/*.h")))
def test_no_step_of_adding_an_operator_was_left_out(family):
    rules = {name for file in built_in_files() if file.path.stem == family for name in file.rules}
    source, tests = f"python/esgen/cpu/ops/{family}.py", f"tests/cpu/test_{family}.py"
    implemented, tested = set(lowered_operators()), names_in(ROOT / tests)
    missing = []
    for name in (name for name, declaration in DECLARATIONS.items() if declaration.family == family):
        if name == "RefData":  # A kind of input, which `create_input` makes.
            continue
        needs_rule = BUILT_IN[name].outputs and name not in INFERRED_WITHOUT_A_RULE
        steps = {
            f"a comment above its declaration in ops/{family}.h": BUILT_IN[name].doc,
            f"a rule in ops/{family}.rules": name in rules or not needs_rule,
            "a rule whose parameters are its inputs and attributes": name not in rules or BUILT_IN[name].rule,
            f"a CPU function in {source}": name in implemented,
            f"a test of its results in {tests}": name in tested,
            "a function in esgen.ops: install ESGen again": hasattr(ops, name),
        }
        missing += [f"{name} needs {step}" for step, done in steps.items() if not done]
    assert not missing, "\n".join(missing)


def test_each_cpu_function_has_a_declaration_or_a_rule():
    ours = {name for name, each in IMPLEMENTATIONS.items() if each.function.__module__.startswith("esgen.cpu.ops")}
    alone = ours.difference(DECLARATIONS, ["Variable"], *(file.rules for file in built_in_files()))
    assert not alone, f"{sorted(alone)} need a declaration in ops/<family>.h and a rule in ops/<family>.rules"


def test_each_rule_knows_the_ports_of_its_operator():
    unknown = [name for file in built_in_files() for name in file.rules if not cann_ports(name)]
    assert not unknown, f"{unknown} need a declaration in ops/<family>.h, or a comment such as `@rule  # 2 -> 1`"


def test_the_quick_reading_of_the_declarations_agrees_with_the_reader():
    assert DECLARATIONS.keys() == BUILT_IN.keys()
    for name, operator in BUILT_IN.items():
        kinds = [port.kind for port in operator.inputs]
        inputs = f"{kinds.count(PortKind.REQUIRED)}{'*' * kinds.count(PortKind.DYNAMIC)}"
        assert DECLARATIONS[name][1:] == (inputs, len(operator.outputs), {attr.name for attr in operator.attrs}), name


def signature(operator):
    ports = [[(port.name, port.kind) for port in ports] for ports in (operator.inputs, operator.outputs)]
    return ports, operator.attrs, operator.subgraphs


def test_signatures_are_those_of_cann_8_1(reference_dir):
    cann = read_operators([reference_dir / "registry-8.1" / "registry" / "8.1.RC1" / "operators.json"]).operators
    assert [name for name, ours in OF_CANN_8_1.items() if signature(ours) != signature(cann[name])] == []


def test_data_types_are_those_of_cann_8_1(cann81_headers):
    cann = read_operators([cann81_headers], warn=lambda warning: None).operators
    differences = {}
    for name, ours in OF_CANN_8_1.items():
        theirs = cann[name]
        for port, original in zip(ours.inputs + ours.outputs, theirs.inputs + theirs.outputs, strict=True):
            if allowed_types(ours, port) != allowed_types(theirs, original):
                differences[name, port.name] = (allowed_types(ours, port), allowed_types(theirs, original))
    # CANN's list for OnesLike cannot be read: it has DI_UINT16 for DT_UINT16.
    assert differences.keys() == {("OnesLike", "x"), ("OnesLike", "y")}


@pytest.mark.parametrize("column", ["torchair_calls", "onnx_plugin_targets", "pass_or_example_files"])
def test_nine_in_ten_uses_of_cann_8_1_are_covered(reference_dir, column):
    with (reference_dir / "used-operators.tsv").open(newline="") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["in_cann_8_1"] == "1"]
    covered = {"Data", *lowered_operators()}  # Inputs need no function.
    covered -= {"MaxPoolWithArgmaxV1", "MaxPoolWithArgmaxV2", "AdaptiveMaxPool2d"}  # They lack `argmax`.
    uses = {row["operator"]: int(row[column]) for row in rows}
    assert sum(uses[name] for name in covered & uses.keys()) >= 0.9 * sum(uses.values())
