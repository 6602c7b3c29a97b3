"""Huawei's own shape functions, compiled here, against the answers that they gave on CANN's real classes."""

import json
import os
from pathlib import Path

import pytest

from support.cmake import Project

REFERENCE, SOURCES = os.environ.get("ESGEN_REFERENCE_DIR"), os.environ.get("ESGEN_OPS_SOURCE_DIR")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (REFERENCE and SOURCES), reason="needs ESGEN_REFERENCE_DIR and ESGEN_OPS_SOURCE_DIR"),
]

# Runs in another process, so that the package does not replace ESGen's operators in other tests.
CALL_EACH = """
import json, esgen, es_upstream
from esgen import DataType, Format
from esgen.graph.rules import for_soc

def call(case):
    builder = esgen.GraphBuilder("g")
    indexes = iter(range(1000))

    def tensor(given):
        if not isinstance(given, dict):
            return given and [tensor(each) for each in given]
        layout = Format[given.get("format", "FORMAT_ND")]
        details = dict(data_type=DataType[given["dtype"]], shape=given["shape"], format=layout)
        if "value" in given:
            return builder.create_const(given["value"], **details)
        return builder.create_input(next(indexes), **details)

    function = getattr(es_upstream, case["op"])
    prototype = function.prototype
    type_attrs = {attr.name for attr in prototype.attrs if attr.type is esgen.AttrValueType.VT_DATA_TYPE}
    inputs = [tensor(each) for each in case["inputs"]]
    arguments = dict(zip(prototype.parameters, inputs + [None] * (len(prototype.inputs) - len(inputs))))
    first_count = len(prototype.parameters) - len(prototype.attrs) - len(case.get("counts", ()))
    arguments.update(zip(prototype.parameters[first_count:], case.get("counts", ())))
    for name, value in case["attrs"].items():
        arguments[prototype.attr_parameters[name]] = DataType[value] if name in type_attrs else value
    try:
        with for_soc(esgen.GraphBuilder("other").build_and_reset([]), case.get("soc") and case["soc"] + "1"):
            result = function(**arguments)
            ports = result if isinstance(result, (list, tuple)) else [result]
            outputs = [each for port in ports for each in (port if isinstance(port, list) else [port])]
            return [{"dtype": getattr(each.data_type, "name", None), "shape": each.shape} for each in outputs]
    except esgen.GraphError as error:
        return str(error)

print(json.dumps([call(case) for case in json.load(open("cases.json"))]))
"""


def contradicts(case, answer):
    """`answer` is the outputs, or the text of an error. It may be vaguer than the reference."""
    if isinstance(answer, str):
        return not case.get("refused")
    if case.get("refused"):
        return any(output["shape"] is not None for output in answer)
    for expected, given in zip(case["outputs"], answer, strict=True):
        if None not in (expected["dtype"], given["dtype"]) and expected["dtype"] != given["dtype"]:
            return True
        if expected["shape"] not in (None, [-2]) and given["shape"] is not None:
            sizes = zip(expected["shape"], given["shape"], strict=False)
            if len(expected["shape"]) != len(given["shape"]) or any(a != b and min(a, b) >= 0 for a, b in sizes):
                return True
    return False


def answers_for(cases, checkout, folder):
    def quoted(paths):
        return " ".join(f'"{checkout / path}"' for path in sorted(set(paths)))

    project = Project(folder / "project")
    project.define(f"""
        esgen_add_library(es_upstream PROTOS {quoted(case["prototype"] for case in cases)} SHAPE_FUNCTIONS "{checkout}"
          OPS {" ".join({case["op"] for case in cases})} PYTHON)
    """)
    project.configure()
    print(project.build("es_upstream_python"))
    (project.binary / "cases.json").write_text(json.dumps(cases))
    return json.loads(project.python(CALL_EACH).rpartition("\n")[2])


@pytest.mark.parametrize("repository", ["ops-math", "ops-nn", "ops-cv", "ops-transformer"])
def test_no_answer_contradicts_the_real_one(repository, tmp_path):
    checkout = Path(SOURCES, repository).absolute()
    if not checkout.is_dir():
        pytest.skip(f"there is no {checkout}")
    lines = Path(REFERENCE, "shape-functions/cases.jsonl").read_text().splitlines()
    cases = [case for case in map(json.loads, lines) if case["repo"].endswith(repository)]
    pairs = list(zip(cases, answers_for(cases, checkout, tmp_path), strict=True))
    assert [pair for pair in pairs if contradicts(*pair)] == []
    answered = {case["op"] for case, answer in pairs if isinstance(answer, list) and answer[0]["shape"] is not None}
    assert len(answered) >= 0.9 * len({case["op"] for case in cases})
