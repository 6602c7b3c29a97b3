"""A user's pybind11 module works on Python's builders and graphs."""

import gc
import sys
from pathlib import Path

import pybind11
import pytest

from esgen import DataType, Graph, GraphBuilder, GraphError, Tensor, attr_scope, control_dependency_scope
from esgen.ops import Relu
from support.cmake import Project, prototype, run
from support.python_package import imported
from support.shared import shared_folder


def build(folder, library_type="STATIC", **settings):
    project = Project(folder / "project")
    project.write("own.h", prototype("Own", "OPTIONAL_INPUT(bias, TensorType::ALL())", "ATTR(level, Int, 3)"))
    project.define(
        f"""
        esgen_add_library(es_own {library_type} PROTOS own.h)
        set(PYBIND11_FINDPYTHON ON)
        find_package(pybind11 CONFIG REQUIRED)
        pybind11_add_module(extension NO_EXTRAS "{Path(__file__).with_name("extension.cpp")}")
        target_compile_options(extension PRIVATE -Wall -Wextra -Werror)
        target_link_libraries(extension PRIVATE es_own ESGen::pybind11)
        """,
        languages="CXX",
    )
    project.configure(pybind11_DIR=pybind11.get_cmake_dir(), Python_EXECUTABLE=sys.executable, **settings)
    project.build("extension")
    return project.binary


@pytest.fixture(scope="module", params=["STATIC", pytest.param("SHARED", marks=pytest.mark.slow)])
def folder(request, tmp_path_factory):
    made = shared_folder(tmp_path_factory, f"extension-{request.param}", lambda folder: build(folder, request.param))
    return Project(made / "project").binary


@pytest.fixture(scope="module")
def cpp(folder):
    with imported(folder, "extension") as module:
        yield module


def test_both_languages_add_to_one_graph(cpp):
    builder = GraphBuilder()
    x = cpp.input(builder, 0, DataType.DT_FLOAT16)
    assert x.get_owner_builder() is builder
    y = cpp.own(Relu(x), None)
    assert [each.node for each in cpp.reversed((x, y))] == [y.node, x.node]
    graph = cpp.build(builder, Relu(y))
    assert [node.type for node in graph.nodes] == ["Data", "Relu", "Own", "Relu", "NetOutput"]
    assert graph == x.node.graph and cpp.find(graph, y.name) == y.node and cpp.find(graph, "absent") is None
    assert graph.inputs[0].get_output_desc(0).data_type is DataType.DT_FLOAT16
    assert Graph.from_bytes(graph.to_bytes()).find_node_by_name(y.name).all_attrs == {"level": 3}
    assert cpp.own(graph.outputs[0].tensor, None).node.graph == graph


def test_tensors_cross(cpp):
    value = Tensor([1, 2], data_type=DataType.DT_INT8)
    assert cpp.value(cpp.constant(cpp.new_builder(), value).node) == value


def test_scopes_cover_the_nodes_of_cpp(cpp, x):
    first = Relu(x)
    with attr_scope({"_stream": 2}), control_dependency_scope([first]):
        y = cpp.own(x, x)
    assert (y.node.attrs, y.node.control_inputs, first.node.attrs) == ({"_stream": 2}, [first.node], {})


def test_a_scope_inside_a_callback_wins(cpp, x):
    def inner(tensor):
        with attr_scope({"_stream": 1}):
            return Relu(tensor)

    with attr_scope({"_stream": 2}):
        y = cpp.around(x, inner)
    assert (y.node.attrs, y.node.input(0).node.attrs) == ({"_stream": 2}, {"_stream": 1})


def test_python_sees_the_graph_that_cpp_copies_or_loads(cpp, builder, x, tmp_path):
    source, copy, loaded = builder.build_and_reset([Relu(x)]), Graph(), Graph()
    source.save_to_air(tmp_path / "g.air")
    assert cpp.copy_from(copy, source) == cpp.load(loaded, str(tmp_path / "g.air")) == 0
    assert copy.outputs[0].node.type == loaded.outputs[0].node.type == "Relu"


def test_a_failure_is_raised_whatever_the_function_returns(cpp, x, capfd):
    y = cpp.own(x, None)
    with pytest.raises(GraphError, match="Own: input 'bias' belongs to another builder"):
        cpp.own(x, GraphBuilder().create_input(0))
    with pytest.raises(TypeError, match="'level' has type Int, not String"):
        cpp.set_text(y.node, "level")
    with pytest.raises(GraphError, match="would make a cycle"):
        cpp.connect(x.node.graph, y.node, x.node)
    with pytest.raises(IndexError, match="thrown"):
        cpp.fail_and_throw(x, x)
    with pytest.raises(TypeError, match=r"esgen\.TensorHolder"):
        cpp.own(x.node, None)
    assert cpp.recover(x.get_owner_builder()).node.type == "Const"
    assert capfd.readouterr().err == ""


def test_results_keep_their_builder_and_stored_holders_do_not(cpp):
    y = cpp.own(cpp.input(cpp.new_builder(), 0, DataType.DT_FLOAT), None)
    cpp.store(y)
    gc.collect()
    assert cpp.use_stored().node.inputs[0].source.node == y.node
    del y
    gc.collect()
    for function in (cpp.use_stored, cpp.orphan):
        with pytest.raises(GraphError, match="builder that was destroyed"):
            function()


def test_another_release_is_an_import_error(folder):
    code = "import datetime, esgen._core; esgen._core.bridge = datetime.datetime_CAPI; import extension"
    assert "ImportError: this extension was built with ESGen" in run(sys.executable, "-c", code, cwd=folder, fails=True)


@pytest.mark.slow
def test_another_string_abi_is_an_import_error(tmp_path):
    folder = build(tmp_path, CMAKE_CXX_FLAGS="-D_GLIBCXX_USE_CXX11_ABI=0")
    error = run(sys.executable, "-c", "import extension", cwd=folder, fails=True)
    assert "ImportError" in error and "_GLIBCXX_USE_CXX11_ABI=0, but Python has" in error
