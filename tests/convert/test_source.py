"""A graph goes to Python and to C++ and comes back equal."""

import ast
import os
import runpy
import sys
import types

import numpy as np
import pytest

from esgen import DataType, Graph, GraphBuilder, ops
from esgen.convert.source import LossError, SourceError, UnknownOperatorError, save_cpp, save_python
from esgen.prototypes import declare_operator
from esgen.testing import graph_differences
from gen_esb.readers import read_operators
from support import ROOT, random_graphs
from support.air import assert_same_as_ge_saved, assert_same_graph, decode
from support.air_samples import convolution, foreign_model, model, names_in, nested_model
from support.native import build_program, generate, run
from support.random_graphs import random_graph


@pytest.fixture(scope="module")
def starters():
    return read_operators([ROOT / "ops"]).operators


def through_python(graph, operators, folder, monkeypatch, **options):
    """The operators come from a package that needs no compiling."""
    package = types.ModuleType("es_declared")
    functions = [declare_operator(operator).function for operator in operators.values()]
    vars(package).update({function.__name__: function for function in functions})
    monkeypatch.setitem(sys.modules, "es_declared", package)
    save_python(graph, folder / "model.py", operators, packages=dict.fromkeys(operators, "es_declared"), **options)
    return runpy.run_path(folder / "model.py")["build"]()


def through_cpp(graphs, protos, folder):
    """One program holds all the generated ones, each in a namespace, since a compiler is slow to start."""
    used = sorted({node.type for graph in graphs for node in graph.get_all_nodes()})
    operators = read_operators(protos, only=used).operators
    shards = generate(folder / "ops", *protos, flags=[f"--ops={','.join(operators)}"])
    lines = ["#include <cstdlib>", '#include "es_all_ops.h"']
    calls = []
    for number, graph in enumerate(graphs):
        save_cpp(graph, folder / f"p{number}.cpp", operators)
        lines += [f"namespace p{number} {{", f'#include "p{number}.cpp"', "}"]
        calls.append(f'if (n == "{number}") return p{number}::main(argc - 1, argv + 1);')
    lines += ["int main(int argc, char **argv) {", "const std::string n = argv[1];", *calls, "}"]
    (folder / "all.cpp").write_text("\n".join(lines))
    program = build_program(folder / "all", [folder / "all.cpp", *shards], includes=[folder / "ops"])
    for number in range(len(graphs)):
        assert run(program, number, f"p{number}.air", cwd=folder).stderr == ""
    return [folder / f"p{number}.air" for number in range(len(graphs))]


def assert_equal(actual, expected):
    """A descriptor that a program sets gains a placement and a range, at their defaults."""
    models = [decode(actual), decode(expected)]
    for op in (op for each in models for graph in each.graph for op in graph.op):
        for desc in (*op.input_desc, *op.output_desc):
            desc.attr["placement"].i += 0
            desc.attr["shape_range"].list_list_int.SetInParent()
    assert_same_graph(*models)


def test_reference_graphs(reference_dir, tmp_path, monkeypatch):
    paths = sorted(reference_dir.glob("graphs/*.air"))
    graphs = list(map(Graph.load, paths))
    protos = [ROOT / "ops", reference_dir / "graphs/programs/attrs_proto.h"]
    operators = read_operators(protos).operators
    assert len(paths) == 21
    for path, graph, from_cpp in zip(paths, graphs, through_cpp(graphs, protos, tmp_path), strict=True):
        assert_same_as_ge_saved(from_cpp, path)
        assert_same_as_ge_saved(through_python(graph, operators, tmp_path, monkeypatch), path)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ESGEN_RANDOM_GRAPHS", 30))))
def test_random_graphs_through_python(seed, tmp_path, monkeypatch):
    graph = Graph.from_bytes(random_graph(seed).to_bytes())
    assert_equal(through_python(graph, random_graphs.operators(), tmp_path, monkeypatch), graph)


def test_random_graphs_through_cpp(tmp_path):
    graphs = [random_graph(seed) for seed in range(int(os.environ.get("ESGEN_RANDOM_GRAPHS", 30)) // 3)]
    graphs.append(refused_graph())
    for graph, from_cpp in zip(graphs, through_cpp(graphs, random_graphs.PROTOS, tmp_path), strict=True):
        assert_equal(from_cpp, graph)


def test_the_programs_read_like_handwritten_ones(tmp_path, starters):
    builder = GraphBuilder("top")
    best = ops.TopKV2(builder.create_input(0, name="scores", shape=[8]), np.int32(2), largest=False)
    graph = builder.build_and_reset([best.indices])
    save_python(graph, tmp_path / "top.py", starters)
    save_cpp(graph, tmp_path / "top.cpp", starters)
    assert """
    scores = builder.create_input(0, name='scores', shape=[8])
    const_0 = builder.create_const(2, data_type=DataType.DT_INT32)
    top_kv2_1 = TopKV2(scores, const_0, largest=False)
    return builder.build_and_reset([top_kv2_1.indices])
""" in (tmp_path / "top.py").read_text()
    assert """
  auto scores = builder.CreateInput(0, "scores", DT_FLOAT, FORMAT_ND, {8});
  auto const_0 = builder.CreateConst(std::vector<int32_t>{2}, {}, DT_INT32);
  auto top_kv2_1 = TopKV2(scores, const_0, /*sorted=*/true, /*dim=*/-1, /*largest=*/false);
  return builder.BuildAndReset({top_kv2_1.indices});
""" in (tmp_path / "top.cpp").read_text()
    assert names_in(tmp_path) == ["top.cpp", "top.py"]


def test_text_from_the_graph_stays_text(tmp_path, starters):
    text = "'\"\"\"''')\nplanted()\n#\\"
    builder = GraphBuilder(text)
    x = builder.create_input(0, name=text)
    x.node.set_attr(text, [text])
    source = decode(builder.build_and_reset([x]))
    source.graph[0].attr[text].bt = b"left out, with a comment"
    save_python(Graph.from_bytes(source.SerializeToString()), tmp_path / "m.py", starters, on_loss=lambda *_: None)
    nodes = list(ast.walk(ast.parse((tmp_path / "m.py").read_text())))
    assert [node.value for node in nodes if isinstance(node, ast.Constant)].count(text) == 4
    assert "planted" not in {node.func.id for node in nodes if isinstance(getattr(node, "func", None), ast.Name)}


def test_saving_again_leaves_the_earlier_programs_constants(tmp_path, starters):
    save_python(convolution(), tmp_path / "model.py", starters)
    earlier = (tmp_path / "model.py").rename(tmp_path / "earlier.py")
    builder = GraphBuilder()
    save_python(
        builder.build_and_reset([builder.create_const(range(54)).set_name("kernel")]), tmp_path / "model.py", starters
    )
    assert runpy.run_path(earlier)["build"]().to_bytes() == convolution().to_bytes()


def test_a_graph_from_another_writer(tmp_path, monkeypatch, starters):
    graph = through_python(Graph.from_bytes(foreign_model().SerializeToString()), starters, tmp_path, monkeypatch)
    cast = graph.outputs[0].node
    join = cast.inputs[0].source.node
    assert (cast.name, cast.attrs, cast.output().data_type) == ("model/cast", {"dst_type": 0}, DataType.DT_FLOAT)
    assert [(slot.name, slot.source.node.name) for slot in join.inputs] == [
        ("x0", "arg0_1"),
        ("x1", "arg0_1"),
        ("concat_dim", "axis"),
    ]
    assert graph.inputs[0].get_input_desc(0).shape_range == [(1, 64)]


def test_slots_without_names_go_by_position(tmp_path, monkeypatch, starters):
    builder = GraphBuilder()
    source = decode(builder.build_and_reset([ops.ConcatV2(builder.create_inputs(3), 0)]))
    expected = decode(source)
    for name in [name for name in source.graph[0].op[4].attr if name.startswith("_")]:
        del source.graph[0].op[4].attr[name]
    assert_same_graph(
        through_python(Graph.from_bytes(source.SerializeToString()), starters, tmp_path, monkeypatch), expected
    )


def test_a_node_whose_list_of_outputs_is_empty(tmp_path, monkeypatch, starters):
    builder = GraphBuilder()
    assert ops.Case(builder.create_input(0), [], 0, [GraphBuilder("branch").build_and_reset()]) == []
    graph = builder.build_and_reset()
    graph.find_node_by_name("Case_0").set_attr("_note", "kept")
    assert_same_graph(through_python(graph, starters, tmp_path, monkeypatch), graph)


def test_what_no_call_expresses_is_refused_or_reported(tmp_path, monkeypatch, starters):
    source = decode(convolution())
    source.graph[0].op[2].attr["binary"].bt = b"\0"
    graph = Graph.from_bytes(source.SerializeToString())
    with pytest.raises(LossError, match="node 'Conv2D_1' of type 'Conv2D': no call can express attribute 'binary'"):
        save_cpp(graph, tmp_path / "model.cpp", starters)
    assert names_in(tmp_path) == []

    warnings = []
    rebuilt = through_python(graph, starters, tmp_path, monkeypatch, on_loss=lambda cause, _: warnings.append(cause))
    assert_same_graph(rebuilt, convolution())
    assert len(warnings) == 1
    assert "# Left out: \"attribute 'binary'" in (tmp_path / "model.py").read_text()


@pytest.mark.parametrize(
    ("op", "error", "cause"),
    [
        ('type: "Mystery"', UnknownOperatorError, "no prototype"),
        ('type: "Relu" input: "a:0" input_desc {} output_desc {}', SourceError, "part of a cycle"),
        ('type: "Relu" input_desc {} output_desc {}', SourceError, "Relu.*'x'"),
        ('type: "Relu" output_desc {} output_desc {}', SourceError, "no place for output 1"),
        ('type: "If"', SourceError, "0 subgraphs cannot be shared out"),
        (
            'type: "Const" output_desc {} attr { key: "value" value { t { desc { dtype: DT_FLOAT } data: "a" } } }',
            SourceError,
            "has 1 bytes, where its type and shape call for 4",
        ),
    ],
)
def test_nodes_that_no_call_makes(tmp_path, starters, op, error, cause):
    graph = Graph.from_bytes(model(f'graph {{ name: "g" op {{ name: "a" {op} }} }}').SerializeToString())
    with pytest.raises(error, match=f"graph 'g', node 'a'.*{cause}"):
        save_python(graph, tmp_path / "model.py", starters)


def test_limit_of_nesting(tmp_path, starters):
    source = nested_model(101)
    for graph in source.graph:
        graph.op[0].type = "Case"
    with pytest.raises(SourceError, match="nest more than 100 deep"):
        save_python(Graph.from_bytes(source.SerializeToString()), tmp_path / "model.py", starters)


def refused_graph():
    builder = GraphBuilder(check=False)
    x, y = builder.create_input(0, shape=[2, 3]), builder.create_input(1, shape=[5, 7])
    return Graph.from_bytes(builder.build_and_reset([ops.MatMul(x, y)]).to_bytes())


def test_a_graph_that_a_rule_refuses_converts(tmp_path, monkeypatch, starters):
    assert_same_graph(through_python(refused_graph(), starters, tmp_path, monkeypatch), refused_graph())
    assert "GraphBuilder('graph', check=False)" in (tmp_path / "model.py").read_text()


def test_the_layouts_that_saving_adds_are_not_spelt_out(tmp_path, monkeypatch, starters):
    graph = Graph.from_bytes(convolution().to_bytes())
    assert_same_graph(through_python(graph, starters, tmp_path, monkeypatch), graph)
    assert not any(word in (tmp_path / "model.py").read_text() for word in ("TensorDesc", "set_format", "check"))


def test_nodes_that_are_alike_each_keep_their_own_values(tmp_path, monkeypatch, starters):
    builder = GraphBuilder()
    y = builder.create_input(0, shape=[2])
    for number in range(3):
        y = ops.LeakyRelu(y + float(number), negative_slope=number + 0.5).set_shape([2]).set_name(f"layer{number}")
        y.node.set_attr("_note", number)
        y.node.set_input_attr("_role", 0, "operand")
    graph = Graph.from_bytes(builder.build_and_reset([y]).to_bytes())
    assert_equal(through_python(graph, starters, tmp_path, monkeypatch), graph)


def test_an_exporters_graph_takes_a_line_for_each_node(tmp_path, monkeypatch, starters):
    builder = GraphBuilder()
    weights = [builder.create_const(np.float32([number, 1])).set_name(f"w{number}") for number in range(2)]
    y = builder.create_input(0, shape=[2])
    for weight in weights:
        y = ops.LeakyRelu(y * weight).set_name(f"/layer/{weight.name}")
        y.node.set_attr("negative_slope", 0.0)
        y.node.set_attr("is_input_const", [False])
        y.node.set_output_attr("_meta", 0, "Tensor(dtype=torch.float32, shape=torch.Size([2])")
    source = decode(builder.build_and_reset([y]).infer())
    source.graph[0].op[-1].name = "Node_Output"
    graph = Graph.from_bytes(source.SerializeToString())
    assert graph_differences(graph, through_python(graph, starters, tmp_path, monkeypatch)) == []
    assert """
    input_0 = builder.create_input(0, shape=[2])
    w0 = builder.create_const([0.0, 1.0], data_type=DataType.DT_FLOAT).set_name('w0')
    mul_2 = Mul(input_0, w0).set_name('Mul_2')
    layer_w0 = LeakyRelu(mul_2).set_name('/layer/w0')
    w1 = builder.create_const([1.0, 1.0], data_type=DataType.DT_FLOAT).set_name('w1')
    mul_4 = Mul(layer_w0, w1)
    layer_w1 = LeakyRelu(mul_4).set_name('/layer/w1')
    return builder.build_and_reset([layer_w1])
""" in (tmp_path / "model.py").read_text()
