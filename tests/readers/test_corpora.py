"""Whole sets of real prototypes."""

import pytest

from gen_esb.diagnostics import InputError
from gen_esb.readers.operators_json import format_operators
from support import torch_npu
from support.prototypes import read_text, read_with_warnings


def test_cann81_headers_give_the_original_registry_byte_for_byte(cann81_headers, reference_dir):
    registry = reference_dir / "registry-8.1"
    expected = (registry / "registry/8.1.RC1/operators.json").read_text(encoding="utf-8")
    for source in (cann81_headers, registry):
        catalog, warnings = read_with_warnings(source, strict=True)
        assert (len(catalog.operators), warnings) == (1641, [])
        assert format_operators(catalog.operators.values()).split("\n") == expected.split("\n")


def test_torch_npu_prototypes_survive_a_registry(tmp_path):
    catalog, warnings = read_with_warnings(torch_npu.prototypes_header(), strict=True)
    assert (len(catalog.operators), warnings) == (1733, [])
    assert read_text(tmp_path, format_operators(catalog.operators.values()), "operators.json") == catalog.operators


def test_the_typos_in_torch_npu_are_all_found():
    with pytest.raises(InputError) as caught:
        read_with_warnings(torch_npu.verbatim_header(), strict=True)
    assert str(caught.value).count(": error: ") == 14
