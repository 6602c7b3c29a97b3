"""What a call stores, and what a wrong one says."""

import gc
import math

import numpy as np
import pytest

from esgen import AttrValueType, DataType, Graph, GraphBuilder, GraphError, Tensor, TensorHolder
from esgen.ops import Add, Case, Cast, ConcatD, ConcatV2, Const, Conv2D, If, LayerNorm, MatMul, Relu, SplitD, TopKV2
from support.python_package import branch


def float32(value):
    return float(np.float32(value))


@pytest.mark.parametrize("epsilon", [5e-7, 0.0, float(np.nextafter(np.float32(1e-7), np.float32(1)))])
def test_a_float_near_its_default_is_stored(x, epsilon):
    assert LayerNorm(x, x, x, epsilon=epsilon).y.node.attrs == {"epsilon": float32(epsilon)}


def test_a_default_is_recorded_only_by_name(x):
    node = LayerNorm(x, x, x, epsilon=1e-7, begin_norm_axis=0).y.node
    assert node.attrs == {}
    assert "epsilon" in node.ir_attr_names


EVERY_TYPE = {
    "i": (-(2**63), AttrValueType.VT_INT),
    "f": (-math.inf, AttrValueType.VT_FLOAT),
    "b": (False, AttrValueType.VT_BOOL),
    "s": ("两\n\"'", AttrValueType.VT_STRING),
    "t": (DataType.DT_BF16, AttrValueType.VT_DATA_TYPE),
    "tensor": (Tensor([1, 2], data_type=DataType.DT_INT8), AttrValueType.VT_TENSOR),
    "li": (list(range(1000)), AttrValueType.VT_LIST_INT),
    "lf": ([], AttrValueType.VT_LIST_FLOAT),
    "lb": ([False], AttrValueType.VT_LIST_BOOL),
    "lt": ([DataType.DT_FLOAT, DataType.DT_INT4], AttrValueType.VT_LIST_DATA_TYPE),
    "ls": (["", "b"], AttrValueType.VT_LIST_STRING),
    "lli": ([[], [2, 3], []], AttrValueType.VT_LIST_LIST_INT),
}


def test_every_attribute_type_reaches_the_file(odd, builder, x):
    values = {name: value for name, (value, _) in EVERY_TYPE.items()}
    graph = Graph.from_bytes(builder.build_and_reset([odd.Defaults(x, **values)]).to_bytes())
    node = graph.outputs[0].node
    assert node.attrs == values
    assert node.attr_types == {name: value_type for name, (_, value_type) in EVERY_TYPE.items()}
    assert node.attrs["t"] is DataType.DT_BF16


def test_attributes_may_be_tuples_ranges_and_numpy_values(odd, x):
    node = odd.Defaults(
        x, i=np.int8(4), f=np.float16(2), b=np.False_, li=np.array([5, 6]), lf=(1, 2.5), lli=[range(2)], lb=[1, 0, 1]
    ).node
    expected = {
        "i": 4,
        "f": 2.0,
        "b": False,
        "li": [5, 6],
        "lf": [1.0, 2.5],
        "lli": [[0, 1]],
        "lb": [True, False, True],
    }
    assert node.attrs == expected | {"tensor": Tensor()}


def test_counts_are_filled_in_only_where_they_count(odd, x):
    assert ConcatD([x, x], concat_dim=0).node.attrs == {"concat_dim": 0, "N": 2}
    assert odd.SparseCross([x, x]).node.attrs == {}
    assert odd.SparseCross([x, x], N=5).node.attrs == {"N": 5}


def test_the_default_tensor_serves_every_call(builder):
    assert [Const(builder).node.attrs for _ in range(2)] == [{"value": Tensor()}] * 2


def test_a_tensor_attribute_can_be_used_again(builder):
    value = Tensor(np.arange(3))
    assert [Const(builder, value=value).node.attrs["value"].data for _ in range(2)] == [[0, 1, 2]] * 2


def test_results(odd, x):
    top = TopKV2(x, 1)
    values, indices = top
    assert (values, indices) == (top.values, top.indices)
    assert top._fields == ("values", "indices")
    assert [(each.node, each.output) for each in top] == [(values.node, 0), (values.node, 1)]
    assert [each.output for each in SplitD(x, 3, split_dim=1, num_split=3)] == [0, 1, 2]
    assert odd.TupleNamesOutput(x).output == -1


def test_an_absent_optional_input_keeps_its_slot(x):
    node = Conv2D(x, x, offset_w=x, strides=[1] * 4, pads=[0] * 4).node
    assert [(slot.name, slot.source is not None) for slot in node.inputs] == [
        ("x", True),
        ("filter", True),
        ("bias", False),
        ("offset_w", True),
    ]


def test_keywords_need_not_be_interned(x):
    assert MatMul(x, **{"".join(["x", "2"]): x, "".join(["transpose", "_x1"]): True}).node.attrs == {
        "transpose_x1": True
    }


def test_the_builder_may_be_given_where_every_input_is_optional(odd, builder, x):
    assert [slot.source for slot in odd.AllOptional(None, None, builder).node.inputs] == [None, None]
    assert odd.AllOptional(1, None, builder).node.inputs[0].source.node.type == "Const"
    assert odd.AllOptional(other=x).get_owner_builder() is builder


def foreign():
    return GraphBuilder("other").create_input(0)


class CannTensorHolder:
    __module__ = "ge.es.tensor_holder"


class Unreadable:
    def __index__(self):
        raise KeyboardInterrupt


# The calls have constants among their inputs where they can, since those must be taken back.
WRONG_CALLS = [
    (lambda x, odd: Add(x, foreign()), GraphError, "Add: input 'x2' belongs to another builder"),
    (lambda x, odd: x * foreign(), GraphError, "Mul: input 'x2' belongs to another builder"),
    (lambda x, odd: ConcatV2([x, 1.0, foreign()], 0), GraphError, "ConcatV2: input 'x' belongs to another builder"),
    (lambda x, odd: odd.AllOptional(1, x, GraphBuilder()), GraphError, "AllOptional: input 'other' belongs to another"),
    (lambda x, odd: Add(x, None), TypeError, "Add: input 'x2' must be a TensorHolder, .* not None"),
    (lambda x, odd: Relu(None), TypeError, "Relu: input 'x' must be a TensorHolder, not None"),
    (lambda x, odd: Relu(1.0), TypeError, "Relu: input 'x' must be a TensorHolder, not float"),
    (lambda x, odd: x + "1", TypeError, "Add: input 'x2' must be .* not str"),
    (lambda x, odd: Add(1, 2), GraphError, "Add: input 'x1' is a constant with no graph"),
    (lambda x, odd: Add(x, CannTensorHolder()), TypeError, "Add: input 'x2' .* CANN's ge package"),
    (lambda x, odd: Relu(CannTensorHolder()), TypeError, "Relu: input 'x' .* CANN's ge package"),
    (lambda x, odd: Add(x, 2**64 + 5), ValueError, "Add: input 'x2' does not fit"),
    (lambda x, odd: Add(x, [[2**64 + 5]]), ValueError, "Add: input 'x2' .* does not fit DT_INT64"),
    (lambda x, odd: Add(x, 1e39), ValueError, "Add: input 'x2' does not fit a 32-bit float"),
    (lambda x, odd: Add(x, [[1], [2, 3]]), ValueError, "Add: input 'x2' .* not rectangular"),
    (lambda x, odd: Add(x, [1, [2]]), ValueError, "Add: input 'x2' .* not rectangular"),
    (lambda x, odd: Add(x, [[x]]), TypeError, "Add: input 'x2' .* not TensorHolder"),
    (lambda x, odd: Add(x, range(10**12)), ValueError, "Add: input 'x2' .* too long"),
    (lambda x, odd: Add(x, np.array(["a"])), TypeError, "Add: input 'x2' .* no data type"),
    (lambda x, odd: ConcatD(x, concat_dim=0), TypeError, "ConcatD: input 'x' must be a list of tensors"),
    (lambda x, odd: ConcatD([x, None], concat_dim=0), TypeError, "ConcatD: input 'x' at position 1 .* not None"),
    (lambda x, odd: ConcatD([], concat_dim=0), GraphError, "ConcatD: input 'x' is empty"),
    (lambda x, odd: ConcatV2([x, 1.0], 0, N=3), GraphError, "ConcatV2: attribute 'N' is 3"),
    (lambda x, odd: SplitD(x, 2, split_dim=0, num_split=3), GraphError, "SplitD: attribute 'num_split' is 3"),
    (lambda x, odd: SplitD(x, -1, split_dim=0, num_split=-1), GraphError, "SplitD: output 'y' has size -1"),
    (lambda x, odd: SplitD(x, 10**9, split_dim=0, num_split=10**9), GraphError, "SplitD: output 'y' has size 1000"),
    (lambda x, odd: SplitD(x, 2**64 + 5, split_dim=0, num_split=5), ValueError, "SplitD: .*'y' does not fit"),
    (lambda x, odd: SplitD(x, 2.0, split_dim=0, num_split=2), TypeError, "SplitD: .*'y' must be an int, not float"),
    (lambda x, odd: Const(None), TypeError, "Const: parameter 'owner_graph_builder' must be a GraphBuilder"),
    (lambda x, odd: odd.AllOptional(), GraphError, "AllOptional: parameter 'owner_builder' is required"),
    (lambda x, odd: If(1, [x], 1, branch("a"), None), TypeError, "If: subgraph 'else_branch' must be a Graph"),
    (lambda x, odd: If(1, [x], 1, branch("a"), branch("a")), GraphError, "If: subgraph 'else_branch' .* named 'a'"),
    (lambda x, odd: If(1, [x], 2, branch("a"), branch("b")), GraphError, "If: subgraph 'then_branch' has 1 outputs"),
    (lambda x, odd: If(1, [x], 1, Graph("a"), branch("b")), GraphError, "If: subgraph 'then_branch' must be a built"),
    (lambda x, odd: Case(1, [x], 1, [branch("a"), 3]), TypeError, "Case: subgraph 'branches' at position 1"),
    (lambda x, odd: odd.Defaults(x, i=2**64 + 5), ValueError, "Defaults: attribute 'i' does not fit"),
    (lambda x, odd: odd.Defaults(x, i=1.5), TypeError, "Defaults: attribute 'i' must be an int, not float"),
    (lambda x, odd: odd.Defaults(x, i=None), TypeError, "Defaults: attribute 'i' must be an int, not None"),
    (lambda x, odd: odd.Defaults(x, i=Unreadable()), KeyboardInterrupt, None),
    (lambda x, odd: odd.Defaults(x, f="1"), TypeError, "Defaults: attribute 'f' must be a float, not str"),
    (lambda x, odd: odd.Defaults(x, f=10**400), ValueError, "Defaults: attribute 'f' does not fit"),
    (lambda x, odd: odd.Defaults(x, b="False"), TypeError, "Defaults: attribute 'b' must be a bool, not str"),
    (lambda x, odd: odd.Defaults(x, b=2), ValueError, "Defaults: attribute 'b' must be True or False"),
    (lambda x, odd: odd.Defaults(x, s="a\0b"), ValueError, "Defaults: attribute 's' holds a NUL"),
    (lambda x, odd: odd.Defaults(x, s="\ud800"), ValueError, "Defaults: attribute 's' holds a surrogate"),
    (lambda x, odd: odd.Defaults(x, t=5), ValueError, "Defaults: attribute 't' holds 5"),
    (lambda x, odd: odd.Defaults(x, t="DT_INT8"), TypeError, "Defaults: attribute 't' must be a DataType"),
    (lambda x, odd: odd.Defaults(x, tensor=x), TypeError, "Defaults: attribute 'tensor' must be a Tensor"),
    (lambda x, odd: odd.Defaults(x, li=1), TypeError, "Defaults: attribute 'li' must be a list of ints"),
    (lambda x, odd: odd.Defaults(x, li=[1, "2"]), TypeError, "Defaults: attribute 'li' at position 1 must be an int"),
    (lambda x, odd: odd.Defaults(x, li=range(10**12)), ValueError, "Defaults: attribute 'li' has more than"),
    (lambda x, odd: odd.Defaults(x, li=range(10**30)), ValueError, "Defaults: attribute 'li' has more than"),
    (lambda x, odd: odd.Defaults(x, ls="abc"), TypeError, "Defaults: attribute 'ls' must be a list of strs"),
    (lambda x, odd: odd.Defaults(x, lli=[1]), TypeError, "Defaults: attribute 'lli' at position 0"),
    (lambda x, odd: Add(x), TypeError, r"Add\(\) missing required argument 'x2'"),
    (lambda x, odd: Add(x, x, x), TypeError, r"Add\(\) takes 2 positional arguments but 3 were given"),
    (lambda x, odd: Add(x, 1, x1=x), TypeError, r"Add\(\) got multiple values for argument 'x1'"),
    (lambda x, odd: Cast(x), TypeError, r"Cast\(\) missing required keyword argument 'dst_type'"),
    (lambda x, odd: Cast(x, 1), TypeError, r"Cast\(\) takes 1 positional .* pass attributes by keyword"),
    (lambda x, odd: Cast(x, dst_typ=1), TypeError, r"Cast\(\) got an unexpected .* 'dst_typ'; did you mean dst_type"),
]


@pytest.mark.parametrize(("call", "error", "message"), WRONG_CALLS, ids=[str(row[2]) for row in WRONG_CALLS])
def test_a_wrong_call_names_its_cause_and_changes_nothing(odd, builder, x, call, error, message):
    with pytest.raises(error, match=message):
        call(x, odd)
    assert [node.name for node in builder.build_and_reset([Relu(x)]).get_all_nodes()] == ["x", "Relu_0", "NetOutput_g"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda builder, x: Relu(x), "Relu: input 'x' .* already built"),
        (lambda builder, x: x + 1, "Add: input 'x2' .* already built"),
        (lambda builder, x: Const(builder), "Const: parameter .* already built"),
        (lambda builder, x: builder.create_input(1), "already built"),
        (lambda builder, x: builder.create_scalar_float(1), "already built"),
        (lambda builder, x: builder.create_variable(0, "v"), "already built"),
        (lambda builder, x: builder.set_graph_attr_int64("a", 1), "already built"),
        (lambda builder, x: builder.set_node_attr_bool(x, "a", True), "already built"),
        (lambda builder, x: builder.build_and_reset(), "already built"),
        (lambda builder, x: x.set_shape([1]), "already built"),
        (lambda builder, x: x.set_name("y"), "already built"),
    ],
)
def test_a_built_graph_takes_no_more_calls(builder, x, call, message):
    graph = builder.build_and_reset([x])
    before = graph.to_bytes()
    with pytest.raises(RuntimeError, match=message):
        call(builder, x)
    assert graph.to_bytes() == before


def test_subgraphs_stay_usable_after_a_refused_call_but_serve_only_one_node(x):
    first, second = branch("a"), branch("b")
    with pytest.raises(GraphError):
        If(x, [x], 2, first, second)
    assert If(x, [x], 1, first, second)[0].node.subgraphs == [first, second]
    with pytest.raises(GraphError, match="already a subgraph"):
        If(x, [x], 1, first, branch("c"))


def test_a_tensor_outlives_its_builder_variable():
    tensor = GraphBuilder("short-lived").create_input(0)
    gc.collect()
    graph = tensor.get_owner_builder().build_and_reset([Relu(tensor)])
    assert [node.type for node in graph.nodes] == ["Data", "Relu", "NetOutput"]


def test_a_list_that_changes_during_the_call_is_read_as_it_was(odd, x):
    class Emptying:
        def __index__(self):
            values.clear()
            return 1

    values = [Emptying(), *range(1000, 1100)]
    assert odd.Defaults(x, li=values).node.attrs["li"] == [1, *range(1000, 1100)]


def test_only_builders_make_holders():
    with pytest.raises(TypeError):
        TensorHolder()
    with pytest.raises(TypeError):
        object.__new__(TensorHolder)


@pytest.mark.parametrize("slip", ["r + x", "Relu(r)", "r + r", "r + 1.0", "r * 2", "2 * r", "r == 0", "r != 0"])
def test_several_outputs_in_place_of_one_are_named(x, slip):
    with pytest.raises(TypeError, match=r"choose one, as in \.values or \.indices"):
        eval(slip, {"x": x, "r": TopKV2(x, 1), "Relu": Relu})


def test_several_outputs_are_still_a_tuple(x):
    result = TopKV2(x, 1)
    assert result == tuple(result) and hash(result) == hash(tuple(result))
    assert len(result + (x,)) == 3  # noqa: RUF005
