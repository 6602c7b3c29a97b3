"""Runs the reader's fuzzer under ASan and UBSan, for as many seconds as ESGEN_FUZZ_SECONDS says."""

import os
import re

import pytest

from support import ROOT
from support.air_samples import convolution, foreign_model, loop
from support.native import CSRC, SANITIZERS, compile_objects, run
from support.random_graphs import random_graph


@pytest.mark.slow
def test_fuzzing_finds_nothing(tmp_path):
    sources = [path for folder in ("core", "registry", "io") for path in (CSRC / "portable" / folder).rglob("*.cpp")]
    flags = [*SANITIZERS, "-O1", "-fsanitize=fuzzer"]
    objects = compile_objects(
        [*sources, ROOT / "tests/air/fuzz_reader.cpp"],
        tmp_path,
        includes=[CSRC / "portable"],
        compiler="clang++",
        flags=flags,
    )
    run("clang++", *flags, *objects, "-o", tmp_path / "fuzz")

    for number, graph in enumerate([convolution(), loop(), *(random_graph(seed, size=1) for seed in range(20))]):
        graph.save_to_air(tmp_path / f"corpus/{number}")
    (tmp_path / "corpus/foreign").write_bytes(foreign_model().SerializeToString())
    seconds = os.environ.get("ESGEN_FUZZ_SECONDS", 10)
    log = run(
        tmp_path / "fuzz", "corpus", "-seed=1", "-max_len=12000", f"-max_total_time={seconds}", cwd=tmp_path
    ).stderr
    assert int(re.search(r"Done (\d+) runs", log)[1]) > 1000
