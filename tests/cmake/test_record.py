"""The wheel's record of the prototypes of esgen.ops."""

import shutil

from gen_esb.cmake_steps.record import record
from gen_esb.readers import read_operators
from support import ROOT, torch_npu
from support.cmake import prototype


def assert_recorded(tmp_path, *sources):
    (tmp_path / "ops.request").write_text("\n".join(f"--protos={source}" for source in sources))
    record(str(tmp_path / "ops"), str(tmp_path / "record"))
    before, after = (read_operators(paths).operators for paths in (sources, [tmp_path / "record"]))
    assert after == before
    assert [(op.doc, op.type_symbols, op.rule) for op in after.values()] == [
        (op.doc, op.type_symbols, op.rule) for op in before.values()
    ]


def test_operators_with_rules_are_read_back_as_they_were(tmp_path):
    protos = shutil.copytree(ROOT / "ops", tmp_path / "protos")
    (protos / "mine.h").write_text(prototype("Mine"))
    (protos / "mine.rules").write_text("@rule\ndef Mine(x):\n    return like(x)\n")
    assert_recorded(tmp_path, protos)


def test_real_prototypes_are_read_back_as_they_were(tmp_path):
    assert_recorded(tmp_path, torch_npu.prototypes_header())


def test_those_of_cann_are_read_back_as_they_were(tmp_path, cann81_headers):
    assert_recorded(tmp_path, cann81_headers)
