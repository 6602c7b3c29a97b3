"""SHAPE_FUNCTIONS of esgen_add_library, and `esgen new --from` with Ascend C sources."""

import shutil
import sys

import pytest

from esgen.commands import main
from support.cmake import Project, run
from support.prototypes import reg_op, write_tree

PROGRAM = """
#include <stdio.h>
#include "es_PoolRows_c.h"

int main(void) {
  EsCGraphBuilder *builder = EsCreateGraphBuilder("g");
  const int64_t shape[] = {2, 6};
  EsCTensorHolder *x = EsCreateGraphInputWithDetails(builder, 0, "x", NULL, C_DT_FLOAT, C_FORMAT_ND, shape, 2);
  EsCTensorHolder *scalar = EsCreateScalarFloat(builder, 1);
  printf("%d %d", EsPoolRows(x, 3) != NULL, EsPoolRows(scalar, 3) != NULL);
  EsDestroyGraphBuilder(builder);
  return 0;
}
"""


def test_a_bad_file_costs_only_its_operators_a_warning(vendor):
    warnings = [
        line.rpartition("/")[2] for line in (vendor.source / "log").read_text().split("\n") if "warning" in line
    ]
    assert len(warnings) == 3
    assert warnings[0].startswith("infershape.cpp: warning: NotRegistered: the registration was not compiled")
    assert warnings[1].startswith("not_compiled.cpp:3:")
    assert "NotCompiled: not_compiled.cpp is left out" in warnings[1]
    assert "NotLinked: not_linked.cpp is left out: InAnotherProject is not defined" in warnings[2]


def test_the_commands_use_an_installed_package(vendor, tmp_path):
    vendor.python(f"""
import esgen, es_vendor
builder = esgen.GraphBuilder("g")
x = builder.create_input(0, shape=[2, 3])
builder.build_and_reset([es_vendor.Stub(x), es_vendor.ByChip(x)]).save_to_air({str(tmp_path / "g.air")!r})
""")
    path = str(vendor.binary / "python")
    printed = run(sys.executable, "-B", "-m", "esgen", "check", tmp_path / "g.air", PYTHONPATH=path)
    assert "gives ?[2, 3] for 'y', but the rule gives float32[2]" in printed


def test_an_operator_that_is_read_as_text_uses_the_packages_function(vendor):
    printed = vendor.python(f"""
import esgen, es_vendor
from esgen.graph.rules import for_soc
from gen_esb.readers import read_operators
from pathlib import Path
operators = read_operators([Path({str(vendor.source / "vendor")!r})]).operators
builder = esgen.GraphBuilder("g")
y = esgen.declare_operator(operators["ByChip"]).function(builder.create_input(0, shape=[2]))
graph = builder.build_and_reset([y])
(node,) = [node for node in graph.nodes if node.type == "ByChip"]
with for_soc(graph, "950"):
    print(node.output(0).shape)
print(node.output(0).shape)
""")
    assert printed == "(950,)\nNone"


def test_new_copies_each_file_and_uses_sources_in_place(vendor, tmp_path):
    shutil.copytree(vendor.source / "vendor", tmp_path / "my $ops")
    for name in "AB":
        (tmp_path / f"{name}.h").write_text(f"REG_OP({name}).OUTPUT(y, T).OP_END_FACTORY_REG({name})")
    sources = [f"--from={tmp_path / name}" for name in ("A.h", "my $ops/op_host", "B.h")]
    assert main(["new", str(tmp_path / "mine"), *sources]) == 0
    assert sorted(path.name for path in (tmp_path / "mine/protos").iterdir()) == ["A.h", "B.h"]
    assert """
  PROTOS protos "../my \\$ops/op_host"
  SHAPE_FUNCTIONS "../my \\$ops/op_host"
  INCLUDE_DIRS "../my \\$ops/common/inc"
""" in (tmp_path / "mine/CMakeLists.txt").read_text()


def test_new_takes_no_header_from_a_project_next_door(vendor, tmp_path):
    shutil.copytree(vendor.source / "vendor/op_host", tmp_path / "download")
    shutil.copytree(vendor.source / "vendor/common", tmp_path / "unrelated")
    assert main(["new", str(tmp_path / "mine"), f"--from={tmp_path / 'download'}"]) == 0
    assert "INCLUDE_DIRS" not in (tmp_path / "mine/CMakeLists.txt").read_text()


def test_new_keeps_the_options_that_settle_what_is_read(tmp_path):
    text = '#include "tiling/tiling_api.h"\n#if !defined(NEW_CHIP) && SIZE == 2\n%s#endif\n'
    write_tree(tmp_path, {"ops/a.h": text % reg_op("A", "OUTPUT(y, T)"), "ops/old one/a.h": reg_op("A", "INPUT(x, T)")})
    new = ["new", str(tmp_path / "mine"), f"--from={tmp_path / 'ops'}", "--define=SIZE=2"]
    assert main(new) == 1
    assert main([*new, "--ignore_protos=old *"]) == 0
    assert '../ops\n  IGNORE_PROTOS "old *"\n  DEFINES SIZE=2\n' in (tmp_path / "mine/CMakeLists.txt").read_text()


def test_new_refuses_two_files_of_one_name(tmp_path, capsys):
    for name in "AB":
        (tmp_path / name).mkdir()
        (tmp_path / name / "op.h").write_text(f"REG_OP({name}).OUTPUT(y, T).OP_END_FACTORY_REG({name})")
    assert main(["new", str(tmp_path / "mine"), f"--from={tmp_path}/A/op.h", f"--from={tmp_path}/B/op.h"]) == 1
    assert ("has the same name" in capsys.readouterr().err, (tmp_path / "mine").exists()) == (True, False)


@pytest.mark.slow
def test_c_calls_follow_edits_and_strict_fails_the_build(vendor, tmp_path):
    project = Project(tmp_path / "my project")
    shutil.copytree(vendor.source / "vendor/op_host", project.source / "op_host")
    project.write("main.c", PROGRAM)
    project.define("""
        esgen_add_library(es_pool PROTOS op_host SHAPE_FUNCTIONS op_host OPS PoolRows STRICT)
        add_executable(main main.c)
        target_link_libraries(main es_pool)
    """)
    project.configure()
    project.build()
    assert "PoolRows: InferShape in op_host/pool_rows.cpp crashed" in (printed := project.run("main"))
    assert printed.endswith("1 0")
    assert "Linking" not in project.build()

    header = project.source / "op_host/pool_rows_tiling.h"
    header.write_text(header.read_text() + 'static_assert(false, "broken");\n')
    for _ in range(2):
        assert "error: PoolRows: pool_rows.cpp is left out: static assertion failed: broken" in project.build(
            fails=True
        )
