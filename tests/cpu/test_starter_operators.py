import csv
from pathlib import Path

import pytest

from esgen.onnx import lowered_operators
from gen_esb.readers import read_operators
from gen_esb.schema.dtypes import allowed_types


def fail(warning):
    raise AssertionError(warning)


STARTERS = read_operators([Path(__file__).parents[2] / "ops"], warn=fail).operators
SINCE_CANN_9 = {"GeluV2", "Trilu"}
OF_CANN_8_1 = {name: operator for name, operator in STARTERS.items() if name not in SINCE_CANN_9}


def signature(operator):
    ports = [[(port.name, port.kind) for port in ports] for ports in (operator.inputs, operator.outputs)]
    return ports, operator.attrs, operator.subgraphs


def test_each_is_described_and_lowered():
    assert len(STARTERS) >= 350
    assert [name for name, operator in STARTERS.items() if not operator.doc] == []
    assert STARTERS.keys() - set(lowered_operators()) == set()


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
    covered = {"Data", *lowered_operators()}  # Inputs need no meaning.
    covered -= {"MaxPoolWithArgmaxV1", "MaxPoolWithArgmaxV2", "AdaptiveMaxPool2d"}  # They lack `argmax`.
    uses = {row["operator"]: int(row[column]) for row in rows}
    assert sum(uses[name] for name in covered & uses.keys()) >= 0.9 * sum(uses.values())
