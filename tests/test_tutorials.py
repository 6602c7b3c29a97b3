"""Each tutorial is followed step by step, in an empty folder. In the output, "..." stands for any text."""

import os
import re
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

from support import ROOT
from support.onnx_cases import parsed
from support.wheels import Venv, native_install

BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def follow(name, folder, programs, start=""):
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    printed, compared = None, 0
    page = (ROOT / f"docs/guide/{name}.md").read_text()
    for language, title, body in BLOCK.findall(page, page.index(start)):
        if title:
            (folder / title).write_text(body)
        elif language == "sh":
            done = subprocess.run(["bash", "-ec", body], cwd=folder, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            printed = done.stdout
        else:
            assert re.fullmatch(".*".join(map(re.escape, body.split("..."))), printed, re.DOTALL), printed
            compared += 1
    assert compared > 0


def test_the_pass_tutorial(tmp_path):
    follow("pass", tmp_path, Path(sys.executable).parent)


@pytest.mark.slow
@pytest.mark.skipif("ASCEND_OPP_PATH" not in os.environ, reason="needs CANN's kernel tables")
def test_the_model_tutorial(tmp_path):
    """It downloads the model."""
    pytest.importorskip("transformers")
    pytest.importorskip("onnxscript")
    follow("model", tmp_path, Path(sys.executable).parent)


def test_the_model_tutorial_s_pass_on_a_small_model(tmp_path):
    nodes = " ".join(f"x{index + 1} = Gelu(x{index})" for index in range(6))
    onnx.save(parsed(f"(float[4,64] x0) => (float[4,64] x6) {{ {nodes} }}", 20), tmp_path / "minilm.onnx")
    follow("model", tmp_path, Path(sys.executable).parent, start="## 4.")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["operator", "pass"])
def test_tutorial_in_an_environment_with_only_the_wheel(name, tmp_path, fresh_environment):
    follow(name, tmp_path, fresh_environment.folder / "bin")


@pytest.fixture(scope="module")
def fresh_environment(tmp_path_factory):
    wheel, _ = native_install(tmp_path_factory)
    venv = Venv.create(tmp_path_factory.mktemp("venv"))
    venv.pip("install", f"{wheel}[cpu]")
    return venv
