"""Each tutorial is followed step by step, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT
from support.wheels import Venv, native_install

BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def follow(name, folder, programs):
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    printed, compared = None, 0
    for language, title, body in BLOCK.findall((ROOT / f"docs/guide/{name}.md").read_text()):
        if title:
            (folder / title).write_text(body)
        elif language == "sh":
            done = subprocess.run(["bash", "-ec", body], cwd=folder, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            printed = done.stdout
        else:
            assert printed == body
            compared += 1
    assert compared > 0


@pytest.mark.parametrize("name", ["model", "pass"])
def test_tutorial(name, tmp_path):
    follow(name, tmp_path, Path(sys.executable).parent)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["operator", "model", "pass"])
def test_tutorial_in_an_environment_with_only_the_wheel(name, tmp_path, fresh_environment):
    follow(name, tmp_path, fresh_environment.folder / "bin")


@pytest.fixture(scope="module")
def fresh_environment(tmp_path_factory):
    wheel, _ = native_install(tmp_path_factory)
    venv = Venv.create(tmp_path_factory.mktemp("venv"))
    venv.pip("install", f"{wheel}[cpu]")
    return venv
