"""Projects that were written for the original build with nothing changed but the module path.

ESGEN_GE_SOURCE_DIR and ESGEN_OPS_NN_SOURCE_DIR name checkouts of CANN's `ge` and `ops-nn` repositories.
"""

import ast
import os
import re
import sys

import pytest

from gen_esb.readers import read_operators
from gen_esb.readers.opp import installed_sources
from support import cann
from support.cann import run_on_cann

EXAMPLES = [
    "control_edge",
    "control_op",
    "dynamic_input",
    "dynamic_output",
    "hccl_ep",
    "hccl_tp",
    "normal_attributes",
    "normal_input",
    "operator_overload",
    "operator_overload_async",
    "optional_input",
    "private_attributes",
    "transformer",
    "transformer_nz",
]


def require_prototype(operator, parameter):
    """Some examples use parameters that older operator packages lack."""
    cann.home()
    op = read_operators(installed_sources(), only=[operator]).operators[operator]
    if parameter not in [item.name for item in (*op.inputs, *op.attrs)]:
        pytest.skip(f"the installed {operator} has no '{parameter}' yet")


def original_is_installed():
    """Whether CANN has the original's `es_all`, made from the prototypes that ours is made from."""
    return (cann.home() / "lib64/libes_all.so").exists() and not os.environ.get("ASCEND_CUSTOM_OPP_PATH")


def build_example(path, tmp_path):
    """The examples append CANN's folder to CMAKE_MODULE_PATH, so ours comes first without any edit."""
    project = cann.project(cann.folder_from("ESGEN_GE_SOURCE_DIR") / "examples" / path)
    settings = [f"-D{name}={value}" for name, value in project.tools.settings.items()]
    binary = tmp_path / "build"
    output = run_on_cann("cmake", "-S", project.source, "-B", binary, f"-DESGEN_PYTHON={sys.executable}", *settings)
    assert "ESGen backend: cann" in output
    run_on_cann("cmake", "--build", binary, "-j2")
    return binary


def dump(folder, *command, **paths):
    folder.mkdir()
    run_on_cann(*command, cwd=folder, **paths)
    dumps = [path.read_text() for path in sorted(folder.glob("ge_onnx_*.pbtxt"))]
    assert dumps
    return [sorted(text.splitlines()) for text in dumps]


@pytest.mark.parametrize("example", [*(f"es/{name}/cpp" for name in EXAMPLES), "custom_es_api"])
def test_cpp_example(example, tmp_path):
    if "hccl_ep" in example:
        require_prototype("GroupedMatmulFinalizeRouting", "offset")
    if "transformer" in example:
        require_prototype("TopKV2", "indices_dtype")
    binary = build_example(example, tmp_path)
    ours = dump(tmp_path / "ours", binary / "sample", libraries=[binary / "output/lib64"])
    if original_is_installed():
        assert ours == dump(tmp_path / "original", binary / "sample", libraries=[cann.home() / "lib64"])


@pytest.fixture(scope="module")
def plugin_of_the_examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("es_all")
    cann.install_wheel(build_example("es/control_op/python", folder) / "output/whl", folder / "site")
    return folder / "site"


def graph_building_part(script):
    """The script without what needs a device, ending with a dump of each graph that it builds."""
    tree = ast.parse(script.read_bytes())
    offline = ("ge.es", "ge.graph", "typing")
    kept = [
        node
        for node in tree.body
        if isinstance(node, ast.FunctionDef)
        or (isinstance(node, ast.Assign) and not isinstance(node.value, ast.Call))
        or (isinstance(node, ast.Import) and node.names[0].name != "acl")
        or (isinstance(node, ast.ImportFrom) and node.module.startswith(offline))
    ]
    builders = [node.name for node in kept if re.fullmatch(r"build_\w+_graph", getattr(node, "name", ""))]
    calls = [f"{name}().dump_to_file(format=DumpFormat.kOnnx, suffix='{name}')" for name in builders]
    return "\n".join(["from __future__ import annotations", *map(ast.unparse, kept), *calls])


@pytest.mark.parametrize("example", [name for name in EXAMPLES if name != "operator_overload_async"])
def test_python_example(example, plugin_of_the_examples, tmp_path):
    if example == "hccl_ep":
        require_prototype("GroupedMatmulFinalizeRouting", "offset")
    (script,) = (cann.folder_from("ESGEN_GE_SOURCE_DIR") / "examples/es" / example).glob("python/src/make_*.py")
    code = graph_building_part(script)
    check = f"\nimport ge.es; assert ge.es.all.__file__.startswith({str(plugin_of_the_examples)!r})"
    ours = dump(tmp_path / "ours", sys.executable, "-c", code + check, packages=[plugin_of_the_examples])
    if original_is_installed():
        assert ours == dump(tmp_path / "original", sys.executable, "-c", code)


def test_a_fusion_pass_of_ops_nn_compiles(tmp_path):
    """As in ops-nn's own build, es_nn comes from a source that its script merges, and es_math from a stub."""
    ops_nn = cann.folder_from("ESGEN_OPS_NN_SOURCE_DIR")
    project = cann.project(tmp_path / "passes")
    project.define(
        """
        file(GLOB headers "${NN}/*/*/op_graph/*_proto.h")
        list(FILTER headers EXCLUDE REGEX /examples/)
        set(merged "${CMAKE_BINARY_DIR}/ops_proto_nn.cpp")
        add_custom_command(OUTPUT "${merged}" VERBATIM COMMAND "${ESGEN_PYTHON}" "${NN}/scripts/util/merge_proto.py"
          ${headers} "${NN}/common/inc/op_graph/op_nn_proto_extend.h" --output-file "${merged}")
        add_custom_target(merge DEPENDS "${merged}")
        add_library(proto_nn SHARED "${merged}")
        add_dependencies(proto_nn merge)
        add_library(proto_math SHARED "${NN}/common/stub/op_graph/math_proto_stub.cpp")
        foreach(module nn math)
          add_es_library_and_whl(ES_LINKABLE_AND_ALL_TARGET es_${module} OPP_PROTO_TARGET proto_${module}
            OUTPUT_PATH "${CMAKE_BINARY_DIR}/es_packages")
        endforeach()

        add_library(pass OBJECT "${NN}/index/bucketize_v2/op_graph/fusion_pass/bucketize_v2_fusion_pass.cpp")
        target_include_directories(pass PRIVATE "${NN}" "${CANN_ROOT}/include/op_common" "${CANN_ROOT}/pkg_inc/base")
        target_link_libraries(pass PRIVATE es_nn es_math)
        add_dependencies(pass build_es_nn build_es_math)
        """,
        find=cann.FIND_MODULE,
    )
    project.configure(NN=ops_nn)
    cann.build(project, "pass")
    (compiled,) = project.binary.glob("CMakeFiles/pass.dir/**/*.o")
    assert {"EsBucketizeV2", "EsCast"} <= set(run_on_cann("nm", "--undefined-only", compiled).split())
