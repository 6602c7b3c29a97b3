"""Graph.compile, against a compiler whose models are the text of their global options."""

from pathlib import Path

import pytest

from esgen import Session
from esgen.npu import CannError
from support.recorder import graph_with_inputs, graph_with_loop

GRAPH = graph_with_inputs({"shape": [2]})


def files(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in folder.rglob("*")}


def test_calls_come_in_order_each_with_its_own_options(cann, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pickle.py").write_text("raise SystemExit(9)")  # The compiling process must not import from here.
    graph = graph_with_loop()
    both = {"ge.exec.precision_mode": "force_fp16"}
    options = both | {"ge.host_env_cpu": "aarch64", "input_format": "ND"}
    assert graph.compile("new/loop.v1", soc_version="A", options=options) == Path("new/loop.v1.om")
    assert list(files(tmp_path / "new")) == ["loop.v1.om"]
    steps = ["aclgrphBuildInitialize", "LoadFromFile", "aclgrphBuildModel", "aclgrphSaveModel", "aclgrphBuildFinalize"]
    assert cann.calls() == steps
    assert cann.options("aclgrphBuildInitialize") == both | {"ge.host_env_cpu": "aarch64", "ge.socVersion": "A"}
    assert cann.options("aclgrphBuildModel") == both | {"input_format": "ND"}
    assert cann.air.read_bytes() == graph.to_bytes()


def test_one_process_compiles_for_several_chips_beside_a_session(cann, tmp_path):
    with Session():
        for chip in "AB":
            GRAPH.compile(tmp_path / f"{chip}.om", soc_version=chip)
    assert files(tmp_path) == {"A.om": "ge.socVersion=A", "B.om": "ge.socVersion=B"}


@pytest.mark.parametrize("folder", ["models", "my.omega"])
def test_a_model_that_ge_names_after_the_platform_replaces_the_old_one(cann, tmp_path, monkeypatch, folder):
    monkeypatch.setenv("RECORDER_OUTPUT", "platform")
    model = tmp_path / folder / "m.om"
    model.parent.mkdir()
    model.write_text("old")
    assert GRAPH.compile(model, soc_version="A") == model
    assert files(tmp_path) == {folder: False, f"{folder}/m.om": "ge.socVersion=A"}


def test_external_weights_join_those_beside_the_file_that_a_link_names(cann, tmp_path, monkeypatch):
    monkeypatch.setenv("RECORDER_OUTPUT", "weights")
    (tmp_path / "real/weight").mkdir(parents=True)
    (tmp_path / "real/weight/other").write_text("kept")
    (tmp_path / "link.om").symlink_to("real/m.om")
    GRAPH.compile(tmp_path / "link.om", soc_version="A")
    weights = {"weight": False, "weight/other": "kept", "weight/weight_1": "weights"}
    assert files(tmp_path / "real") == {"m.om": "ge.socVersion=A", **weights}
    assert (tmp_path / "link.om").is_symlink()


@pytest.mark.parametrize(
    ("variable", "value", "message", "finalised"),
    [
        ("RECORDER_FAIL", "aclgrphBuildInitialize", "aclgrphBuildInitialize failed with code 0xFFFFFFFF: E99999", 0),
        ("RECORDER_FAIL", "LoadFromFile", "LoadFromFile failed", 1),
        ("RECORDER_FAIL", "aclgrphSaveModel", "aclgrphSaveModel failed", 1),
        ("RECORDER_CRASH", "aclgrphSaveModel", "killed by signal 9", 0),
        ("RECORDER_OUTPUT", "nothing", "wrote 0 models", 1),
    ],
)
def test_a_failure_leaves_the_old_model_and_nothing_else(
    cann, tmp_path, monkeypatch, variable, value, message, finalised
):
    monkeypatch.setenv(variable, value)
    (tmp_path / "m.om").write_text("old")
    with pytest.raises(RuntimeError, match=message):
        GRAPH.compile(tmp_path / "m.om", soc_version="A")
    assert files(tmp_path) == {"m.om": "old"}
    assert cann.calls().count("aclgrphBuildFinalize") == finalised


def test_a_crash_after_the_work_is_done_does_not_cost_the_model(cann, tmp_path, monkeypatch):
    monkeypatch.setenv("RECORDER_CRASH", "exit")
    assert GRAPH.compile(tmp_path / "m", soc_version="A").read_text() == "ge.socVersion=A"


def test_a_mistyped_option_is_an_error(cann, tmp_path):
    with pytest.raises(CannError) as caught:
        GRAPH.compile(tmp_path / "m", soc_version="A", options={"input_fromat": "ND"})
    assert (caught.value.call, caught.value.text) == ("aclgrphBuildModel", "unsupported option input_fromat")


@pytest.mark.parametrize(
    ("output", "arguments", "error"),
    [
        ("m", {"soc_version": ""}, ValueError),
        ("m", {"soc_version": 910}, TypeError),
        ("m", {"soc_version": "A", "options": {"ge.socVersion": "B"}}, ValueError),
        ("m", {"soc_version": "A", "options": {"log": 1}}, TypeError),
        ("out/", {"soc_version": "A"}, IsADirectoryError),
        (".", {"soc_version": "A"}, IsADirectoryError),
    ],
)
def test_bad_arguments_are_refused_before_compiling(cann, tmp_path, monkeypatch, output, arguments, error):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error):
        GRAPH.compile(output, **arguments)
    assert not cann.calls() and not files(tmp_path)
