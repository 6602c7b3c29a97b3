"""Numbers, lists and arrays as operands, constants and Tensors."""

import copy
import pickle
import sys

import ml_dtypes
import numpy as np
import pytest

import esgen
from esgen import DataType, Format, Graph, Placement, Shape, Tensor, TensorDesc
from esgen.graph.arrays import numpy_dtype
from esgen.graph.tensor import as_constant
from esgen.ops import Add
from gen_esb.schema import dtypes
from support.native import run

DTYPES = {
    np.bool_: DataType.DT_BOOL,
    np.int8: DataType.DT_INT8,
    np.int16: DataType.DT_INT16,
    np.int32: DataType.DT_INT32,
    np.int64: DataType.DT_INT64,
    np.uint8: DataType.DT_UINT8,
    np.uint16: DataType.DT_UINT16,
    np.uint32: DataType.DT_UINT32,
    np.uint64: DataType.DT_UINT64,
    np.float16: DataType.DT_FLOAT16,
    np.float32: DataType.DT_FLOAT,
    np.float64: DataType.DT_DOUBLE,
    np.complex64: DataType.DT_COMPLEX64,
    np.complex128: DataType.DT_COMPLEX128,
    ml_dtypes.bfloat16: DataType.DT_BF16,
    ml_dtypes.float8_e4m3fn: DataType.DT_FLOAT8_E4M3FN,
    ml_dtypes.float8_e5m2: DataType.DT_FLOAT8_E5M2,
}


def operand(x, value):
    """The tensor that `value` becomes, as a saved file has it."""
    graph = x.get_owner_builder().build_and_reset([Add(x, value)])
    node = Graph.from_bytes(graph.to_bytes()).outputs[0].node.inputs[1].source.node
    tensor, desc = node.attrs["value"], node.get_output_desc(0)
    assert (node.type, desc.data_type, desc.shape) == ("Const", tensor.data_type, tensor.shape)
    return tensor


def test_the_enumerations_agree_with_the_generator():
    assert {member.name: member.value for member in DataType} == dtypes.DATA_TYPES | {"DT_MAX": 43}
    assert {member.name: member.value for member in Format if member < Format.FORMAT_END} == dtypes.FORMATS


@pytest.mark.parametrize(
    ("value", "data_type", "shape", "data"),
    [
        (2**63 - 1, DataType.DT_INT64, [], 2**63 - 1),
        (True, DataType.DT_BOOL, [], True),
        (0.5, DataType.DT_FLOAT, [], 0.5),
        ([-1, 7], DataType.DT_INT64, [2], [-1, 7]),
        (list(range(100)), DataType.DT_INT64, [100], list(range(100))),
        ([[1, 2], [3, 4.5]], DataType.DT_FLOAT, [2, 2], [[1, 2], [3, 4.5]]),
        (((1,), (2,)), DataType.DT_INT64, [2, 1], [[1], [2]]),
        ([], DataType.DT_INT64, [0], []),
        ([[], []], DataType.DT_INT64, [2, 0], [[], []]),
        ([np.int32(3), -1], DataType.DT_INT64, [2], [3, -1]),
        ([np.int32(3), np.int32(4)], DataType.DT_INT32, [2], [3, 4]),
        ([np.ones(1, np.int8), np.zeros(1, np.int8)], DataType.DT_INT8, [2, 1], [[1], [0]]),
        (Tensor([1, 2], data_type=DataType.DT_UINT8), DataType.DT_UINT8, [2], [1, 2]),
    ],
)
def test_numbers_and_lists_as_operands(x, value, data_type, shape, data):
    tensor = operand(x, value)
    assert (tensor.data_type, tensor.shape, tensor.data) == (data_type, shape, data)


@pytest.mark.parametrize("scalar", [False, True])
@pytest.mark.parametrize("dtype", DTYPES)
def test_arrays_and_scalars_keep_their_dtype(x, dtype, scalar):
    value = dtype(1) if scalar else np.arange(6).reshape(2, 3).astype(dtype)
    tensor = operand(x, value)
    assert (tensor.data_type, tensor.shape, bytes(tensor.raw)) == (DTYPES[dtype], list(value.shape), value.tobytes())
    assert tensor.numpy().dtype == numpy_dtype(DTYPES[dtype]) == dtype


BLOCK = np.arange(24, dtype=np.int32).reshape(2, 3, 4)


@pytest.mark.parametrize(
    "array",
    [
        BLOCK.T,
        BLOCK[::-1, 1:, ::2],
        BLOCK.astype(">i4"),
        BLOCK.astype(">c8").T,
        BLOCK[:0],
        np.broadcast_to(np.int32(7), (2, 2)),
        np.frombuffer(bytes(range(9)), np.int32, offset=1),
    ],
)
def test_any_strides_and_byte_order(x, array):
    stored = operand(x, array).numpy()
    assert (stored.dtype, stored.shape, stored.tolist()) == (array.dtype.newbyteorder("="), array.shape, array.tolist())


@pytest.mark.parametrize("value", [2, [2], np.float16(2), np.full(3, 2, np.int8)])
def test_a_constant_may_stand_on_either_side(x, value):
    def types(result):
        return [result.node.type, *[slot.source.node.type for slot in result.node.inputs]]

    assert types(x - value) == ["Sub", "Data", "Const"]
    assert types(value - x) == ["Sub", "Const", "Data"]
    assert types(value / x) == ["Div", "Const", "Data"]
    assert types(value + x) == types(x.add(value)) == ["Add", "Data", "Const"]
    assert types(value * x) == types(x.mul(value)) == ["Mul", "Data", "Const"]


def test_a_constant_is_a_snapshot_that_nobody_can_change(builder):
    array = np.zeros(3)
    node = builder.create_const(array).node
    array[:] = 1
    view = node.attrs["value"].numpy()
    assert view.tolist() == [0, 0, 0]
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.flags.writeable = True


def test_a_view_outlives_its_graph_and_shares_its_memory(builder):
    tensor = Tensor(np.arange(1000))
    view = np.asarray(builder.create_const(tensor).node.attrs["value"])
    assert np.shares_memory(view, tensor.numpy())
    assert not np.shares_memory(view, np.array(tensor))


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss has other units")
def test_a_large_constant_is_copied_once_and_not_again_on_saving(tmp_path):
    size = 128 * 2**20
    code = f"""
import resource, sys, numpy, esgen
builder = esgen.GraphBuilder()
array = numpy.ones(({size} // 4096, 1024), ">f4")[::-1]
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
builder.build_and_reset([builder.create_input(0) + array]).save_to_air(sys.argv[1])
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024)
"""
    path = tmp_path / "large.air"
    assert int(run(sys.executable, "-c", code, path).stdout) < 1.2 * size < 1.2 * path.stat().st_size
    path.unlink()


@pytest.mark.parametrize(
    ("method", "data_type"),
    [
        ("int64", DataType.DT_INT64),
        ("int32", DataType.DT_INT32),
        ("uint64", DataType.DT_UINT64),
        ("uint32", DataType.DT_UINT32),
        ("float", DataType.DT_FLOAT),
    ],
)
def test_typed_constants(builder, method, data_type):
    constant, scalar = (getattr(builder, f"create_{kind}_{method}") for kind in ("const", "scalar"))
    tensors = [each.node.attrs["value"] for each in (constant(1), constant([1]), constant([1, 2], [2, 1]), scalar(3))]
    assert [tensor.data for tensor in tensors] == [1, [1], [[1], [2]], 3]
    assert {tensor.data_type for tensor in tensors} == {data_type}


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda b: b.create_const_float([1.0], [2, 3]), ValueError, r"\[2, 3\] has 6 elements, but 1 were given"),
        (lambda b: b.create_const_float([1.0], [2**40, 2**40]), ValueError, "too large"),
        (lambda b: b.create_const_float([1.0], [-1]), ValueError, "known shape"),
        (lambda b: b.create_const_float(1e39), ValueError, "does not fit DT_FLOAT"),
        (lambda b: b.create_const_float(["1"]), TypeError, "not str"),
        (lambda b: b.create_const_int64(1.5), ValueError, "1.5 is not a whole number"),
        (lambda b: b.create_const_int64(float("nan")), ValueError, "does not fit DT_INT64"),
        (lambda b: b.create_scalar_int32(2**31), ValueError, "does not fit DT_INT32"),
        (lambda b: b.create_scalar_uint64(-1), ValueError, "does not fit DT_UINT64"),
        (lambda b: b.create_const_int32(np.array([2**31])), ValueError, "does not fit DT_INT32"),
        (lambda b: b.create_const_int32(np.array([0.5])), ValueError, "does not fit DT_INT32"),
        (lambda b: b.create_const_float(np.array([1e39])), ValueError, "does not fit DT_FLOAT"),
        (lambda b: b.create_const_float(np.array([1j])), ValueError, "complex"),
        (lambda b: b.create_const(np.ma.array([1, 2], mask=[0, 1])), ValueError, "mask"),
        (lambda b: b.create_const(None), TypeError, "'value' must be a number"),
        (lambda b: b.create_const([1], data_type=DataType.DT_INT2), TypeError, "no dtype for DT_INT2"),
        (lambda b: Tensor(b"123", shape=[1]), ValueError, "needs 4 bytes, not 3"),
        (lambda b: Tensor(shape=[2]), ValueError, "needs 8 bytes, not 0"),
        (lambda b: Tensor([1], "file"), ValueError, "not both"),
        (lambda b: Tensor([1], placement=Placement.PLACEMENT_DEVICE), ValueError, "host"),
        (lambda b: Tensor([1], None, Format.FORMAT_ND), TypeError, "'data_type' must be a DataType, not Format"),
        (lambda b: Tensor([1], format=DataType.DT_INT8), TypeError, "'format' must be a Format, not DataType"),
        (lambda b: Tensor([1]).set_data_type(DataType.DT_INT8), ValueError, "needs 1 bytes, not 4"),
        (lambda b: TensorDesc([-3]), ValueError, "invalid"),
    ],
)
def test_a_value_that_would_be_lost_is_refused(builder, make, error, message):
    with pytest.raises(error, match=message):
        make(builder)
    assert [node.type for node in builder.build_and_reset().nodes] == ["NetOutput"]


def test_a_list_that_holds_itself_is_refused_at_once():
    nest = []
    nest += [nest, nest]
    with pytest.raises(ValueError, match="nested more than"):
        Tensor(nest)


def test_tensors_as_cann_scripts_make_them():
    tensor = Tensor([1.0, 2.0, 3.0, 4.0], None, DataType.DT_INT64, Format.FORMAT_NCHW, [1, 1, 2, 2])
    assert tensor.get_data() == [[[[1, 2], [3, 4]]]]
    assert (tensor.get_data_type(), tensor.get_format()) == (DataType.DT_INT64, Format.FORMAT_NCHW)
    assert Tensor([1, 2]).data_type is DataType.DT_FLOAT
    assert Tensor([1.5], data_type=DataType.DT_FLOAT16).data == Tensor([1.5], data_type=DataType.DT_BF16).data == [1.5]
    assert Tensor([1.0]).set_data_type(DataType.DT_UINT32).data == [0x3F800000]
    assert "DT_INT64" in str(tensor)
    assert "[3 4]" in str(tensor)


def test_raw_bytes_and_files(tmp_path):
    packed = Tensor(b"\x21\x03", data_type=DataType.DT_INT4, shape=[3])
    assert bytes(packed.raw) == b"\x21\x03"
    assert "[1 2 3]" in str(packed)
    assert "1 bytes" in str(Tensor(b"\x21", data_type=DataType.DT_INT2, shape=[3]))
    path = tmp_path / "weights.bin"
    BLOCK.tofile(path)
    assert Tensor(None, path, DataType.DT_INT32, shape=BLOCK.shape) == Tensor(BLOCK)
    with pytest.raises(ValueError, match="has 96 bytes"):
        Tensor(None, path, shape=[25])
    with pytest.raises(FileNotFoundError, match=r"absent\.bin"):
        Tensor(None, tmp_path / "absent.bin")


def test_bfloat16_without_ml_dtypes(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(TypeError, match="pip install ml_dtypes"):
        Tensor(b"\0\0", data_type=DataType.DT_BF16).numpy()


@pytest.mark.parametrize("tensor", [Tensor(), Tensor(BLOCK, format=Format.FORMAT_NCL), Tensor([])], ids=repr)
def test_tensors_can_be_pickled(tensor):
    assert pickle.loads(pickle.dumps(tensor)) == tensor != Tensor(0)


@pytest.mark.parametrize(
    "place", ["graph Graph", "tensor Tensor", "tensor_desc Shape", "enums DataType", "enums Format"]
)
def test_a_stored_pickle_finds_its_classes(place):
    module, name = place.split()
    assert pickle.loads(f"cesgen.{module}\n{name}\n.".encode()) is getattr(esgen, name)


def test_a_copy_of_a_descriptor_is_its_own():
    desc = TensorDesc([2], Format.FORMAT_NHWC, DataType.DT_BOOL)
    for duplicate in (copy.copy(desc), copy.deepcopy(desc)):
        assert duplicate == desc
        assert duplicate.set_shape([3]) != desc


def test_shapes():
    assert [Shape(dims).get_shape_size() for dims in ([2, 3], [], [2, -1], [-2])] == [6, 0, -1, -1]


def test_a_complex_scalar_does_not_lose_its_imaginary_part():
    with pytest.raises(TypeError, match="expected real numbers, not complex64"):
        Tensor([np.complex64(1j)])


def test_a_mask_inside_a_list_is_not_dropped():
    with pytest.raises(ValueError, match="mask"):
        Tensor([np.ma.array([1, 2], mask=[False, True])])


def test_infinity_does_not_become_nan():
    pytest.importorskip("ml_dtypes")
    special = np.array([np.inf, np.nan])
    assert np.array_equal(Tensor(special, data_type=DataType.DT_FLOAT).numpy(), special, equal_nan=True)
    with pytest.raises(ValueError, match="does not fit DT_FLOAT8_E4M3FN"):
        Tensor(special, data_type=DataType.DT_FLOAT8_E4M3FN)


def test_a_copy_of_a_tensor_keeps_its_format():
    tensor = Tensor(np.zeros((1, 2, 3, 4), np.int8), format=Format.FORMAT_NHWC)
    assert Tensor(tensor) == tensor
    assert Tensor(tensor, format=Format.FORMAT_ND).format == Format.FORMAT_ND


@pytest.mark.parametrize("nest", [lambda number: number, lambda number: np.array([number])])
def test_signed_and_unsigned_integers_stay_exact(nest):
    exact = 2**62 + 1
    mixed = [nest(np.uint64(exact)), nest(np.int64(-1))]
    for tensor in (as_constant(mixed), Tensor(mixed, data_type=DataType.DT_INT64)):
        assert (tensor.data_type, tensor.numpy().ravel().tolist()) == (DataType.DT_INT64, [exact, -1])
        assert list(tensor.shape) == list(np.shape(mixed))
    with pytest.raises(ValueError, match="does not fit DT_INT64"):
        as_constant([nest(np.uint64(2**63)), nest(np.int64(-1))])
