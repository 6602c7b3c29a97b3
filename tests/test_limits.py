"""Input far past a limit is refused with its cause, by a process that has little memory and little time."""

import os
import resource
import subprocess
import sys

import pytest

from support.air_samples import nested_model
from support.prototypes import reg_op

GEN_ESB = ["-m", "gen_esb", "--output_dir=out", "--protos"]
CONVERT = ["-m", "esgen", "convert", "--to=readable"]
SINGLEOP = ["-m", "esgen", "singleop", "check"]
SPLIT = "from esgen import GraphBuilder, ops; ops.Split(0, GraphBuilder().create_input(0), 10**9, num_split=10**9)"

MACRO_BOMB = "#define M0 1\n" + "".join(f"#define M{n + 1} M{n} + M{n} + M{n} + M{n}\n" for n in range(25))
ALIASES = "".join(f"[&a{n} " for n in range(25)) + "[1, 1]" + "".join(f", *a{n}, *a{n}]" for n in reversed(range(25)))
ALIAS_BOMB = f"ops:\n- op: Relu\n  inputs: {{x: {{dtype: float, value: {ALIASES}}}}}\n"
WIDE_SWEEP = "ops:\n- op: Relu\n  sweep:\n" + "".join(f"    v{n}: [1, 2, 3, 4, 5, 6]\n" for n in range(20))

# A number stands for an empty file of that size.
CASES = {
    "huge.h": (GEN_ESB, 8 << 30, "128 MiB"),
    "nested.h": (GEN_ESB, reg_op("A", f"INPUT(x, {'(' * 10**6}{')' * 10**6})"), "deeper than 32"),
    "macros.h": (GEN_ESB, MACRO_BOMB + reg_op("A", "ATTR(k, Int, M25)"), "limit"),
    "operators.json": (GEN_ESB, "[" * 10**6, "nest"),
    "huge.air": (CONVERT, 8 << 30, "2 GiB"),
    "claimed.air": (CONVERT, b"\x3a\xff\xff\xff\xff\x07", "cut"),
    "nested.air": (CONVERT, lambda: nested_model(5000).SerializeToString(), "more than 1000 deep"),
    "aliases.yaml": (SINGLEOP, ALIAS_BOMB, "1,000,000 elements"),
    "sweep.yaml": (SINGLEOP, WIDE_SWEEP, "limit"),
    "split.py": ([], SPLIT, "from 0 to 4194304"),
}


def cap_resources():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.parametrize("name", CASES)
def test_refused_under_a_cap(name, tmp_path):
    command, content, cause = CASES[name]
    content = content() if callable(content) else content
    with (tmp_path / name).open("wb") as file:
        if isinstance(content, int):
            file.truncate(content)
        else:
            file.write(content.encode() if isinstance(content, str) else content)

    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}  # Each thread reserves address space.
    options = {"cwd": tmp_path, "env": environment, "preexec_fn": cap_resources, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, *command, name], check=False, **options)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "MemoryError" not in done.stderr
