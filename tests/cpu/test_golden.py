"""Huawei's system tests, and the manual's list of what each operator was confirmed against.

ESGEN_OPS_SOURCE_DIR names a folder with checkouts of CANN's ops-math, ops-nn and ops-cv. Their scripts are run.
"""

import os
import sys
from pathlib import Path

import pytest

from support import ROOT, confirmed
from support.golden import replay_all
from support.golden_cases import Suite, find_suites
from support.native import run

TABLE = confirmed.read_table()
SUITES = find_suites(Path(folder)) if (folder := os.environ.get("ESGEN_OPS_SOURCE_DIR")) else {}
UPDATE = "run `python -m support.confirmed` in tests/"


@pytest.mark.parametrize(
    "operator", [name for name in TABLE if SUITES and (name.lower() in SUITES or TABLE[name].cases)]
)
def test_no_replayed_case_differs(operator, record_property):
    counts, differences = replay_all(SUITES[operator.lower()], operator)
    record_property("cases", dict(counts))
    assert differences == []
    if not any(reason.startswith("its script needs") for reason in counts):
        assert counts["replayed"] >= TABLE[operator].cases, dict(counts)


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


@pytest.mark.slow
def test_the_manual_says_what_the_tests_compare_with():
    pytest.importorskip("torch")
    run(sys.executable, "-m", "support.confirmed", "--check", cwd=ROOT / "tests")
