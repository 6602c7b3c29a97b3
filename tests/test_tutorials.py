"""Each tutorial is followed step by step, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT

BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("name", ["model", "pass", pytest.param("operator", marks=pytest.mark.slow)])
def test_tutorial(name, tmp_path):
    installed = str(tmp_path / "site-packages")  # Keeps what the tutorial installs out of this environment.
    environment = os.environ | {"PIP_TARGET": installed, "PIP_NO_DEPS": "1", "PYTHONPATH": installed}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    printed, compared = None, 0
    for language, title, body in BLOCK.findall((ROOT / f"docs/tutorials/{name}.md").read_text()):
        if title:
            (tmp_path / title).write_text(body)
        elif language == "sh":
            done = subprocess.run(["bash", "-ec", body], cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            printed = done.stdout
        else:
            assert printed == body
            compared += 1
    assert compared > 0
