"""`esgen diff`, `esgen list` and `esgen show`."""

import json
import os
import subprocess
import sys

import pytest

from esgen.commands import main
from gen_esb import cli
from gen_esb.readers.operators_json import format_operators
from support.prototypes import op_def, read_text, reg_op, write_tree

X, W, Y, K = "INPUT(x, T)", "INPUT(w, T)", "OUTPUT(y, T)", "ATTR(k, Float, 0.1)"
BIAS = "OPTIONAL_INPUT(b, T)"
OPS = (
    "/**\n * @brief Warps an\n * image. \\n\n\n * @par Inputs:\n * @li x: The \x1b[2Jpixels.\n */\n"
    + reg_op("Warp", X, BIAS, Y, K)
    + reg_op("WarpGrad", X, Y)
    + reg_op("Abs", X, Y)
)


@pytest.fixture
def esgen(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write_tree(tmp_path, {"ops.h": OPS}))
    monkeypatch.delenv("ASCEND_OPP_PATH", raising=False)
    monkeypatch.delenv("ASCEND_CUSTOM_OPP_PATH", raising=False)

    def run(command):
        status = main(command.split())
        captured = capsys.readouterr()
        return status, captured.out + captured.err

    return run


@pytest.mark.parametrize(
    ("clauses", "verdict", "description"),
    [
        ([X, W, BIAS, Y, K], "extended", "optional input b was added"),
        ([X, W, Y, K, "ATTR(m, Int, 0)"], "extended", "optional attribute m was added"),
        ([X, "INPUT(w, U)", Y, K], "types_changed", "the types of input w changed from T to U"),
        ([X, W, Y, "ATTR(k, Float, 1e-12)"], "default_changed", "the default of attribute k changed from 0.1 to 1e-12"),
        ([X, Y, K], "broken", "input w was removed"),
        ([W, X, Y, K], "broken", "the inputs were reordered to w, x"),
        ([X, BIAS, W, Y, K], "broken", "optional input b was inserted before w"),
        ([X, "OPTIONAL_INPUT(w, T)", Y, K], "broken", "input w changed from required to optional"),
        ([X, W, "DYNAMIC_INPUT(b, T)", Y, K], "broken", "dynamic input b was added"),
        ([X, W, Y, "OUTPUT(z, T)", K], "broken", "required output z was added"),
        ([X, W, Y, K, "REQUIRED_ATTR(m, Int)"], "broken", "required attribute m was added"),
        ([X, W, Y, "ATTR(k, Int, 0)"], "broken", "attribute k changed from Float to Int"),
        ([X, W, Y, K, "GRAPH(g)"], "broken", "static subgraph g was added"),
    ],
)
def test_diff_judges_each_change(esgen, tmp_path, clauses, verdict, description):
    write_tree(tmp_path, {"old.h": reg_op("A", X, W, Y, K), "new.h": reg_op("A", *clauses)})
    status, output = esgen("diff old.h new.h --json")
    ((found, operators),) = [item for item in json.loads(output).items() if item[1]]
    assert (found, [change["description"] for change in operators["A"]]) == (verdict, [description])
    assert status == (3 if verdict in ("broken", "default_changed") else 0)
    gates = [esgen(f"diff old.h new.h --fail-on {gate}")[0] for gate in ("broken", "any", "never")]
    assert gates == [3 if verdict == "broken" else 0, 3, 0]


def test_diff_across_kinds_of_source(esgen, tmp_path):
    old = format_operators(read_text(tmp_path, OPS).values())
    new = op_def("Abs", 'Input("x"); Input("b").ParamType(OPTIONAL); Output("y");') + op_def("Neg", "")
    write_tree(tmp_path, {"old/operators.json": old, "new/abs_def.cpp": new})
    assert esgen("diff old ops.h") == (0, "No differences\n")
    assert esgen("diff old new --exclude_ops WarpGrad") == (
        3,
        "Removed:\n  Warp\n\nCompatibly extended:\n  Abs\n    optional input b was added\n\nAdded:\n  Neg\n\n"
        "1 removed, 1 extended, 1 added\n",
    )
    assert "the types of input x changed" in esgen("diff old new --types")[1]


def test_diff_does_not_take_an_empty_folder_for_a_release(esgen, tmp_path):
    (tmp_path / "empty").mkdir()
    assert esgen("diff empty ops.h") == (1, "error: no operators found in empty\n")


def test_list(esgen):
    assert esgen("list --protos ops.h") == (0, "Abs\nWarp      Warps an image.\nWarpGrad\n")
    assert esgen("list warp GRAD --protos ops.h") == (0, "WarpGrad\n")
    assert esgen("list *p --protos ops.h") == (0, "Warp  Warps an image.\n")
    assert esgen("list pixels --docs --protos ops.h") == (0, "Warp  Warps an image.\n")
    assert esgen("list wrap --protos ops.h") == (1, "error: no operator matches 'wrap'; did you mean Warp?\n")
    assert [record["op_type"] for record in json.loads(esgen("list ab --json --protos ops.h")[1])] == ["Abs"]


def test_the_default_source_is_cann_or_else_the_starter_set(esgen, tmp_path, monkeypatch):
    assert esgen("show MatMul")[0] == 0
    monkeypatch.setenv("ASCEND_OPP_PATH", str(write_tree(tmp_path, {"built-in/op_proto/inc/a.h": reg_op("Only")})))
    assert esgen("list") == (0, "Only\n")


def test_show(esgen):
    status, output = esgen("show Warp --protos ops.h")
    assert status == 0
    assert output.startswith("Warp  (ops.h:8:1)\n\nInputs\n  x  required  T\n  b  optional  T\n")
    for expected in (
        "k  Float  = 0.1",
        "*, k: float = 0.1)",
        "float k = 0.1f)",
        "EsWarp(",
        "- x: The <U+001B>[2Jpixels.",
    ):
        assert expected in output
    assert json.loads(esgen("show Warp --json --protos ops.h")[1])["location"] == "ops.h:8:1"
    assert esgen("show warpgrad --protos ops.h") == (
        1,
        "error: there is no operator warpgrad; did you mean WarpGrad?\n",
    )


def test_show_gives_no_signature_for_an_operator_that_gets_no_function(esgen, tmp_path):
    write_tree(tmp_path, {"data.h": reg_op("Data", X, Y)})
    status, output = esgen("show Data --protos data.h")
    assert status == 0
    assert "the builder makes graph inputs" in output
    assert "EsData" not in output


def test_documentation_that_the_locale_cannot_hold_is_escaped(tmp_path):
    write_tree(tmp_path, {"ops.h": "/** 加 é */\n" + reg_op("Add", X, Y)})
    command = [sys.executable, "-m", "esgen", "list", f"--protos={tmp_path}"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert subprocess.check_output(command, env=environment) == b"Add  \\u52a0 \\xe9\n"
    assert json.loads(subprocess.check_output([*command, "--json"], env=environment))[0]["doc"] == "加 é"


def test_list_says_when_nothing_is_left(esgen):
    assert esgen("list --protos ops.h --exclude_ops Abs,Warp,WarpGrad") == (
        1,
        "error: every operator was skipped or excluded\n",
    )


def test_list_and_show_warn_of_conflicts_and_faults_and_go_on(esgen, tmp_path):
    variants = {f"host/{chip}/shift.cpp": op_def("Shift", f'Input("{chip}");') for chip in ("new", "old")}
    write_tree(tmp_path, {**variants, "faulty.h": reg_op("Faulty", "ATTR(k, Int, kGone)"), "open.h": "REG_OP /*"})
    status, output = esgen("list --protos .")
    assert (status, [line.split()[0] for line in output.splitlines()[:4]]) == (0, ["Abs", "Shift", "Warp", "WarpGrad"])
    warnings = ["this OpDef of Shift gives way to host/new", "Faulty is skipped", "open.h:1:8: warning: this comment"]
    assert [warning for warning in warnings if warning not in output] == []
    status, output = esgen("show Shift --protos .")
    assert (status, "Shift(new" in output, warnings[0] in output) == (0, True, True)


def test_an_operator_in_an_inactive_branch_is_explained(esgen, tmp_path, capsys):
    write_tree(tmp_path, {"chip/shift.cpp": f"\n#if defined(NEW_CHIP)\n{op_def('Shift', '')}#endif\n"})
    why = "chip/shift.cpp:2:1: Shift is left out by `#if defined(NEW_CHIP)`; choose the branch with --define"
    for command in ("list --protos chip", "show Shift --protos ."):
        status, output = esgen(command)
        assert (status, why in output) == (1, True), output
    assert esgen("show Shift --protos chip --define NEW_CHIP")[0] == 0
    assert esgen("show Shift --protos chip --define NEW_CHIP --undefine NEW_CHIP")[0] == 1
    for source, status in (("chip", 1), (".", 0)):
        assert cli.main([f"--protos={source}", "--output_dir=out"]) == status
        assert why in "".join(capsys.readouterr())
