"""Generated C and C++ on GE's real graph and ES libraries."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gen_esb.resources import share_dir
from support import ROOT, cann, native
from support.air import assert_same_as_ge_saved, assert_same_graph, decode
from support.cann import run_on_cann
from support.cmake import prototype, run
from support.prototypes import reg_op

HERE = Path(__file__).parent
ARITHMETIC = "".join(
    reg_op(name, "INPUT(x1, T)", "INPUT(x2, T)", "OUTPUT(y, T)") for name in ("Add", "Sub", "Mul", "Div")
)
PRINT_TYPES = """
    #include <cstdio>
    #include "es_graph_builder.h"
    {includes}
    int {main}() {{
      ge::es::EsGraphBuilder builder("g");
      const auto x = builder.CreateInput(0);
      const auto graph = builder.BuildAndReset({{{expression}}});
      for (const ge::GNode &node : graph->GetDirectNode()) {{
        ge::AscendString type;
        node.GetType(type);
        std::printf("%s ", type.GetString());
      }}
      return 0;
    }}
"""


def compile_program(program, *inputs):
    run_on_cann("g++", *cann.compile_flags(), *native.WARNINGS, *inputs, *cann.link_flags(), "-o", program)
    return program


def generate_library(folder, *protos, compiler="g++"):
    """Uses the flat output folder and nothing else, as a user of the original's command line does."""
    flags = [*cann.compile_flags(), *native.WARNINGS, "-Wshadow"]  # as the operator repositories compile
    run(sys.executable, "-m", "gen_esb", *(f"--protos={path}" for path in protos), f"--output_dir={folder}")
    run_on_cann(
        compiler, *flags, "-fPIC", "-shared", *folder.glob("*.cpp"), *cann.link_flags(), "-o", folder / "libops.so"
    )
    return [f"-I{folder}", "-Wl,--no-as-needed", folder / "libops.so"]


def test_the_reference_programs_give_the_reference_graphs(reference_dir, tmp_path):
    graphs = reference_dir / "graphs"
    operators = generate_library(tmp_path / "ops", share_dir() / "ops", graphs / "programs/attrs_proto.h")

    def build_and_run(source):
        run_on_cann(compile_program(tmp_path / source.stem, source, *operators), cwd=tmp_path)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build_and_run, graphs.glob("programs/*.cc")))

    references = {path.name: path for path in graphs.glob("*.air")}
    assert len(references) == 21
    # When that reference was made, `x + y` reached CANN's failing EsAdd, so it lacks the sum.
    del references["add_default_inputs.air"]
    assert [op.type for op in decode(tmp_path / "add_default_inputs.air").graph[0].op][2:] == ["Add", "NetOutput"]
    for name, reference in references.items():
        assert_same_graph(tmp_path / name, reference, exact=True)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_calls(compiler, tmp_path):
    operators = generate_library(tmp_path / "ops", ROOT / "tests/portable/protos.h", compiler=native.require(compiler))
    sources = [HERE / "calls.cpp", ROOT / "tests/portable/main.cpp"]
    run_on_cann(compile_program(tmp_path / "calls", "-fsanitize=address", *sources, *operators), cwd=tmp_path)


def test_arithmetic_reaches_our_library_however_it_is_linked(tmp_path):
    project = cann.project(tmp_path / "my project")
    project.write("protos.h", ARITHMETIC)
    project.write("other.h", prototype("Other"))
    expression = "(x + x) * x / x - x"
    project.write("main.cpp", PRINT_TYPES.format(includes="", main="main", expression=expression))
    project.write("inner.cpp", PRINT_TYPES.format(includes="", main="Inner", expression=expression))
    project.write("outer.cpp", "int Inner();\nint main() { return Inner(); }")
    project.define("""
        add_link_options(-Wl,--as-needed -Wl,--gc-sections)
        add_compile_options(-ffunction-sections -fdata-sections)
        esgen_add_library(es_other STATIC PROTOS other.h)
        foreach(type STATIC SHARED)
          esgen_add_library(es_${type} ${type} PROTOS protos.h)
          add_executable(direct_${type} main.cpp)
          target_link_libraries(direct_${type} PRIVATE es_other es_${type})
          foreach(between STATIC SHARED)
            add_library(${between}_${type} ${between} inner.cpp)
            target_link_libraries(${between}_${type} PRIVATE es_${type})
            add_executable(via_${between}_${type} outer.cpp)
            target_link_libraries(via_${between}_${type} PRIVATE ${between}_${type})
          endforeach()
        endforeach()
    """)
    project.configure()
    cann.build(project)
    programs = [*project.binary.glob("direct_*"), *project.binary.glob("via_*")]
    assert len(programs) == 6
    for program in programs:
        assert run_on_cann(program) == "Data Add Mul Div Sub NetOutput ", program.name


def test_a_call_reaches_the_version_of_its_header(tmp_path):
    project = cann.project(tmp_path / "versions")
    project.write("a.h", prototype("Pad2", "ATTR(left, Int, 0)", "ATTR(right, Int, 0)"))
    project.write("b.h", prototype("Pad2", "ATTR(right, Int, 0)", "ATTR(left, Int, 0)"))
    project.write(
        "main.cpp",
        """
        #include HEADER
        int main() {
          ge::es::EsGraphBuilder builder("g");
          int64_t right = 0;
          ge::es::Pad2(builder.CreateInput(0), 7, 3).GetProducer()->GetAttr("right", right);
          return right != 7;
        }
        """,
    )
    project.define("""
        add_link_options(-Wl,--as-needed)
        foreach(type STATIC SHARED)
          esgen_add_library(es_a_${type} ${type} PROTOS a.h)
          esgen_add_library(es_b_${type} ${type} PROTOS b.h)
          add_executable(app_${type} main.cpp)
          target_compile_definitions(app_${type} PRIVATE HEADER="es_b_${type}_ops.h")
          target_link_libraries(app_${type} PRIVATE es_a_${type} es_b_${type})
        endforeach()
    """)
    project.configure()
    cann.build(project)
    for kind in ("STATIC", "SHARED"):
        run_on_cann(project.binary / f"app_{kind}")


def test_our_library_mixes_with_one_of_cann(tmp_path):
    theirs = cann.installed_package()
    (tmp_path / "mine.h").write_text(prototype("Mine"))
    includes = '#include "es_Mul.h"\n#include "es_Mine.h"\nusing namespace ge::es;'
    source = PRINT_TYPES.format(includes=includes, main="main", expression="Mine(Mul(Mine(x), 2.0f) + x)")
    (tmp_path / "main.cpp").write_text(source)
    ours = generate_library(tmp_path / "ops", tmp_path / "mine.h")
    headers = f"-isystem{cann.home() / 'include/es' / theirs}"
    program = compile_program(tmp_path / "main", tmp_path / "main.cpp", headers, *ours, f"-l{theirs}")
    assert run_on_cann(program) == "Data Mine Const Mul Add Mine NetOutput "


def test_every_installed_operator_compiles_and_links(tmp_path_factory, tmp_path):
    package = cann.built_in_package(tmp_path_factory)
    headers = package / "include/es_ours"
    exported = set(run("nm", "-D", "--defined-only", "--format=just-symbols", package / "lib64/libes_ours.so").split())
    operators = {name for name in exported if name.startswith("Es") and not name.startswith("Esgen")}
    assert len(operators) == (headers / "es_ours_ops_c.h").read_text().count("#include") > 1000
    assert not [name for name in exported if "esgen" in name]

    source = PRINT_TYPES.format(includes='#include "es_ours_ops.h"', main="main", expression="ge::es::Relu(x)")
    (tmp_path / "main.cpp").write_text(source)
    program = compile_program(tmp_path / "main", tmp_path / "main.cpp", f"-I{headers}", package / "lib64/libes_ours.a")
    assert run_on_cann(program) == "Data Relu NetOutput "


@pytest.fixture(scope="module")
def reload_with_ge(tmp_path_factory):
    program = compile_program(tmp_path_factory.mktemp("reload") / "reload", HERE / "reload.cpp")

    def reload(path, folder):
        copy = folder / f"{path.parent.name}_{path.name}.again"
        run_on_cann(program, path, copy)
        return copy

    return reload


def test_ge_reads_the_portable_backend_as_it_reads_itself(reload_with_ge, reference_dir, tmp_path):
    graphs = reference_dir / "graphs"
    includes = [tmp_path / "ops"]
    shards = native.generate(tmp_path / "ops", share_dir() / "ops", graphs / "programs/attrs_proto.h")
    operators = native.compile_objects(shards, tmp_path / "objects", includes=includes)
    references = [path for path in sorted(graphs.glob("*.air")) if path.stem != "add_default_inputs"]
    assert references

    def compare(reference):
        source = graphs / "programs" / f"{reference.stem}.cc"
        run(native.build_program(tmp_path / source.stem, [source, *operators], includes=includes), cwd=tmp_path)
        return reload_with_ge(tmp_path / reference.name, tmp_path), reload_with_ge(reference, tmp_path)

    with ThreadPoolExecutor(2) as pool:
        for ours, theirs in pool.map(compare, references):
            assert_same_as_ge_saved(ours, theirs)


def test_ge_loads_a_graph_from_python(reload_with_ge, tmp_path):
    from esgen import GraphBuilder
    from esgen.ops import If, MatMul, Split

    def branch(name, factor):
        inner = GraphBuilder(name)
        return inner.build_and_reset([inner.create_input(0) * factor])

    builder = GraphBuilder("main")
    x = builder.create_input(0, shape=[4, 4])
    left, right = Split(0, MatMul(x, x, transpose_x2=True), 2, num_split=2)
    graph = builder.build_and_reset(If(left, [right], 1, branch("then", 2.0), branch("else", 3.0)))
    graph.save_to_air(str(tmp_path / "main.air"))

    def outline(model):
        return [(g.name, op.name, op.type, list(op.input), list(op.subgraph_name)) for g in model.graph for op in g.op]

    reloaded = decode(reload_with_ge(tmp_path / "main.air", tmp_path))
    assert outline(reloaded) == outline(decode(tmp_path / "main.air"))
    assert [g.name for g in reloaded.graph] == ["main", "then", "else"]
