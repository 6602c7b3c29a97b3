"""Running the programs that a cross build needs."""

from __future__ import annotations

import shlex
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from gen_esb.diagnostics import InputError


def require(program: str, remedy: str) -> None:
    if shutil.which(program) is None:
        raise InputError(f"{program} is not on PATH; {remedy}")


def run(*command: str | Path, env: Mapping[str, str] | None = None) -> None:
    status = subprocess.run(command, env=env, check=False).returncode
    if status != 0:
        raise InputError(f"exit status {status} from: {shlex.join(map(str, command))}")
