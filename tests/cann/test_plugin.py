"""The wheel of add_es_library_and_whl, as a plugin of CANN's own `ge.es`."""

import platform
import re
import sys
import textwrap
from pathlib import Path

import pytest

from gen_esb.cmake_steps import es_package
from support import ROOT, cann, native
from support.air import decode, normalised
from support.cann import run_on_cann
from support.cmake import run
from support.prototypes import reg_op

HERE = Path(__file__).parent
PYTEST = [sys.executable, "-B", "-m", "pytest", "-q", "-c", "/dev/null", "--noconftest", "-p", "no:cacheprovider"]
RUN_CASES = [*PYTEST, HERE / "plugin_cases.py"]
AWKWARD = '/** Has a """ quote \\n. */\n' + reg_op(
    "Awkward",
    "INPUT(lambda, T)",
    "INPUT(_operator, T)",
    "DYNAMIC_OUTPUT(in, T)",
    "OUTPUT(count, T)",
    "OUTPUT(_hidden, T)",
    'ATTR(from, String, "")',
)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """OUTPUT_PATH of the package `es_mine`, which is installed in `site/`."""
    project = cann.project(tmp_path_factory.mktemp("plugin") / "my project")
    project.write("protos.cc", f'#include "{ROOT}/tests/portable/protos.h"\n{AWKWARD}')
    body = """
        add_library(protos OBJECT EXCLUDE_FROM_ALL protos.cc)
        add_es_library_and_whl(ES_LINKABLE_AND_ALL_TARGET es_mine OPP_PROTO_TARGET protos OUTPUT_PATH out VERSION ${V})
    """
    project.define(body, find=cann.FIND_MODULE)
    for version in ("1.0", "2.5rc1"):
        project.configure(V=version)
        cann.build(project)
    cann.install_wheel(project.binary / "out/whl", project.binary / "out/site")
    return project.binary / "out"


def python(code, package):
    return run_on_cann(sys.executable, "-c", textwrap.dedent(code), packages=[package / "site"]).splitlines()[-1]


def test_the_wheel_is_honest_and_whole(package):
    assert [path.name for path in (package / "whl").iterdir()] == [
        f"es_mine-2.5rc1-py3-none-linux_{platform.machine()}.whl"
    ]
    assert "PATH" not in run("readelf", "-d", package / "site/es_mine/libes_mine.so")


def test_calls(package):
    run_on_cann(*RUN_CASES, packages=[package / "site"])


def test_calls_through_the_adapter_without_cann(tmp_path):
    """The adapter for CANN runs on the portable classes of the same names, and the plugin on a stand-in for `ge`."""
    (tmp_path / "awkward.h").write_text(AWKWARD)
    generated, library = tmp_path / "generated", tmp_path / "libes_mine.so"
    shards = native.generate(
        generated, ROOT / "tests/portable/protos.h", tmp_path / "awkward.h", flags=["--module_name=mine"]
    )
    # With the standard library read first, the adapter keeps the runtime's string ABI.
    flags = ["-fPIC", "-include", "bits/stdc++.h"]
    objects = native.compile_objects([generated / "esgen_cann.cpp"], tmp_path, flags=flags)
    objects += native.compile_objects(shards, tmp_path, flags=["-fPIC"])
    headers = "".join(path.read_text() for path in generated.glob("es_*_c.h"))
    link_names = re.findall(r"ESGEN_LINK_NAME\(((\w+)\.\w+)\)", headers)
    plain_names = [f"-Wl,--defsym={name}=esgen_{link_name}" for link_name, name in link_names]
    native.run("g++", "-shared", "-Wl,-Bsymbolic", *objects, *plain_names, native.runtime_library(), "-o", library)

    wheel = tmp_path / "es_mine-1-py3-none-any.whl"
    es_package.pack("es_mine", generated, library, wheel)
    cann.install_wheel(tmp_path, tmp_path / "site")
    run(*RUN_CASES, PYTHONPATH=f"{tmp_path / 'site'}:{HERE / 'stand_in'}", RUNTIME=native.runtime_library())


def test_the_package_may_be_imported_before_ge(package):
    code = """
        from es_mine import Bias
        import ge.es, sys
        from ge.es.mine import *
        print(ge.es.mine.Bias is Bias, Sink.__name__, GraphBuilder is ge.es.GraphBuilder, "esgen" in sys.modules)
    """
    assert python(code, package) == "True Sink True False"


def test_our_plugin_and_the_original_build_one_graph(package):
    code = f"""
        import ge.es
        theirs, builder = ge.es.get_plugin("{cann.installed_package()[3:]}"), ge.es.GraphBuilder("mixed")
        x = ge.es.mine.Bias(theirs.Mul(ge.es.mine.Norm(builder.create_input(0)), 2.0), [1.0])
        graph = builder.build_and_reset([x - x])
        print(*[node.name for node in graph.get_all_nodes()])
    """
    assert python(code, package) == "input_0 Norm_0 Const_1 Mul_2 Const_3 Bias_4 Sub_5 NetOutput_mixed"


@pytest.mark.parametrize("imports", ["import ge.es, esgen.ops", "import esgen.ops, ge.es"])
def test_esgen_and_ge_share_a_process_but_no_tensors(package, imports):
    code = f"""
        {imports}
        import pytest
        ours, theirs = esgen.GraphBuilder("a"), ge.es.GraphBuilder("b")
        a, b = ours.create_input(0), theirs.create_input(0)
        for mix in (lambda: a + b, lambda: b + a, lambda: esgen.ops.Add(a, b), lambda: ge.es.mine.Add(b, a)):
            pytest.raises(TypeError, mix)
        graphs = ours.build_and_reset([esgen.ops.Add(a, a)]), theirs.build_and_reset([ge.es.mine.Add(b, b)])
        print(*[node.name for graph in graphs for node in graph.get_all_nodes()])
    """
    assert python(code, package) == "input_0 Add_0 NetOutput_a input_0 Add_0 NetOutput_b"


def test_the_flat_folder_finds_its_library_on_the_loader_path(package, tmp_path):
    native.generate(tmp_path / "flat", ROOT / "tests/portable/protos.h", flags=["--module_name=mine"])
    code = "from flat.es_mine_ops import Bias; from ge.es import *; print(Bias(GraphBuilder().create_input(0)).name)"
    assert "Bias_0" in run_on_cann(sys.executable, "-c", code, packages=[tmp_path], libraries=[package / "lib64"])
    assert "cannot load the libes_mine.so" in run_on_cann(sys.executable, "-c", code, packages=[tmp_path], fails=True)


def test_every_operator_gives_the_node_that_the_original_gives(tmp_path_factory, tmp_path):
    theirs, site = cann.installed_package()[3:], cann.built_in_package(tmp_path_factory) / "site"
    for plugin, other in (("ours", theirs), (theirs, "ours")):
        script = [sys.executable, HERE / "call_every_operator.py", plugin, other, tmp_path / f"{plugin}.air"]
        print(plugin, run_on_cann(*script, packages=[site]).splitlines()[-1])
    assert len(decode(tmp_path / "ours.air").graph[0].op) > 300
    models = [normalised(tmp_path / f"{plugin}.air") for plugin in ("ours", theirs)]
    nodes = [[op for graph in model.graph for op in graph.op] for model in models]
    assert [ours.name for ours, original in zip(*nodes, strict=True) if ours != original] == []
