"""What is saved is what GE's protobuf module reads, and what is loaded is saved again whole."""

import random

import pytest

from esgen import DataType, Format, Graph, GraphBuilder, PortKind, ops
from support.air import assert_same_as_ge_saved, assert_same_graph, decode, ops_by_name
from support.air_samples import convolution, foreign_model, loop, model, nested_model
from support.random_graphs import random_graph
from support.torch_npu import ge_ir

UNKNOWN_FIELD = b"\xc2\x3e\x03new"  # Number 1000.


def load(message):
    return Graph.from_bytes(message.SerializeToString())


def test_reference_files_load_and_save_exactly(reference_dir, tmp_path):
    files = sorted(reference_dir.glob("graphs/*.air"))
    assert len(files) == 21
    for path in files:
        Graph.load(path).save_to_air(tmp_path / "again.air")
        assert_same_as_ge_saved(tmp_path / "again.air", path, exact=True)


def test_a_saved_node_records_edges_prototype_and_descriptors():
    saved = ops_by_name(convolution())
    conv = saved["Conv2D_1"]
    assert list(conv.input) == ["image:0", "kernel:0", "", ""]
    slots = dict(zip(conv.attr["_input_name_key"].list.s, conv.attr["_input_name_value"].list.i, strict=True))
    assert slots == {b"x": 0, b"filter": 1, b"bias": 2, b"offset_w": 3}
    assert list(conv.attr["_ir_inputs_value"].list.i) == [0, 0, 1, 1]
    assert (list(conv.attr["strides"].list.i), conv.attr["strides"].list.val_type) == ([1, 1, 2, 2], 2)
    assert (conv.input_desc[2].dtype, conv.input_desc[2].layout) == (0, "FORMAT_RESERVED")
    assert (list(saved["image"].input_desc[0].shape.dim), saved["image"].input_desc[0].layout) == (
        [-1, 3, 8, 8],
        "NCHW",
    )
    assert saved["image"].attr["index"].WhichOneof("value") == "i"  # GE skips an attribute with no member.
    assert len(saved["kernel"].attr["value"].t.data) == 432


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs_come_back_byte_for_byte(seed):
    saved = random_graph(seed).to_bytes()
    assert Graph.from_bytes(saved).to_bytes() == saved
    assert load(decode(saved)).to_bytes() == saved  # Protobuf writes fields and maps in another order.


def test_every_data_type_has_its_number_in_the_file():
    numbers = {name: value for name, value in ge_ir().DataType.items() if name in DataType.__members__}
    assert len(numbers) > 30
    for name, number in numbers.items():
        builder = GraphBuilder()
        saved = builder.build_and_reset([builder.create_input(0, name="x", data_type=DataType[name])]).to_bytes()
        assert ops_by_name(saved)["x"].output_desc[0].dtype == number
        assert Graph.from_bytes(saved).inputs[0].get_output_desc(0).data_type is DataType[name]


@pytest.mark.parametrize(
    ("layout", "number"),
    [("NHWC", Format.FORMAT_NHWC), ("FRACTAL_Z:32", Format.FORMAT_FRACTAL_Z | 32 << 8), ("LOOKUP_KEYS", 21)],
)
def test_a_format_given_only_by_name(layout, number):
    graph = load(model(f'graph {{ op {{ name: "a" output_desc {{ layout: "{layout}" }} }} }}'))
    assert graph.nodes[0].get_output_desc(0).format == number
    assert ops_by_name(graph)["a"].output_desc[0].layout == layout


def test_unknown_fields_and_attribute_kinds_are_kept():
    source = decode(loop())
    source.name, source.version, source.custom_version = "model", 3, "mine"
    graph = source.graph[2]
    const = next(op for op in graph.op if op.type == "Const")
    const.stream_id, const.id, const.output_desc[0].size, const.output_desc[0].device_type = 4, 90, 64, "CPU"
    const.workspace.extend([1, 2])
    const.output_desc[0].dtype = 60
    const.output_desc[0].attr["origin_data_type"].s = b"DT_INT64"
    for attrs in (source.attr, graph.attr, const.attr, const.output_desc[0].attr):
        attrs["bytes"].bt = b"\x00\xff"
        attrs["named"].func.attr["inner"].g.name = "inside"
        attrs["floats"].list_list_float.list_list_f.add().list_f.append(0.5)
        attrs["untyped"].list.i.append(1)
        attrs["tensors"].list.t.add().data = b"abc"
        attrs["unset"].SetInParent()
        attrs["future"].i = 1
        attrs["future"].MergeFromString(UNKNOWN_FIELD)
        attrs["future tensor"].t.MergeFromString(UNKNOWN_FIELD)
    for message in (source, graph, const, const.output_desc[0], const.attr["value"].t.desc):
        message.MergeFromString(UNKNOWN_FIELD)
    source.graph.add(name="belongs to no node")
    assert_same_graph(load(source), source, exact=True)


def test_nodes_may_come_in_any_order():
    source = decode(convolution())
    shuffled = list(source.graph[0].op)
    random.Random(1).shuffle(shuffled)
    del source.graph[0].op[:]
    source.graph[0].op.extend(shuffled)
    graph = load(source)
    assert graph.find_node_by_name("Relu_2").inputs[0].source.node.name == "Conv2D_1"
    assert_same_graph(graph, source, exact=True)


def test_control_edges_take_no_slot_and_names_may_hold_colons():
    graph = load(
        model("""graph { op { name: "a:1" output_desc {} }
                         op { name: "b" input: ["a:1:-1", "", "a:1:0"] input_desc {} input_desc {} } }""")
    )
    first, second = graph.nodes
    assert [slot.source for slot in second.inputs] == [None, (first, 0)]
    assert second.control_inputs == [first]


def test_a_file_without_prototypes_gains_none():
    graph = load(foreign_model())
    assert [slot.port for slot in graph.find_node_by_name("model/join").inputs] == ["concat_dim", "x", "x"]
    assert list(ops_by_name(graph)["model/join"].attr) == ["N"]


def test_slots_out_of_the_prototypes_order_keep_their_names():
    builder = GraphBuilder()
    source = decode(builder.build_and_reset([ops.ConcatV2(builder.create_inputs(2), 0)]))
    assert load(source).nodes[3].ir_inputs == [("x", PortKind.DYNAMIC), ("concat_dim", PortKind.REQUIRED)]
    source.graph[0].op[3].attr["_input_name_value"].list.i[:] = [0, 1, 2]
    assert [slot.name for slot in load(source).nodes[3].inputs] == ["concat_dim", "x0", "x1"]
    assert_same_graph(load(source), source, exact=True)


def test_a_subgraph_saves_with_only_the_graphs_inside_it():
    inner = load(nested_model(3)).get_subgraph("g2")
    assert [graph.name for graph in decode(inner).graph] == ["g2", "g3"]


def test_wide_fan_out_and_fan_in():
    builder = GraphBuilder()
    x = builder.create_input(0)
    saved = builder.build_and_reset([ops.AddN([ops.Relu(x) for _ in range(20_000)], N=20_000)]).to_bytes()
    graph = Graph.from_bytes(saved)
    assert len(graph.inputs[0].get_out_data_nodes_and_port_indexes(0)) == 20_000
    assert graph.outputs[0].node.inputs[-1].name == "x19999"
    assert graph.to_bytes() == saved
