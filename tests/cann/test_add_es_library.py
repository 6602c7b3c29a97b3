"""add_es_library's arguments, targets and output. None of this needs CANN: it also works on the portable backend."""

import json

import pytest

from support.cann import FIND_MODULE
from support.cmake import CMAKE_DIR, Project, Tools, prototype
from support.prototypes import write_tree

CALL = "add_es_library(ES_LINKABLE_AND_ALL_TARGET es_mine OPP_PROTO_TARGET protos OUTPUT_PATH out {})\n"
FOLDER = 'add_library(protos INTERFACE)\nset_property(TARGET protos PROPERTY INTERFACE_LIBRARY_OUTPUT_DIRECTORY "{}")\n'


def new_project(tmp_path, body, files, generator="Ninja"):
    settings = {"CMAKE_MODULE_PATH": CMAKE_DIR, "CANN_ROOT": tmp_path / "cann", "CMAKE_CXX_FLAGS": "-O0"}
    project = Project(tmp_path / "my project", Tools(generator, settings=settings))
    write_tree(project.source, files)
    project.define(body, find=FIND_MODULE, languages="CXX")
    return project


def operators_in(folder):
    return sorted(path.name[3:-4] for path in folder.glob("es_*_c.h") if path.name != "es_mine_ops_c.h")


def generated(project):
    project.build("generate_es_mine_code")
    return operators_in(project.binary / "es_mine_build/generated_code")


def test_sources_are_followed_into_their_headers(tmp_path):
    body = f"""
        add_library(settings INTERFACE)
        target_include_directories(settings INTERFACE "inc dir")
        target_compile_definitions(settings INTERFACE WITH_EXTRA)
        add_library(part OBJECT part.cpp)
        add_library(protos STATIC src/main.cc unused.h $<TARGET_OBJECTS:part>)
        target_link_libraries(protos PRIVATE settings)
        {CALL.format("EXCLUDE_OPS Gone,Lost Dropped")}
        target_sources(protos PRIVATE late.cc)
    """
    files = {
        "src/main.cc": '#include "graph/operator_reg.h"\n#include "near.h"\n#include "far.h"\n',
        "src/near.h": "".join(map(prototype, ["Near", "Gone", "Lost", "Dropped"])),
        "inc dir/far.h": f"#ifdef WITH_EXTRA\n{prototype('Extra')}#endif\n",
        "part.cpp": prototype("Part"),
        "late.cc": prototype("Late"),
        "unused.h": prototype("Unused"),
    }
    project = new_project(tmp_path, body, files)
    project.configure()
    assert generated(project) == ["Extra", "Late", "Near", "Part"]
    project.write("inc dir/far.h", prototype("Edited"))
    assert generated(project) == ["Edited", "Late", "Near", "Part"]

    record = project.binary / "es_mine_build/generated_code.inputs"
    last_run = record.stat().st_mtime_ns
    generated(project)
    assert record.stat().st_mtime_ns == last_run


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_source_that_the_build_makes(tmp_path, generator):
    body = f"""
        set(merged "${{CMAKE_BINARY_DIR}}/merged.cpp")
        add_custom_command(OUTPUT "${{merged}}" DEPENDS parts.txt
          COMMAND "${{CMAKE_COMMAND}}" -E copy "${{CMAKE_SOURCE_DIR}}/parts.txt" "${{merged}}" VERBATIM)
        add_custom_target(merge DEPENDS "${{merged}}")
        add_library(protos SHARED "${{merged}}")
        add_dependencies(protos merge)
        {CALL.format("")}
    """
    project = new_project(tmp_path, body, {"parts.txt": prototype("First")}, generator)
    project.configure()
    assert generated(project) == ["First"]
    project.write("parts.txt", prototype("Second"))
    assert generated(project) == ["Second"]


def test_a_folder_of_an_operator_package(tmp_path):
    files = {"split/op_graph/inc/a.h": prototype("Split"), "plain/op_proto/inc/a.h": prototype("Plain")}
    files |= {"opp/built-in/op_proto/inc/a.h": prototype("BuiltIn"), "opp/vendors/config.ini": "load_priority=v\n"}
    files |= {"opp/vendors/v/op_proto/inc/a.h": prototype("Vendor")}
    files |= {"json/operators.json": json.dumps({"operators": [{"op_type": "Extracted"}]})}
    project = new_project(tmp_path, FOLDER.format("${FOLDER}") + CALL.format(""), files)
    for folder, expected in {
        "split/op_proto": ["Split"],
        "plain/op_proto": ["Plain"],
        "opp/built-in/op_proto": ["BuiltIn", "Vendor"],
        "json": ["Extracted"],
    }.items():
        project.configure(FOLDER=folder)
        assert generated(project) == expected


def test_mistakes_are_named(tmp_path):
    project = new_project(tmp_path, "", {"inc/a.h": prototype("A")})
    for body, message in {
        CALL.format(""): "protos is not a target",
        "add_library(protos INTERFACE)\n" + CALL.format(""): "INTERFACE_LIBRARY_OUTPUT_DIRECTORY must name",
        CALL.format("OUTPUT elsewhere"): "unknown arguments: OUTPUT elsewhere",
        "add_es_library(OPP_PROTO_TARGET protos)": "are required",
        CALL.format("").replace("library(", "library_and_whl("): "but the backend is portable",
    }.items():
        project.define(body, find=FIND_MODULE, languages="CXX")
        assert message in " ".join(project.configure(fails=True).split())


@pytest.mark.slow
def test_one_build_brings_program_and_output_folder_up_to_date(tmp_path):
    body = FOLDER.format(".") + CALL.format("") + "add_executable(app app.cpp)\ntarget_link_libraries(app es_mine)"
    program = """
        #include <cstdio>
        #include "es_mine_ops.h"
        int main() {
          ge::es::EsGraphBuilder builder("g");
          int64_t k = -1;
          ge::es::Scale(builder.CreateInput(0), 5).GetProducer()->GetAttr("k", k);
          std::printf("%d", static_cast<int>(k));
        }
    """
    files = {"app.cpp": program, "inc/a.h": prototype("Scale", "ATTR(k, Int, 1)") + prototype("Old")}
    project = new_project(tmp_path, body, files)
    project.configure()
    project.build("app")
    output = project.binary / "out"
    assert project.run("app") == "5"
    assert sorted(path.name for path in (output / "lib64").iterdir()) == ["libes_mine.a", "libes_mine.so"]
    assert "Building" not in project.build()

    project.write("inc/a.h", prototype("Scale", "ATTR(k, Int, 2)") + prototype("Old"))
    assert project.build("app").count("Building") == 2  # One shard, and the program.

    (output / "include/es_mine/es_Own_c.h").write_text("// written by the user")
    project.write("inc/a.h", prototype("Scale", "ATTR(k, Int, 5)") + prototype("New"))
    project.build("app")
    assert project.run("app").endswith("-1")
    assert operators_in(output / "include/es_mine") == ["New", "Own", "Scale"]


@pytest.mark.slow
def test_release_variables_keep_a_history(tmp_path):
    def releases():
        index = json.loads((project.binary / "out/index.json").read_text())
        return [release["release_version"] for release in index["releases"]]

    def archived(version):
        text = (project.binary / f"out/registry/{version}/operators.json").read_text()
        return [operator["op_type"] for operator in json.loads(text)["operators"]]

    project = new_project(tmp_path, FOLDER.format(".") + CALL.format(""), {"inc/a.h": prototype("One")})
    project.configure(GE_ES_EXTRACT_HISTORY="ON", GE_ES_BRANCH_NAME="master")
    project.build()
    assert not (project.binary / "out/index.json").exists()

    project.configure(GE_ES_BRANCH_NAME="r1", GE_ES_RELEASE_VERSION="1.0", GE_ES_RELEASE_DATE="2026-01-01")
    project.build()
    project.write("inc/a.h", prototype("Two"))
    project.configure()
    project.build()
    assert (releases(), archived("1.0")) == (["1.0"], ["Two"])

    project.write("inc/a.h", prototype("Three"))
    project.configure(GE_ES_RELEASE_VERSION="2.0", GE_ES_RELEASE_DATE="2026-02-01")
    project.build()
    assert (releases(), archived("1.0"), archived("2.0")) == (["1.0", "2.0"], ["Two"], ["Three"])


def test_the_installed_history_shapes_the_overloads(tmp_path):
    x = {"name": "x", "type": "INPUT"}
    k = {"name": "k", "type": "Int", "required": False, "default_value": "0"}
    old = {"op_type": "Clip", "inputs": [x], "outputs": [{"name": "y", "type": "OUTPUT"}], "attrs": [k]}
    index = {"version": "1.0.0", "releases": [{"release_version": "1.0", "release_date": "2026-01-01"}]}
    registry = {
        "index.json": json.dumps(index),
        "registry/1.0/metadata.json": '{"release_version": "1.0"}',
        "registry/1.0/operators.json": json.dumps({"operators": [old]}),
    }
    write_tree(tmp_path / "cann/opp/history_registry/mine", registry)
    write_tree(tmp_path / "cann", {"include/graph/graph.h": ""})
    new = prototype("Clip", "OPTIONAL_INPUT(bound, TensorType::ALL())", "ATTR(k, Int, 0)")
    project = new_project(tmp_path, FOLDER.format(".") + CALL.format(""), {"inc/a.h": new})
    project.configure(GE_ES_RELEASE_VERSION="2.0", GE_ES_RELEASE_DATE="2026-06-01")
    generated(project)
    header = (project.binary / "es_mine_build/generated_code/es_Clip.h").read_text()
    assert header.count("inline EsTensorHolder Clip(") == 2
