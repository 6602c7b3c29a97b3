"""Huawei's system tests.

ESGEN_OPS_SOURCE_DIR names a folder with checkouts of CANN's ops-math, ops-nn and ops-cv. Their scripts are run.
golden_cases.tsv records how many cases of each operator were replayed, so that a drop is noticed.
"""

import os
from pathlib import Path

import pytest

from gen_esb.rules.declarations import built_in_declarations
from support.golden import replay_all
from support.golden_cases import Suite, find_suites

_RECORD = Path(__file__).with_name("golden_cases.tsv")
RECORDED = {name: int(cases) for name, cases in map(str.split, _RECORD.read_text().splitlines()[1:])}
SUITES = find_suites(Path(folder)) if (folder := os.environ.get("ESGEN_OPS_SOURCE_DIR")) else {}


@pytest.mark.parametrize(
    "operator", [name for name in built_in_declarations() if SUITES and (name.lower() in SUITES or name in RECORDED)]
)
def test_no_replayed_case_differs(operator, record_property):
    counts, differences = replay_all(SUITES[operator.lower()], operator)
    record_property("cases", dict(counts))
    assert differences == []
    if not any(reason.startswith("its script needs") for reason in counts):
        assert counts["replayed"] >= RECORDED.get(operator, 0), dict(counts)


@pytest.mark.parametrize(("factor", "wrong"), [(-1, 0), (-1.01, 2), (1, 2)])
def test_the_replay_notices_a_wrong_result(tmp_path, factor, wrong):
    folder = tmp_path / "neg"
    (folder / "tests/assets").mkdir(parents=True)
    (folder / "tests/st").mkdir()
    script = f"__golden__ = {{'kernel': {{'neg': 'golden'}}}}\ndef golden(x, **others):\n    return x * {factor}\n"
    (folder / "tests/assets/golden.py").write_text(script)
    cases = [("small", "(3, 4)", "float32"), ("large", "(9999, 9999)", "float32"), ("complex", "(2,)", "complex64")]
    rows = [f'{name},"({shape},)",{dtype},{dtype}' for name, shape, dtype in cases]
    (folder / "tests/st/cases.csv").write_text(
        "\n".join(["testcase_name,input_shapes,input_dtypes,output_dtypes", *rows])
    )
    counts, differences = replay_all(Suite(folder), "Neg")
    assert (counts, len(differences)) == ({"replayed": 2, "a data type that the CPU lacks": 1}, wrong)
