"""Which of a project's files are compiled, and with which headers."""

from gen_esb.shape_functions.sources import SourceTree, without_rivals

SHAPE = "IMPL_OP_INFERSHAPE(%s).InferShape(f);"


def tree_of(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return SourceTree([folder])


def names(folder, files):
    return [file.path.removeprefix(f"{folder}/") for file in files]


def test_only_files_that_matter_to_the_librarys_operators_are_compiled(tmp_path):
    tree = tree_of(
        tmp_path,
        {
            "a.cpp": "\ufeff// 形状\r\nIMPL_OP_INFERSHAPE(A)\r\n  .InferShape(f);\r\n",
            "a_def.cpp": 'Input("x").ValueDepend(REQUIRED); OP_ADD(A);',
            "a_tiling.cpp": "IMPL_OP_OPTILING(A).Tiling(f); IMPL_OP(A).Tiling(f);",
            "b.cpp": '#include "macros.h"\nSAME_SHAPE(B)',
            "b_old_mac.cpp": "// A comment\r" + SHAPE % "B",
            "c.cpp": f"/* {SHAPE % 'C'} */",
            "c_def.cpp": 'Input("x").ValueDepend(REQUIRED); OP_ADD(C);',
            "excluded.cpp": SHAPE % "Excluded",
            "macros.h": "#define SAME_SHAPE(op) \\\r\n  " + SHAPE % "op",
            "tests/a.cpp": SHAPE % "A",
        },
    )
    assert names(tmp_path, tree.shape_files({"A", "B", "C"})) == ["a.cpp", "a_def.cpp", "b.cpp", "b_old_mac.cpp"]


def test_the_version_beside_the_prototype_counts(tmp_path):
    types = "IMPL_OP(A).InferDataType(f);"
    files = {"new/host/a.cpp": SHAPE % "A", "new/graph/a.cpp": types, "old/host/a.cpp": SHAPE % "A"}
    tree = tree_of(tmp_path, files | {"old/graph/a.cpp": types, "both.cpp": SHAPE % "A" + SHAPE % "B"})
    kept = without_rivals(tree.shape_files({"A", "B"}), lambda contested: {"A": f"{tmp_path}/old/graph/a.h"})
    assert names(tmp_path, kept) == ["old/graph/a.cpp", "old/host/a.cpp", "both.cpp"]


def test_the_nearest_copy_of_a_header_counts(tmp_path):
    source = '#include "base/log.h"\n#include "register/op_def.h"\n#include "infershape_reduce_util.h"\n#include "no.h"'
    copies = ["a/inc/base/log.h", "b/op_kernel/base/log.h", "stub/register/op_def.h", "c/infershape_reduce_util.h"]
    files = {"b/host/b.cpp": source, "b/inc/base/log.h": "#include <deep.h>", "common/deep.h": ""}
    tree, missing = tree_of(tmp_path, files | dict.fromkeys(copies, "")), []
    assert tree.include_dirs(f"{tmp_path}/b/host/b.cpp", [], missing.append) == [
        f"{tmp_path}/b/inc",
        f"{tmp_path}/common",
    ]
    assert missing == ["no.h"]
