"""The extension with an installed CANN's own headers and libgraph. Running, compiling and ACL are still recorded."""

import os
from pathlib import Path

import pytest

from support.air import decode
from support.cann import folder_from
from support.recorder import LIBRARIES, Recording, build_extension, build_libraries

GRAPH = """
    import numpy as np
    from esgen import DataType, Format, GraphBuilder, Session, Tensor
    builder = GraphBuilder("weights")
    graph = builder.build_and_reset([builder.create_input(0) + builder.create_const(np.arange(5, dtype=np.float32))])
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home, folder = folder_from("ASCEND_HOME_PATH"), tmp_path_factory.mktemp("real-graph")
    build_libraries(folder, home / "include", names=[name for name in LIBRARIES if name != "graph"])
    (folder / "libgraph.so").symlink_to(home / "lib64/libgraph.so")
    build_extension(folder, home / "include", folder)
    return folder


@pytest.fixture
def cann(built, tmp_path, monkeypatch):
    recording = Recording(tmp_path / "log", built)
    monkeypatch.setenv("RECORDER_LOG", str(recording.log))
    monkeypatch.setenv("PYTHONPATH", f"{built}{os.pathsep}{Path(__file__).parents[1]}", prepend=os.pathsep)
    yield recording
    assert not recording.faults


def constants(air):
    return [op.attr["value"].t.data for op in decode(air).graph[0].op if op.type == "Const"]


@pytest.mark.parametrize("use", ["Session().add_graph(0, graph)", "graph.compile('m', soc_version='A')"])
def test_ge_loads_the_graph(cann, use):
    printed = cann.python(f"{GRAPH}    {use}\n    print(np.arange(5, dtype=np.float32).tobytes().hex())")
    assert {op.type for op in decode(cann.air).graph[0].op} == {"Data", "Const", "Add", "NetOutput"}
    assert constants(cann.air) == [bytes.fromhex(printed)]


def test_ge_keeps_the_wiring_of_a_loop(cann):
    cann.python("""
        from esgen import Session
        from support.recorder import graph_with_loop
        Session().add_graph(0, graph_with_loop())
    """)
    inputs = [op for graph in decode(cann.air).graph[1:] for op in graph.op if op.type == "Data"]
    assert ["_parent_node_index" in op.attr for op in inputs] == [True, True]


def test_tensors_pass_through_ges_own(cann):
    printed = cann.python(f"""{GRAPH}
    tensors = [Tensor(np.ones(shape, dtype)) for shape in [(), (0,), (2, 3)] for dtype in "?bHiqefdD"]
    tensors.append(Tensor(b"ab", data_type=DataType.DT_INT4, shape=[3]))
    tensors.append(Tensor(b"abcd", data_type=DataType.DT_BF16, format=Format.FORMAT_NHWC, shape=[1, 2, 1, 1]))
    with Session() as session:
        for number, tensor in enumerate(tensors):
            session.add_graph(number, graph)
            print(session.run_graph(number, [tensor]) == [tensor])
    """)
    assert printed.split() == ["True"] * 29
