"""The rules agree with what Huawei's own inference functions answered, on CANN 8.1's prototypes."""

import json
from collections import defaultdict

import pytest

from esgen import DataType, Format, GraphBuilder, GraphError, declare_operator
from gen_esb.readers import read_operators
from support.calls import flattened

# Where upstream refuses or answers and we rightly do not.
ARTEFACTS = {
    "AvgPool3D": "avg_pool3_d_infershape.cpp computes with an open size as if it were the number -1",
    "StridedSliceV2": "its PositiveAxisImpl drops an axis that is out of range, and pairs the rest with other bounds",
    "Tile": "TileInferShapeCommon refuses more than 8 axes, a limit that the AI CPU's kernel need not have",
}


def call(function, case):
    builder, inputs = GraphBuilder("case"), []

    def operand(port):
        if not isinstance(port, dict):
            return port and [operand(item) for item in port]
        facts = {"data_type": DataType[port["dtype"]], "format": Format[port.get("format", "FORMAT_ND")]}
        if "value" in port:
            return builder.create_const(port["value"], shape=port["shape"], **facts)
        inputs.append(builder.create_input(len(inputs), shape=port["shape"], **facts))
        return inputs[-1]

    keywords = function.prototype.attr_parameters
    attrs = {keywords[name]: DataType[v] if str(v).startswith("DT_") else v for name, v in case["attrs"].items()}
    return flattened(function(*map(operand, case["inputs"]), *case.get("counts", ()), **attrs))


def judge(function, case):
    """Gives "right", "incomplete" where upstream knows more or refuses, or what is wrong."""
    try:
        outputs = call(function, case)
    except GraphError as error:
        return "right" if case.get("refused") else f"refused: {error}"
    if case.get("refused"):
        return "incomplete"
    verdict = "right"
    for output, wanted in zip(outputs, case["outputs"], strict=True):
        pairs = [(None if output.data_type is None else output.data_type.name, wanted["dtype"])]
        if wanted["shape"] not in (None, [-2]):
            pairs.append((None if output.shape is None else len(output.shape), len(wanted["shape"])))
            sizes = zip(output.shape or (), wanted["shape"], strict=False)
            pairs += [[None if size == -1 else size for size in pair] for pair in sizes]
        if any(None not in (ours, theirs) and ours != theirs for ours, theirs in pairs):
            return f"gave {output.data_type!r} {output.shape}, not {wanted}"
        if any(ours is None and theirs is not None for ours, theirs in pairs):
            verdict = "incomplete"
    return verdict


@pytest.fixture(scope="module")
def verdicts(reference_dir):
    cases = list(map(json.loads, (reference_dir / "shapes" / "cases.jsonl").read_text().splitlines()))
    operators = read_operators([reference_dir / "registry-8.1"], only={case["op"] for case in cases}).operators
    found = defaultdict(list)
    for case in cases:
        found[case["op"]].append((judge(declare_operator(operators[case["op"]]).function, case), case))
    return found


def test_no_answer_is_wrong_and_no_valid_call_refused(verdicts):
    wrong = {op: pair for op, pairs in verdicts.items() for pair in pairs if pair[0] not in ("right", "incomplete")}
    assert wrong == {}


def test_operators_are_right_in_every_case(verdicts):
    right = {op for op, pairs in verdicts.items() if all(verdict == "right" for verdict, _ in pairs)}
    assert verdicts.keys() - right == ARTEFACTS.keys()
    assert len(right) >= 500
