"""Weights from PyTorch, safetensors and other DLPack libraries."""

import tracemalloc

import ml_dtypes
import numpy as np
import pytest

from esgen import DataType, GraphBuilder, Session, Tensor
from esgen.ops import Add


class Foreign:
    """A tensor that speaks nothing but DLPack."""

    def __init__(self, tensor, device=1):
        self.__dlpack__ = tensor.__dlpack__
        self.__dlpack_device__ = lambda: (device, 0)


class Unversioned(Foreign):
    """One from before DLPack 1.0."""

    def __init__(self, tensor):
        super().__init__(tensor)
        self.__dlpack__ = lambda stream=None: tensor.__dlpack__()


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("wrap", [lambda tensor: tensor, Foreign, Unversioned])
@pytest.mark.parametrize("name", ["bfloat16", "float16", "float32", "float8_e4m3fn", "float8_e5m2", "int8", "bool"])
def test_a_strided_tensor_keeps_its_type_and_values(torch, name, wrap):
    given = torch.arange(-12.0, 12.0).reshape(4, 6).to(getattr(torch, name))[1:, ::2].T
    array = Tensor(wrap(given)).numpy()
    assert array.dtype.name == name
    assert array.astype("f4").tolist() == given.float().tolist()


def test_a_parameter_is_an_operand_and_an_input(torch):
    weight = torch.nn.Parameter(torch.tensor([1.5, -2.0], dtype=torch.bfloat16))
    builder = GraphBuilder("g")
    graph = builder.build_and_reset([Add(builder.create_input(0, data_type=DataType.DT_BF16, shape=[2]), weight)])
    weight.data *= 2
    [total] = Session(device="cpu").run(graph, [weight])
    assert (total.dtype, total.tolist()) == (ml_dtypes.bfloat16, [4.5, -6])


def test_lazy_signs_are_applied(torch):
    conjugate = torch.tensor([1 + 2j]).conj()
    assert (Tensor(conjugate).data, Tensor(conjugate.imag).data) == ([1 - 2j], [-2])


@pytest.mark.parametrize("data_type", [None, DataType.DT_FLOAT])
def test_nothing_is_copied_on_the_way(torch, data_type):
    weight = torch.ones(1024, 1024, dtype=torch.bfloat16).T
    Tensor(weight[:1], data_type=data_type)
    tracemalloc.start()  # It sees NumPy's memory, and not the tensor's own.
    tensor = Tensor(weight, data_type=data_type)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < weight.nbytes / 8
    assert (tensor.numpy() == 1).all()


@pytest.mark.parametrize("framework", ["numpy", "pt"])
def test_safetensors(torch, tmp_path, framework):
    safetensors = pytest.importorskip("safetensors")
    pytest.importorskip("safetensors.torch").save_file({"w": torch.tensor([[1.0, 2.5]]).bfloat16()}, tmp_path / "w")
    with safetensors.safe_open(tmp_path / "w", framework) as file:
        tensor = Tensor(file.get_tensor("w"))
    assert (tensor.data_type, tensor.data) == (DataType.DT_BF16, [[1, 2.5]])


def test_a_tensor_on_a_device_is_refused():
    with pytest.raises(TypeError, match="move it to the CPU"):
        Tensor(Foreign(np.ones(2), device=2))


def test_int4_is_packed_with_the_first_element_in_the_low_bits():
    tensor = Tensor(np.array([[1, -2, 7]], ml_dtypes.int4))
    assert (tensor.data_type, bytes(tensor.raw), tensor.data) == (DataType.DT_INT4, b"\xe1\x07", [[1, -2, 7]])
    assert Tensor([[1, -2, 7]], data_type=DataType.DT_INT4) == tensor
    with pytest.raises(ValueError, match="does not fit DT_INT4"):
        Tensor([8], data_type=DataType.DT_INT4)
