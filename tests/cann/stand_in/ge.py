"""As much of CANN's `ge` package as a plugin uses, over the portable runtime that RUNTIME names.

plugin_cases.py passes on both this and the real one.
"""

import contextlib
import ctypes
import enum
import os
import sys
from ctypes import c_char_p, c_float, c_int64, c_void_p

es = graph_builder = sys.modules[__name__]
for _name in "_capi _capi.pyes_graph_builder_wrapper es es.graph_builder es.tensor_holder es.tensor_like graph".split():  # noqa: SIM905
    sys.modules[f"ge.{_name}"] = es

EsCTensorHolderPtr = ctypes.POINTER(type("EsCTensorHolder", (ctypes.Structure,), {}))
DataType = enum.IntEnum("DataType", {"DT_FLOAT": 0, "DT_INT32": 3})
Format = TensorLike = get_generated_lib = None
_runtime = ctypes.CDLL(os.environ["RUNTIME"])
_scope = {}


def _call(name, *arguments, result=EsCTensorHolderPtr):
    function = _runtime[f"esgen_{name}"]
    function.restype = result
    return function(*arguments)


class _Owned:
    _owner = None

    def _transfer_ownership_when_pass_as_attr(self, builder):
        assert self._owner is None
        self._owner = builder

    _transfer_ownership_when_pass_as_subgraph = _transfer_ownership_when_pass_as_attr


class Tensor(_Owned):
    def __init__(self, data, _, data_type, shape):
        values, dims = (ctypes.c_int32 * len(data))(*data), (c_int64 * len(shape))(*shape)
        self._handle = _call("EsCreateEsCTensor", values, dims, c_int64(len(shape)), data_type, 2)


class Graph(_Owned):
    def __init__(self, handle, name):
        self._handle, self.name = handle, name

    def save_to_air(self, path):
        assert _call("EsgenSaveGraph", self._handle, path.encode(), result=ctypes.c_uint32) == 0


class TensorHolder:
    @classmethod
    def _create_from(cls, handle, builder):
        assert handle
        tensor = cls()
        tensor._handle, tensor._builder = handle, builder
        return tensor


class GraphBuilder:
    def __init__(self, name="graph"):
        self.name = name
        self._handle = c_void_p(_call("EsCreateGraphBuilder", name.encode(), result=c_void_p))

    def create_input(self, index):
        return TensorHolder._create_from(_call("EsCreateGraphInput", self._handle, c_int64(index)), self)

    def create_inputs(self, count):
        return [self.create_input(index) for index in range(count)]

    def build_and_reset(self, outputs=()):
        for index, tensor in enumerate(outputs):
            _call("EsSetGraphOutput", tensor._handle, c_int64(index), result=None)
        return Graph(_call("EsBuildGraphAndReset", self._handle), self.name)

    def _apply_scope_infos_to_node(self, tensor):
        for name, value in _scope.items():
            _call("EsSetInt64AttrForNode", tensor._handle, c_char_p(name.encode()), c_int64(value), result=None)
        return tensor


def convert_to_tensor_holder(value, builder):
    return TensorHolder._create_from(_call("EsCreateScalarFloat", builder._handle, c_float(value)), builder)


@contextlib.contextmanager
def attr_scope(attrs):
    _scope.update(attrs)
    yield
    _scope.clear()
