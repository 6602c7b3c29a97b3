"""What a pass sees at each stage."""

import json
import sys
import warnings

import numpy as np
import pytest

from esgen import DataType, Format, Graph, GraphBuilder, GraphError, Session, declare_operator, ops, passes
from esgen.commands import main
from esgen.cpu import device
from esgen.passes import PassStage, PassWarning, prepare
from gen_esb.readers import read_operators
from support.passes import graph_of, rule, types_of
from support.prototypes import reg_op

AFTER, LATER = PassStage.AFTER_INFER_SHAPE, PassStage.AFTER_BUILTIN_FUSION_PASS
W = np.arange(9, dtype=np.float32).reshape(3, 3)


def const(beside, value):
    return beside.get_owner_builder().create_const(value)


def linear(x):
    return ops.MatMul(x, ops.Transpose(const(x, W), [1, 0]))


def branches(*bodies):
    return [graph_of(body, f"branch{at}", None) for at, body in enumerate(bodies)]


def results(graph):
    return [each.tolist() for each in Session(device="cpu").run(graph, [W - 4])]


def described(graph):
    """Each node by its name, or by its value if folding made it."""

    def label(node):
        if node.has_attr("_is_from_constant_folding"):
            return str(np.round(node.get_attr("value").numpy().astype(float), 5).tolist())
        return node.name

    def slot(desc):
        return desc.data_type, list(desc.shape), desc.format

    return {
        label(node): {
            "type": node.type,
            "inputs": [each.source and (label(each.source.node), each.source.output) for each in node.inputs],
            "waits for": sorted(map(label, node.control_inputs)),
            "reads": [slot(node.get_input_desc(at)) for at, each in enumerate(node.inputs) if each.source],
            "gives": [slot(node.get_output_desc(at)) for at in range(node.get_outputs_size())],
            "subgraphs": [described(each) for each in node.subgraphs],
        }
        for node in graph.nodes
    }


def test_each_graph_comes_out_as_ge_showed_it(reference_dir):
    cases = json.loads((reference_dir / "stages/cases.json").read_text())
    assert cases
    for case in cases:
        name = case["name"]
        ours, theirs = (Graph.load(reference_dir / "stages" / name / f"{each}.air") for each in ("before", "after"))
        options = case.get("options", {}) | ({"input_format": "NCHW"} if case.get("entry") == "atc" else {})
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PassWarning)
            assert described(prepare(ours, AFTER, options=options)) == described(theirs), name
            order = [[node.name for node in each.get_all_nodes() if node.type != "Const"] for each in (ours, theirs)]
            assert order[0] == order[1], name
            if "format" not in name and "nchw" not in name:  # Layouts spread further in a graph that has its shapes.
                assert described(prepare(ours, AFTER, options=options)) == described(theirs), f"{name}, prepared twice"


@pytest.mark.parametrize(
    ("body", "stage", "types"),
    [
        (linear, PassStage.BEFORE_INFER_SHAPE, ["Const", "Const", "Transpose", "MatMul"]),
        (linear, AFTER, ["Const", "MatMul"]),
        (lambda x: ops.Reshape(ops.Neg(x), [ops.Size(x) // 9, -1]), AFTER, ["Neg", "Const", "Reshape"]),
        (lambda x: ops.Shape(ops.Relu(x)), AFTER, ["Const"]),
        (lambda x: ops.Relu(x[:0]), AFTER, ["Const"]),
        (lambda x: ops.If(0.5, [x], 1, *branches(ops.Abs, ops.Neg)), AFTER, ["Const", "PartitionedCall"]),
        (lambda x: ops.Case(np.int32(7), [x], 1, branches(ops.Abs, ops.Neg)), AFTER, ["Const", "PartitionedCall"]),
        (lambda x: ops.Neg(ops.Identity(ops.Reshape(x, [3, 3]))), AFTER, ["Const", "Reshape", "Identity", "Neg"]),
        (lambda x: ops.Neg(ops.Identity(ops.Transpose(ops.Reshape(x, [3, 3]), [0, 1]))), LATER, ["Neg"]),
        (lambda x: [ops.Neg(x), ops.Abs(x)][0], LATER, ["Neg"]),
        (lambda x: ops.If(x, [x], 1, *branches(ops.Abs, ops.Neg)), LATER, ["If", "Size"]),
        (lambda x: ops.Neg(ops.Cast(x, dst_type=0)), LATER, ["Cast", "Neg"]),
        (lambda x: ops.Neg(ops.Cast(x, dst_type=0)), PassStage.AFTER_ORIGIN_GRAPH_OPTIMIZE, ["Neg"]),
    ],
)
def test_the_nodes_change_and_the_results_stay(body, stage, types):
    graph = graph_of(body)
    expected = results(graph)
    assert sorted(types_of(prepare(graph, stage))) == sorted(types)
    assert results(graph) == results(Graph.from_bytes(graph.to_bytes())) == expected


@pytest.mark.parametrize("bounds", [(0, 3, 1), (7, 2, -2), (1, 1, 1)])
def test_a_for_becomes_a_while_with_the_same_results(bounds):
    def body(x):
        step = graph_of(lambda i, x: x * 2.0 + ops.Cast(i, dst_type=0), "step", None)
        return ops.For(*map(np.int32, bounds), [x], 1, step)

    graph, expected = graph_of(body), W - 4
    for i in range(*bounds):
        expected = expected * 2 + i
    assert results(graph) == [expected.tolist()]
    with pytest.warns(PassWarning, match="not folded.*Abs x2"):
        prepare(graph, AFTER)
    assert "While" in types_of(graph)
    assert results(graph) == results(Graph.from_bytes(graph.to_bytes())) == [expected.tolist()]


@pytest.mark.parametrize(
    ("options", "stays"),
    [
        ({"ge.oo.constantFolding": "false"}, {"Transpose"}),
        ({"ge.optimizationSwitch": "Other:on;ConstantFoldingPass:off"}, {"Transpose"}),
        ({"ge.oo.constantFolding": "false", "ge.optimizationSwitch": "ConstantFoldingPass:on"}, set()),
        ({"ge.oo.deadCodeElimination": "false"}, {"If"}),
        ({"ge.oo.level": "O1"}, {"Identity"}),
    ],
)
def test_options_switch_steps_off(options, stays):
    graph = graph_of(lambda x: ops.If(True, [ops.Neg(ops.Identity(linear(x)))], 1, *branches(ops.Abs, ops.Neg)))
    assert set(types_of(prepare(graph, LATER, options=options))) & {"Transpose", "If", "Identity"} == stays


@pytest.mark.parametrize(("stage", "stays"), [(LATER, True), (PassStage.AFTER_ORIGIN_GRAPH_OPTIMIZE, False)])
def test_only_the_second_pruning_drops_an_unread_update(stage, stays):
    graph = graph_of(lambda x: [ops.AssignAdd(x.get_owner_builder().create_variable(0, "v"), x), ops.Neg(x)][1])
    assert ("AssignAdd" in types_of(prepare(graph, stage))) is stays


def test_what_ge_refuses_is_refused():
    with pytest.raises(ValueError, match="must be O3 or O1, not 'O2'"):
        prepare(graph_of(linear), AFTER, options={"ge.oo.level": "O2"})
    with pytest.raises(GraphError, match="refuses to overwrite a constant"):
        prepare(graph_of(lambda x: ops.ScatterUpdate(W, [0, 1, 2], x)), AFTER)


def test_a_pattern_on_a_transposed_weight_matches_only_before_folding():
    fuse = rule(lambda x, w, perm: ops.MatMul(x, ops.Transpose(w, perm)), lambda x, w, perm: x @ w)
    assert len(passes.run(graph_of(linear), fuse).replaced) == 1
    passes.register_fusion_pass(name="Late", stage=AFTER)(type(fuse))
    assert passes.run(graph_of(linear)).replaced == []


def test_a_match_at_a_later_stage_says_that_built_in_fusions_come_first():
    passes.register_fusion_pass(name="Late", stage=LATER)(type(rule(lambda x: ops.Abs(x), lambda x: ops.Relu(x))))
    assert passes.run(graph_of(linear)).warnings == []
    with pytest.warns(PassWarning, match="built-in fusions run before this stage"):
        passes.run(graph_of(lambda x: ops.Abs(x)))


def test_one_node_that_fails_keeps_no_other_from_being_folded():
    graph = graph_of(
        lambda x: [linear(x), ops.FloorDiv(const(x, np.ones(2000, np.int32)), np.zeros(2000, np.int32)) + 1]
    )
    with pytest.warns(PassWarning, match="not folded, although all operands are constant: FloorDiv; .*zero"):
        prepare(graph, AFTER)
    assert set(types_of(graph)) == {"Const", "MatMul", "FloorDiv", "Add"}


def test_without_the_cpu_the_report_says_what_stayed(monkeypatch):
    monkeypatch.setitem(sys.modules, "esgen.cpu.device", None)
    passes.register_fusion_pass(name="Late", stage=AFTER)(type(rule(lambda x: ops.Abs(x), lambda x: ops.Relu(x))))
    with pytest.warns(PassWarning):
        [text] = passes.run(graph_of(linear)).warnings
    assert "not folded, although all operands are constant: Transpose" in text


def test_the_cpu_starts_once_for_all_weights(monkeypatch):
    started = []
    monkeypatch.setattr(device, "CpuDevice", lambda options, make=device.CpuDevice: started.append(1) or make(options))
    graph = prepare(graph_of(lambda x: [linear(x) for _ in range(50)]), AFTER)
    assert (len(started), set(types_of(graph))) == (1, {"Const", "MatMul"})


def test_an_unknown_rank_is_no_scalar(tmp_path):
    (tmp_path / "op.h").write_text(reg_op("Ruleless", "INPUT(x, TensorType::ALL())", "OUTPUT(y, TensorType::ALL())"))
    ruleless = declare_operator(read_operators([tmp_path]).operators["Ruleless"]).function
    with pytest.warns(PassWarning, match="cannot infer the results of Ruleless"):
        graph = prepare(graph_of(lambda x: ops.Abs(ruleless(x))), AFTER)
    desc = graph.outputs[0].node.get_output_desc(0)
    assert (desc.shape, desc.data_type) == ([-2], DataType.DT_UNDEFINED)


@pytest.mark.parametrize(("stage", "format"), [(AFTER, Format.FORMAT_ND), (LATER, Format.FORMAT_NHWC)])
def test_layouts_spread_only_after_the_second_stage(stage, format):
    builder = GraphBuilder("g")
    graph = builder.build_and_reset([ops.Relu(builder.create_input(0, shape=[1, 2, 2, 3], format=Format.FORMAT_NHWC))])
    assert prepare(graph, stage).outputs[0].node.get_output_desc(0).format == format


def test_a_file_constant_is_read_and_then_folded(tmp_path, monkeypatch):
    def body(x):
        attrs = {"file_path": str(tmp_path / "w"), "shape": [3, 3], "dtype": DataType.DT_FLOAT}
        first, second = (ops.FileConstant(x.get_owner_builder(), **attrs) for _ in range(2))
        return ops.MatMul(x, ops.Transpose(first, [1, 0])) + second.set_name("bias")

    W.tofile(tmp_path / "w")
    with pytest.warns(PassWarning, match="FileConstant x2; only files under the working directory"):
        assert "Transpose" in types_of(prepare(graph_of(body), AFTER))
    monkeypatch.chdir(tmp_path)
    graph = prepare(graph_of(body), AFTER)
    assert (set(types_of(graph)), graph.find_node_by_name("bias").type) == ({"Const", "MatMul", "Add"}, "Const")
    assert results(graph) == results(graph_of(body))


def test_convert_shows_a_stage(tmp_path, capsys):
    graph_of(lambda x: linear(x) + ops.Sin(const(x, W))).save_to_air(tmp_path / "net.air")
    assert main(["convert", str(tmp_path / "net.air"), "--to", "readable", "--stage", "AfterInferShape"]) == 0
    printed = capsys.readouterr()
    assert "MatMul" in printed.out
    assert "Transpose" not in printed.out
    assert "not folded, although all operands are constant: Sin" in printed.err
    unfolded = ["--stage", "AfterInferShape", "--option", "ge.oo.constantFolding=false"]
    assert main(["convert", str(tmp_path / "net.air"), "--to", "readable", *unfolded]) == 0
    assert "Transpose" in capsys.readouterr().out
