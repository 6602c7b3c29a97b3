"""After any change, one build brings the library, the headers and the Python package up to date."""

import os
import re
import shutil
import sys

from support.cmake import prototype, run

LIST_OPERATORS = "import es_mine; print(*(name for name in dir(es_mine) if name.startswith('Op')))"


def operators(project):
    """The operators, once it is checked that library, headers, stub and Python module agree on them."""
    library = set(re.findall(r" [TW] esgen_Es(Op\w+)", run("nm", project.binary / "libes_mine.a")))
    headers = {path.name[3:-4] for path in (project.binary / "esgen/es_mine").glob("es_Op*_c.h")}
    stub = set(re.findall(r"def (Op\w+)", (project.binary / "python/es_mine/__init__.pyi").read_text()))
    assert library == headers == stub == set(project.python(LIST_OPERATORS).split())
    return library


def compiled(build_output):
    return re.findall(r"Building C\w* object (.*)", build_output)


def test_each_kind_of_change_needs_one_build(project):
    project.define("esgen_add_library(es_mine PROTOS protos PYTHON)", languages="CXX")
    project.write("protos/a.h", prototype("OpA") + prototype("OpB"))
    project.configure()
    project.build()
    assert operators(project) == {"OpA", "OpB"}

    project.write("protos/a.h", prototype("OpA") + prototype("OpRenamed"))
    project.build()
    assert operators(project) == {"OpA", "OpRenamed"}

    added = project.write("protos/new folder/c.h", prototype("OpC") + prototype("OpD"))
    project.build()
    assert operators(project) == {"OpA", "OpRenamed", "OpC", "OpD"}

    project.define("esgen_add_library(es_mine PROTOS protos EXCLUDE_OPS OpD PYTHON)", languages="CXX")
    project.build()
    assert operators(project) == {"OpA", "OpRenamed", "OpC"}

    added.unlink()
    project.build()
    assert operators(project) == {"OpA", "OpRenamed"}

    project.write("protos/many.h", "".join(prototype(f"OpMany{number}") for number in range(140)))
    project.build()
    assert len(operators(project)) == 142

    project.write("protos/a.h", prototype("OpA", 'ATTR(mode, String, "edited")') + prototype("OpRenamed"))
    output = project.build()
    assert len([name for name in compiled(output) if "/es_mine.dir/" in name]) == 1
    assert b"edited" in (project.binary / "libes_mine.a").read_bytes()
    assert '"edited"' in (project.binary / "esgen/es_mine/es_OpA.h").read_text()
    assert "'edited'" in project.python("import es_mine, inspect; print(inspect.signature(es_mine.OpA))")

    project.configure()
    assert compiled(project.build()) == []


def test_changes_that_file_times_do_not_show_need_one_build(project):
    def defaults():
        project.build("es_mine")
        return set(re.findall(r"mode (\w+)", (project.binary / "libes_mine.a").read_text("latin-1")))

    def write_as_old(name, text):
        os.utime(project.write(name, text), (1e9, 1e9))

    def op(name, mode):
        return prototype(name, f'ATTR(mode, String, "mode {mode}")')

    project.define("esgen_add_library(es_mine PROTOS protos INCLUDE_DIRS first second)\ninstall(TARGETS es_mine)")
    project.write("protos/b;c.h", op("OpB", "b1"))
    guarded = '#if __has_include("deep/mode.h")\n#include "deep/mode.h"\n#else\n#define MODE "mode none"\n#endif\n'
    project.write("protos/a.h", guarded + prototype("OpA", "ATTR(mode, String, MODE)"))
    project.configure()
    assert defaults() == {"none", "b1"}

    write_as_old("second/deep/mode.h", '#define MODE "mode appeared"')
    assert defaults() == {"appeared", "b1"}
    write_as_old("first/deep/mode.h", '#define MODE "mode shadowing"')
    assert defaults() == {"shadowing", "b1"}
    write_as_old("protos/b;c.h", op("OpB", "b2"))
    assert defaults() == {"shadowing", "b2"}
    write_as_old("protos/b;c.h", op("OpC", "b3"))
    assert defaults() == {"shadowing", "b3"}
    project.install(project.binary / "prefix")
    assert [path.name for path in sorted(project.binary.glob("prefix/include/es_Op?.h"))] == ["es_OpA.h", "es_OpC.h"]


def test_rules_come_change_and_go_with_one_build(ninja_project):
    def source():
        ninja_project.build("es_mine")
        return (ninja_project.binary / "esgen/es_mine/es_OpA.cpp").read_text()

    ninja_project.define("esgen_add_library(es_mine PROTOS protos/a.h)", languages="CXX")
    ninja_project.write("protos/a.h", prototype("OpA"))
    ninja_project.configure()
    versions = [source()]
    for result in ("like(x)", "tensor(x.dtype, [1])"):
        rules = ninja_project.write("protos/mine.rules", f"@rule\ndef OpA(x):\n    return {result}\n")
        versions.append(source())
    assert len(set(versions)) == 3
    rules.unlink()
    assert source() == versions[0]


def test_a_broken_prototype_stops_the_build_until_it_is_mended(project):
    project.define("esgen_add_library(es_mine PROTOS protos)", languages="CXX")
    header = project.write("protos/a.h", prototype("OpA"))
    project.configure()

    project.write("protos/a.h", prototype("OpA", "ATTR(axis, Int, kUnknown)"))
    assert re.search(rf"^{re.escape(str(header))}:4:\d+: error: .*kUnknown", project.build(fails=True), re.MULTILINE)

    project.write("protos/a.h", prototype("OpA", "ATTR(mended_axis, Int, 1)"))
    project.build()
    assert b"mended_axis" in (project.binary / "libes_mine.a").read_bytes()

    project.write("other.h", prototype("OpB"))
    shutil.rmtree(project.source / "protos")
    project.define("esgen_add_library(es_mine PROTOS other.h)", languages="CXX")
    project.build()


def test_builtin_operators_follow_their_prototypes(project):
    """These are generated while building, when the build tool has already looked at the headers."""
    project.define(
        """
        add_library(user OBJECT user.cpp)
        target_link_libraries(user PRIVATE ESGen::ops)
        set_target_properties(user PROPERTIES OPTIMIZE_DEPENDENCIES ON)
        """,
        languages="CXX",
    )
    project.write("user.cpp", '#include "es_OpA.h"\nauto Use(ge::es::EsTensorHolder x) { return ge::es::OpA(x); }\n')
    project.write("protos/a.h", prototype("OpA", 'ATTR(mode, String, "first default")'))
    project.configure(ESGEN_OPS_PROTOS=project.source / "protos")
    assert not (project.binary / "esgen/esgen_ops/es_OpA.h").exists()
    project.build("user", "esgen_ops")

    project.write("protos/a.h", prototype("OpA", 'ATTR(mode, String, "second default")'))
    project.build("user", "esgen_ops")
    for product in ("CMakeFiles/user.dir/user.cpp.o", "libesgen_ops.a"):
        assert b"second default" in (project.binary / product).read_bytes()

    project.write("protos/b.h", prototype("OpAdded"))
    project.build("user", "esgen_ops")
    assert "esgen_EsOpAdded" in run("nm", project.binary / "libesgen_ops.a")

    (project.source / "protos/a.h").touch()
    project.configure(ESGEN_OPS_PROTOS=project.source / "protos")
    assert compiled(project.build("user", "esgen_ops")) == []

    shutil.rmtree(project.binary / "esgen/esgen_ops/shards")
    project.build("user", "esgen_ops")


def test_a_new_release_in_the_history_adds_overloads(project):
    def archive(version, date, text):
        header = project.write(f"{version}.h", text)
        flags = [f"--protos={header}", f"--release_version={version}", f"--release_date={date}"]
        run(sys.executable, "-m", "gen_esb", "--es_mode=extract_history", f"--output_dir={registry}", *flags)

    registry = project.source / "history"
    old = prototype("OpA", "ATTR(axis, Int, 0)")
    new = old.replace(".OUTPUT", ".OPTIONAL_INPUT(bias, TensorType::ALL())\n.OUTPUT")
    project.define(
        """
        esgen_add_library(es_mine PROTOS a.h HISTORY history RELEASE_VERSION 3.0)
        add_library(user OBJECT user.cpp)
        target_link_libraries(user PRIVATE es_mine)
        set_target_properties(user PROPERTIES OPTIMIZE_DEPENDENCIES ON)
        """,
        languages="CXX",
    )
    project.write("a.h", new)
    project.write("user.cpp", '#include "es_OpA.h"\nauto Old(ge::es::EsTensorHolder x) { return ge::es::OpA(x, 1); }\n')
    archive("3.0", "2026-03-01", new)
    project.configure()
    project.build()
    header = project.binary / "esgen/es_mine/es_OpA.h"
    overloads = header.read_text().count(" OpA(")

    archive("2.0", "2026-01-01", old)
    project.build()
    assert header.read_text().count(" OpA(") > overloads
