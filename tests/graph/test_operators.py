"""Python's operators, numbers and indexing, against NumPy."""

import random

import numpy as np
import pytest

from esgen import DataType, GraphBuilder, GraphError, Session, name_scope
from esgen import ops as op
from esgen.graph.scopes import for_cann
from support.ruled import Inputs, declare


def run(function, *arrays):
    """`function` of the arrays, built as a graph. What was inferred must be what comes out."""
    builder = GraphBuilder("g")
    types = [builder.create_const(array).data_type for array in arrays]
    y = function(*(builder.create_input(i, data_type=types[i], shape=array.shape) for i, array in enumerate(arrays)))
    shape = y.shape
    [result] = Session(device="cpu").run(builder.build_and_reset([y]), list(arrays))
    assert shape is None or all(size in (-1, real) for size, real in zip(shape, result.shape, strict=True))
    return result


def same_as_numpy(function, *arrays):
    result, expected = run(function, *arrays), np.asarray(function(*arrays))
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(result, expected, rtol=2e-3)


def node_types(builder):
    return [node.type for node in builder.build_and_reset().nodes]


NUMERIC = [
    lambda x: -x,
    lambda x: abs(x - 3),
    lambda x: x * 2 + 1,
    lambda x: 7 - x,
    lambda x: x**2,
    lambda x: 2 ** abs(x),
    lambda x: x // 2,
    lambda x: -7 // (abs(x) + 1),
    lambda x: x % 3,
    lambda x: x == 0,
    lambda x: x != 0,
    lambda x: (x < 1) | (x >= 4),
    lambda x: ~(x <= 0) & (2 > x),  # noqa: SIM300
    lambda x: (x > 0) ^ (x > 2),
]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int32, np.int64])
def test_operators_and_numbers_keep_a_tensor_s_type(dtype):
    for function in NUMERIC:
        same_as_numpy(function, np.array([[-3, 0, 1], [2, 4, 5]], dtype))


def test_bitwise_operators_on_integers():
    same_as_numpy(lambda x: (~x & 6) | (1 ^ x), np.int32([0, 5, -3]))


def test_bitwise_operators_do_not_guess_an_unknown_type():
    with pytest.raises(GraphError, match="LogicalNot for bool and Invert for integers"):
        ~Inputs()()


@pytest.mark.parametrize(
    "shapes", [((2, 3), (3, 4)), ((5, 2, 3), (3, 4)), ((3,), (5, 3, 4)), ((2, 3), (3,)), ((3,), (3,))]
)
def test_matrix_products(shapes):
    a, b = (np.random.default_rng(0).random(shape, np.float32) for shape in shapes)
    same_as_numpy(lambda x, y: x @ y, a, b)
    same_as_numpy(lambda x: x @ b, a)
    same_as_numpy(lambda y: a @ y, b)


def constants_of(y):
    return [slot.source.data_type.name for slot in y.node.inputs if slot.source and slot.source.node.type == "Const"]


def test_only_a_number_that_must_agree_with_a_tensor_takes_its_type():
    new = Inputs()
    x, n = new([2, 4], "float16"), new([], "int32")
    assert constants_of(x * 0.5) == constants_of(op.Maximum(0, x)) == constants_of(x + [1, 2, 3, 4]) == ["DT_FLOAT16"]  # noqa: RUF005
    assert constants_of(op.ClipByValue(x, 0, 6)) == ["DT_FLOAT16"] * 2
    assert constants_of(op.Range(0, n, 1)) == ["DT_INT32"] * 2
    assert constants_of(op.Reshape(x, [8])) == constants_of(op.ReduceSum(x, 1)) == ["DT_INT64"]
    assert constants_of(op.TopKV2(x, 2).values) == ["DT_INT64"]
    assert constants_of(x * np.float32(0.5)) == constants_of(new() * 0.5) == ["DT_FLOAT"]
    assert constants_of(new([1], "bf16") * 0.1) == ["DT_BF16"]


def test_without_a_rule_the_prototype_says_which_numbers_follow(tmp_path):
    lists = "TensorType({DT_FLOAT16, DT_INT64})"
    members = f'.INPUT(x, "T").INPUT(y, "T").INPUT(z, {lists}).OUTPUT(r, "T").DATATYPE(T, {lists})'
    function, x = declare(tmp_path, members, ""), Inputs()([2], "float16")
    assert constants_of(function(x, 1, 2)) == ["DT_FLOAT16", "DT_INT64"]
    assert constants_of(function(x, 1, 2.5)) == ["DT_FLOAT16", "DT_FLOAT16"]


def test_a_number_keeps_all_that_its_partner_s_type_can_hold():
    assert run(lambda x: x * 0.1 + 1e300, np.float64([1e301]))[0] == 1e301 * 0.1 + 1e300
    assert (Inputs()([1], "uint64") + 2**63).node.inputs[1].source.node.attrs["value"].data == 2**63


def test_equal_numbers_of_other_signs_and_types_stay_apart():
    new = Inputs()
    for dtype in ["float16", "double", "int32"] * 2:
        x = new([1], dtype)
        for number in (0.0, -0.0, 0, 2, 2.0):
            value = (x * number).node.inputs[1].source.node.attrs["value"]
            assert np.asarray(value).tobytes() == np.array(number).astype(dtype).tobytes()


@pytest.mark.parametrize(
    ("dtype", "number"),
    [("float16", 1e5), ("int32", 0.5), ("uint8", -1), ("int8", 128), ("float", 1e300), ("bool", 1), ("bool", [2.0])],
)
def test_a_number_that_does_not_fit_is_refused(dtype, number):
    new = Inputs()
    x = new([2], dtype)
    with pytest.raises(ValueError, match=r"Add: input 'x2' .*does not fit"):
        x + number
    assert node_types(new.builder) == ["Data", "NetOutput"]


def test_a_mask_can_be_compared_with_0_and_1():
    assert run(lambda x: (x == 0) | (x != 1), np.array([True, False])).tolist() == [False, True]


def test_an_integer_that_must_agree_with_a_fraction_becomes_one():
    assert run(lambda x: op.SelectV2(x, 1, 0.5), np.array([True, False])).tolist() == [1, 0.5]


def test_bounds_of_any_size_and_a_plus_sign():
    assert run(lambda x: +x[2**70 : -(2**70) : -1], np.int32([1, 2])).tolist() == [2, 1]


def test_a_comparison_is_a_node_and_has_no_truth_value():
    new = Inputs()
    x, y = new([2]), new([2])
    assert [(x == 0).node.type, (x != y).node.type] == ["Equal", "NotEqual"]
    with pytest.raises(TypeError, match="no truth value"):
        bool(op.Greater(x, 0.0))
    assert (x + (x == 0)).node.inputs[1].source.node.type == "Equal"
    assert (x == None, x != "x", {x: 1, y: 2}[y]) == (False, True, 2)  # noqa: E711


def test_a_builder_for_cann_builds_what_cann_builds():
    with for_cann():
        new = Inputs()
    x, y = new([2], "float16"), new([2], "float16")
    assert constants_of(x * 0.5) + constants_of(x * True) == ["DT_FLOAT", "DT_INT64"]
    assert (x == x, x == y, bool(x), y in [x, y]) == (True, False, True, True)


def test_bools_make_a_bool_constant():
    builder = GraphBuilder("g")
    assert [builder.create_const(value).type_text for value in ([True, False], True, [True, 2])] == [
        "bool[2]",
        "bool[]",
        "int64[2]",
    ]


def test_a_forgotten_output_is_named():
    new = Inputs()
    x = new([2, 4])
    with pytest.raises(TypeError, match=r"Add: input 'x2' .* choose one, as in \.y or \.rstd"):
        x + op.RmsNorm(x, new([4]))


def random_key(choose, rank):
    bound = lambda: choose.choice([None, None, *range(-6, 7)])  # noqa: E731
    entries = [
        choose.randint(-3, 2) if choose.random() < 0.3 else slice(bound(), bound(), choose.choice([None, 1, 2, -1, -2]))
        for _ in range(choose.randint(0, rank))
    ]
    for extra in (None, ..., None):
        if choose.random() < 0.35:
            entries.insert(choose.randint(0, len(entries)), extra)
    return tuple(entries)


def test_indexing_and_slicing():
    choose, array = random.Random(3), np.arange(60, dtype=np.float32).reshape(3, 4, 5)
    keys = [random_key(choose, 3) for _ in range(150)]
    builder = GraphBuilder("g")
    x = builder.create_input(0, shape=array.shape)
    results = [x[key] for key in keys]
    assert [y.shape for y in results] == [array[key].shape for key in keys]
    for key, result in zip(keys, Session(device="cpu").run(builder.build_and_reset(results), [array]), strict=True):
        np.testing.assert_array_equal(result, array[key], err_msg=str(key))


@pytest.mark.parametrize(
    "function",
    [
        lambda x, i, n: x[i],
        lambda x, i, n: x[:, i, 1],
        lambda x, i, n: x[None, ..., i],
        lambda x, i, n: x[..., [0, -1], 1:],
        lambda x, i, n: x[n],
        lambda x, i, n: x[1, n:, : n + 2],
    ],
)
def test_tensors_as_indices(function):
    same_as_numpy(
        function, np.arange(60, dtype=np.float32).reshape(3, 4, 5), np.int32([[2, 0], [-1, 1]]), np.array(1, np.int32)
    )


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        (2, "index 2 is out of range for axis 0"),
        ((..., -5), "index -5 is out of range for axis -1"),
        ((0, 0, 0, 0), "4 indices are too many"),
        ((..., ...), "one '...'"),
        (1.5, "not DT_FLOAT"),
        ("a", "not str"),
        ([True, False], "MaskedSelect"),
        (([0], [0]), "one array"),
        ((0, slice(None), [0]), "right beside it"),
    ],
)
def test_a_wrong_index(key, cause):
    with pytest.raises(IndexError, match=cause):
        Inputs()([2, 3, 4])[key]


def test_a_list_of_indices_must_be_in_range():
    with pytest.raises(IndexError, match="index 3 is out of range for axis 1"):
        Inputs()([2, 3])[:, [[0], [3]]]


def test_a_tensor_cannot_be_iterated():
    with pytest.raises(TypeError, match="not iterable"):
        list(Inputs()())


def test_tensors_inside_a_list_of_sizes():
    def regrouped(x):
        sizes = op.Shape(x)
        return op.Reshape(x, [sizes[0] * sizes[1], 2, sizes[-1:] // 2])

    assert regrouped(Inputs()([2, 3, 8])).shape == (6, 2, 4)
    assert regrouped(Inputs()([-1, 3, 8])).shape == (-1, 2, 4)
    assert run(regrouped, np.zeros((2, 3, 8), np.float32)).shape == (6, 2, 4)


def test_a_failure_takes_back_all_the_nodes_of_an_expression():
    new = Inputs()
    x, n = new([2, 3]), new([], "int32")
    for mistake in (lambda: op.Reshape(x, [n, -1, -1]), lambda: new.builder.create_const([1.0]) @ x, lambda: x[n::0]):
        with pytest.raises(GraphError):
            mistake()
    assert node_types(new.builder) == ["Data", "Data", "Const", "NetOutput"]


def test_name_scopes():
    x = Inputs()([2], "float16")
    with name_scope("block"):
        first = x + 1
        with name_scope("inner"):
            second, named = -first, (-first).set_name("mine")
    names = [first.node.inputs[1].source.node.name, first.name, second.name, named.name, (-x).name]
    assert names == ["block/Const_0", "block/Add_1", "block/inner/Neg_2", "mine", "Neg_4"]
    assert first.data_type is DataType.DT_FLOAT16
