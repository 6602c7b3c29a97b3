"""EsgenSaveGraph wires each While in the file that GE wrote. The wiring itself needs no CANN."""

import pytest

from esgen import Graph, GraphBuilder, ops
from support import native
from support.air import assert_same_graph, decode, wired

WIRE = """
    #include <fstream>
    #include <sstream>
    #include "esgen_cann_loops.h"
    int main(int, char **argv) {
      std::stringstream model;
      model << std::ifstream(argv[1]).rdbuf();
      std::ofstream(argv[1]) << esgen::loops::Wire(model.str());
    }
"""


@pytest.fixture(scope="module")
def wire(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wire")
    (folder / "wire.cpp").write_text(WIRE)
    includes = [*native.INCLUDES, f"-I{native.CSRC / 'cann'}"]
    native.run("g++", "-std=c++17", *native.WARNINGS, *includes, folder / "wire.cpp", "-o", folder / "wire")

    def run(model):
        (folder / "model.air").write_bytes(model.SerializeToString())
        native.run(folder / "wire", folder / "model.air")
        return (folder / "model.air").read_bytes()

    return run


def subgraph(name, outputs_of):
    builder = GraphBuilder(name)
    return builder.build_and_reset(outputs_of(builder))


def loop(builder, name, body=lambda b: b.create_inputs(2), cond=lambda b: [ops.Less(*b.create_inputs(2))]):
    return ops.While(builder.create_inputs(2), 2, subgraph(f"{name}_test", cond), subgraph(f"{name}_step", body))


def as_ge_saves(graph):
    """GE writes a loop as it was built, without the wiring."""
    model = decode(graph)
    for each in model.graph:
        if each.op[-1].name.endswith("/unused_input"):
            del each.op[-1]
        for references in each.input, each.output, *(op.input for op in each.op):
            references[:] = [text.rpartition("/")[2] for text in references]
        for op in each.op:
            op.name = op.name.rpartition("/")[2]
            for holder in op, *op.input_desc:
                holder.attr.pop("_parent_node_index", None)
    return model


def test_nested_loops_are_wired_as_ges_pass_would(wire):
    graph = subgraph("top", lambda top: loop(top, "outer", body=lambda body: loop(body, "inner")))
    model = as_ge_saves(graph)
    assert model != decode(graph)
    assert_same_graph(wire(model), wired(model), exact=True)
    assert Graph.from_bytes(wire(model)).to_bytes() == graph.to_bytes()


def test_a_condition_without_inputs_gets_one(wire):
    graph = subgraph("top", lambda top: loop(top, "a", cond=lambda b: [b.create_const(False).set_name("unused_input")]))
    result = wire(as_ge_saves(graph))
    spare = decode(result).graph[1].op[-1]
    assert (spare.name, spare.type, "_parent_node_index" in spare.attr) == (
        "While_0_a_test/unused_input_",
        "Data",
        True,
    )
    assert Graph.from_bytes(result).to_bytes() == graph.to_bytes()


def test_a_wired_loop_stays_as_it_is(wire):
    model = decode(subgraph("top", lambda top: loop(top, "a")))
    assert decode(wire(model)) == model
