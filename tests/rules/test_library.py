"""ESGen's own rules are sound, and fit the prototypes that they will meet."""

import os
import shutil
from functools import cache
from pathlib import Path

import pytest

from gen_esb.diagnostics import InputError
from gen_esb.readers import read_operators
from gen_esb.readers.sources import SourceReader
from gen_esb.rules import kinds, library
from gen_esb.schema.model import Operator
from support import ROOT
from support.prototypes import read_text, read_with_warnings, reg_op, write_tree

NATIVE = {"Const", "Constant", "Data", "RefData", "Variable"}


def check_fit(operators):
    """The names of the operators that have a rule."""
    files = {name: file for file in library.built_in_files() for name in file.rules}
    covered = [operator for operator in operators if operator.name in files]
    for operator in covered:
        rule = files[operator.name].rule_of(operator.name)
        assert library.has_ports(operator, library.cann_ports(operator.name)), operator.name
        assert library.misfit(rule, operator) == ""
        kinds.check_rule(rule, operator, counts=False)
    return {operator.name for operator in covered}


def test_every_definition_reads():
    for file in library.built_in_files():
        file.read_all()


def test_every_starter_operator_with_a_result_has_a_rule():
    operators = read_operators([ROOT / "ops"]).operators.values()
    assert {operator.name for operator in operators if operator.outputs} - check_fit(operators) <= NATIVE


def test_an_operator_that_only_shares_a_name_gets_no_rule(tmp_path):
    x, gain, y = "INPUT(x, TensorType::ALL())", "INPUT(gain, TensorType::ALL())", "OUTPUT(y, TensorType::ALL())"
    assert read_text(tmp_path, reg_op("Scale", x, gain, y))["Scale"].rule
    assert not read_text(tmp_path, reg_op("Scale", x, f"OPTIONAL_{gain}", y))["Scale"].rule
    assert not read_text(tmp_path, reg_op("RmsNorm", x, gain, y))["RmsNorm"].rule


HALVE = {"halve/op_graph/halve.h": reg_op("Halve", "INPUT(x, T)", "OUTPUT(y, T)")}
RULE = "@rule\ndef %s(x):\n    return x\n"


@pytest.mark.parametrize("folder", [".", "halve", "halve/op_host", "halve/op_graph"])
def test_a_rule_is_found_anywhere_in_a_folder(tmp_path, folder):
    catalog, warnings = read_with_warnings(write_tree(tmp_path, HALVE | {f"{folder}/my.rules": RULE % "Halve"}))
    assert (Path(catalog.operators["Halve"].rule_file), warnings) == (tmp_path / folder / "my.rules", [])


def test_a_rule_that_serves_no_operator_is_reported(tmp_path):
    write_tree(tmp_path, HALVE | {"my.rules": RULE % "Havle"})
    cause = "this rule is not used: there is no operator Havle; did you mean Halve?"
    assert read_with_warnings(tmp_path)[1] == [f"{tmp_path}/my.rules:1: {cause}"]
    with pytest.raises(InputError, match="no operator Havle"):
        read_operators([tmp_path], strict=True)


def test_cann_8_1(reference_dir):
    assert len(check_fit(read_operators([reference_dir / "registry-8.1"]).operators.values())) >= 700


def test_cann_9():
    if not os.environ.get("ESGEN_OPS_NN_SOURCE_DIR"):
        pytest.skip("ESGEN_OPS_NN_SOURCE_DIR is not set")
    reader = SourceReader([], {}, ["experimental", "op_kernel*", "op_host", "op_api"], lambda *_: None)
    found = [definition.result for definition in reader.read(Path(os.environ["ESGEN_OPS_NN_SOURCE_DIR"]))]
    assert len(check_fit([operator for operator in found if isinstance(operator, Operator)])) >= 200


def test_the_precompiled_rules_are_those_of_the_sources(tmp_path, monkeypatch):
    programs = lambda: [operator.rule for operator in read_operators([ROOT / "ops"]).operators.values()]  # noqa: E731
    shutil.copytree(ROOT / "ops", tmp_path / "ops")
    monkeypatch.setattr(library, "share_dir", lambda: tmp_path)
    monkeypatch.setattr(library, "_precompiled", library._precompiled.__wrapped__)
    from_sources = programs()
    (tmp_path / "ready").mkdir()
    library.precompile(tmp_path / "ready" / "rules.json")
    monkeypatch.setattr(library, "_precompiled", cache(library._precompiled))
    monkeypatch.setattr(library, "_built_in", None)
    assert programs() == from_sources
    assert sum(map(bool, from_sources)) > 350
