"""Thousands of real prototypes generate, compile without a warning and link."""

import pytest

from support import native, torch_npu

SOURCES = {
    "torch_npu": (lambda request: torch_npu.prototypes_header(), 1700),
    "headers": (lambda request: request.getfixturevalue("cann81_headers"), 1631),
    "registry": (lambda request: request.getfixturevalue("reference_dir") / "registry-8.1", 1631),
}
MAIN = """
#include "es_all_ops.h"
int main() {
  ge::es::EsGraphBuilder builder("corpus");
  return ge::es::Relu(ge::es::Add(builder.CreateInput(0), 1.0f)).GetCTensorHolder() == nullptr;
}
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("source", SOURCES)
def test_every_operator_compiles(request, tmp_path, source, compiler):
    find, at_least = SOURCES[source]
    generated = tmp_path / "generated"
    shards = native.generate(generated, find(request), flags=["--no_ge_plugin"])
    (tmp_path / "main.cpp").write_text(MAIN)
    (tmp_path / "plain.c").write_text('#include "es_all_ops_c.h"\n')
    sources = [*shards, tmp_path / "main.cpp", tmp_path / "plain.c"]
    program = native.build_program(tmp_path / "main", sources, includes=[generated], compiler=compiler)
    native.run(program)
    assert native.run("nm", program).stdout.count(" W esgen_Es") >= at_least
