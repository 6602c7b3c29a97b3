"""Fuzzes each reader under ASan and UBSan, for as many seconds as ESGEN_FUZZ_SECONDS says."""

import json
import os
import re
from collections.abc import MutableSequence

import pytest
from google.protobuf import text_format

from support import ROOT
from support.air import as_text, decode
from support.air_samples import convolution, foreign_model, loop
from support.native import CSRC, SANITIZERS, compile_objects, one_unit_per_folder, run
from support.offline_models import compress, merge_weights, om
from support.random_graphs import random_graph


def as_om(model):
    weights = merge_weights(model.graph[0])
    compress(model)
    return om((model, weights))


def as_json(message):
    """As `atc --mode=1` writes it: a map is a list of keys and values."""

    def value_of(field, value):
        if field.message_type and field.message_type.GetOptions().map_entry:
            return [
                {"key": key, "value": each if isinstance(each, str) else as_json(each)} for key, each in value.items()
            ]
        convert = as_json if field.message_type else lambda each: each.hex() if isinstance(each, bytes) else each
        return list(map(convert, value)) if isinstance(value, MutableSequence) else convert(value)

    return {field.name: value_of(field, value) for field, value in message.ListFields()}


FORMATS = {
    "air": lambda model: model.SerializeToString(),
    "dump": lambda model: re.sub(r"\n +", " ", as_text(model)).encode(),
    "om": as_om,
    "json": lambda model: json.dumps(as_json(model), separators=(",", ":")).encode(),
    "torchair": lambda model: text_format.MessageToString(model.graph[0], indent=0).encode(),
}


@pytest.mark.slow
def test_fuzzing_finds_nothing(tmp_path):
    units = one_unit_per_folder(CSRC / "portable", tmp_path)
    flags = [*SANITIZERS, "-O1", "-fsanitize=fuzzer"]
    sources = [unit for unit in units if unit.stem in ("core", "registry", "infer", "io")]
    sources.append(ROOT / "tests/air/fuzz_reader.cpp")
    objects = compile_objects(sources, tmp_path, includes=[CSRC / "portable"], compiler="clang++", flags=flags)
    run("clang++", *flags, *objects, "-o", tmp_path / "fuzz")

    samples = [convolution(), loop(), foreign_model(), *(random_graph(seed, size=1) for seed in range(10))]
    limits = ["-seed=1", "-max_len=12000", f"-max_total_time={os.environ.get('ESGEN_FUZZ_SECONDS', 5)}"]
    for name, encode in FORMATS.items():
        (tmp_path / name).mkdir()
        for number, sample in enumerate(samples):
            (tmp_path / name / str(number)).write_bytes(encode(decode(sample)))
        runs = int(re.search(r"Done (\d+) runs", run(tmp_path / "fuzz", name, *limits, cwd=tmp_path).stderr)[1])
        print(f"{name}: {runs} inputs")
        assert runs > 200
