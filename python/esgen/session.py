"""Runs graphs, on the NPU or on the CPU, under the names of CANN's `ge.session`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from itertools import count
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, cast

from esgen.graph.enums import DataType
from esgen.graph.graph import Graph
from esgen.graph.tensor import Tensor, is_array

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Self

    from esgen.cpu.device import CpuDevice
    from esgen.graph.tensor import TensorLike

    Array = Tensor | NDArray[Any]
    Inputs = Sequence[TensorLike] | Mapping[str, TensorLike]

_LAST_GRAPH_ID = 2**32 - 1
_DEVICES = {"cpu": ("esgen.cpu.device", "CpuDevice"), "npu": ("esgen.npu", "NpuDevice")}


class Device(Protocol):
    """What a Session drives. It is made from the options, gets only checked arguments, and raises on failure."""

    def add_graph(self, graph_id: int, graph: Graph, options: dict[str, str]) -> None: ...
    def run_graph(self, graph_id: int, inputs: Sequence[Array]) -> Sequence[Array]: ...
    def remove_graph(self, graph_id: int) -> None: ...
    def close(self) -> None: ...


class _Input(NamedTuple):
    name: str
    data_type: DataType


class Session:
    """Holds graphs, and the variables that they share, on one device.

    `device` is "npu" or "cpu". The default is the NPU, unless ESGen was built without CANN. A device that fails
    raises an error; the other one never takes its place. `options` are GE's, and have no effect on the CPU.
    """

    def __init__(
        self, options: Mapping[str, str] | None = None, *, device: Literal["cpu", "npu"] | None = None
    ) -> None:
        self.device = ("npu" if find_spec("esgen._cann") else "cpu") if device is None else device
        if self.device not in _DEVICES:
            raise ValueError(f'device must be "cpu" or "npu", not {device!r}')
        module, name = _DEVICES[self.device]
        self._device: Device | None = getattr(import_module(module), name)(checked_options(options))
        self._graph_inputs: dict[int, list[_Input]] = {}
        self._spare_ids = count(_LAST_GRAPH_ID, -1)

    def add_graph(self, graph_id: int, add_graph: Graph, options: Mapping[str, str] | None = None) -> int:
        """Adds a graph under a number of your choice. Returns 0, as GE does; failures raise."""
        device = self._open_device()
        _check_id(graph_id)
        if not isinstance(add_graph, Graph):
            raise TypeError(f"expected a Graph, not {type(add_graph).__name__}")
        if graph_id in self._graph_inputs:
            raise RuntimeError(f"the session already has a graph {graph_id}")
        inputs = _inputs_of(add_graph)
        device.add_graph(graph_id, add_graph, checked_options(options))
        self._graph_inputs[graph_id] = inputs
        return 0

    def remove_graph(self, graph_id: int) -> None:
        """Frees a graph. The variables that it set stay."""
        device = self._device_with(graph_id)
        del self._graph_inputs[graph_id]
        device.remove_graph(graph_id)

    def run_graph(self, graph_id: int, inputs: Inputs) -> list[Tensor]:
        """Runs an added graph on its inputs, given in index order or by name, and returns its outputs."""
        return [output if isinstance(output, Tensor) else Tensor(output) for output in self._run(graph_id, inputs)]

    def run(
        self,
        graph: Graph | int,
        inputs: Inputs = (),
        *,
        outputs: Sequence[str] | None = None,
        stop_at: Literal["nan", "nonfinite"] | None = None,
    ) -> list[NDArray[Any]]:
        """Like `run_graph`, with NumPy arrays as results. A Graph in place of an id is added for this run alone.

        On the CPU, `outputs` names the tensors to give in place of the graph's own: "node", "node:1" or "node:rstd".
        `stop_at` fails the run at the first node that gives a NaN or, with "nonfinite", a NaN or an infinity.
        """
        if outputs is not None or stop_at is not None:
            return self._debug(graph, inputs, outputs, stop_at)
        if not isinstance(graph, Graph):
            results = self._run(graph, inputs)
            return [result.numpy().copy() if isinstance(result, Tensor) else result for result in results]
        graph_id = next(spare for spare in self._spare_ids if spare not in self._graph_inputs)
        self.add_graph(graph_id, graph)
        try:
            return self.run(graph_id, inputs)
        finally:
            self.remove_graph(graph_id)

    def close(self) -> None:
        """Frees all graphs and variables."""
        device, self._device = self._device, None
        if device is not None:
            device.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise RuntimeError("a Session cannot be copied")

    def _open_device(self) -> Device:
        if self._device is None:
            raise RuntimeError("the session is closed")
        return self._device

    def _device_with(self, graph_id: int) -> Device:
        device = self._open_device()
        _check_id(graph_id)
        if graph_id not in self._graph_inputs:
            raise RuntimeError(f"the session has no graph {graph_id}")
        return device

    def _run(self, graph_id: int, inputs: Inputs) -> Sequence[Array]:
        return self._device_with(graph_id).run_graph(graph_id, _in_order(inputs, self._graph_inputs[graph_id]))

    def _debug(
        self, graph: Graph | int, inputs: Inputs, outputs: Sequence[str] | None, stop_at: str | None
    ) -> list[NDArray[Any]]:
        device = self._open_device() if isinstance(graph, Graph) else self._device_with(graph)
        if self.device != "cpu":
            raise ValueError('outputs and stop_at need Session(device="cpu")')
        if outputs is not None and not (isinstance(outputs, list | tuple) and all(isinstance(n, str) for n in outputs)):
            raise TypeError("outputs must be a list of names")
        if stop_at not in (None, "nan", "nonfinite"):
            raise ValueError(f'stop_at must be "nan" or "nonfinite", not {stop_at!r}')
        arrays = _in_order(inputs, _inputs_of(graph) if isinstance(graph, Graph) else self._graph_inputs[graph])
        return cast("CpuDevice", device).debug(graph, arrays, None if outputs is None else tuple(outputs), stop_at)


def ordered_inputs(graph: Graph, inputs: Inputs) -> list[Array]:
    """The inputs as a run of this graph takes them."""
    return _in_order(inputs, _inputs_of(graph))


def _inputs_of(graph: Graph) -> list[_Input]:
    return [_Input(node.name, node.get_output_desc(0).data_type) for node in graph.inputs]


def _in_order(inputs: Inputs, expected: list[_Input]) -> list[Array]:
    names = [name for name, _ in expected]
    if isinstance(inputs, Mapping):
        if inputs.keys() != set(names):
            raise ValueError(f"the graph takes the inputs {names}, not {list(inputs)}")
        inputs = [inputs[name] for name in names]
    elif not isinstance(inputs, list | tuple):
        raise TypeError(f"inputs must be a list, or a dict by name, not {type(inputs).__name__}")
    if len(inputs) != len(expected):
        raise ValueError(f"the graph takes the inputs {names}, but the list has {len(inputs)}")
    return list(map(_as_array, inputs, expected))


def _check_id(graph_id: int) -> None:
    if not isinstance(graph_id, int):
        raise TypeError(f"graph_id must be an int, not {type(graph_id).__name__}")
    if not 0 <= graph_id <= _LAST_GRAPH_ID:
        raise ValueError(f"graph_id must be between 0 and {_LAST_GRAPH_ID}, not {graph_id}")


def _as_array(value: TensorLike, expected: _Input) -> Array:
    """Arrays keep their type; plain numbers and lists have none, and take the input's."""
    from esgen.graph.arrays import as_array

    if isinstance(value, Tensor):
        return value
    if is_array(value) and not hasattr(value, "mask"):  # Tensor refuses a masked array.
        return as_array(value)
    if value is None:
        raise TypeError(f"input {expected.name!r} is None")
    try:
        return Tensor(value, data_type=expected.data_type)
    except (TypeError, ValueError, OverflowError) as error:
        raise type(error)(f"input {expected.name!r}: {error}") from None


def checked_options(options: Mapping[str, str] | None) -> dict[str, str]:
    if options is None:
        return {}
    if not isinstance(options, Mapping) or not all(isinstance(text, str) for pair in options.items() for text in pair):
        raise TypeError("options must be a dict from str to str")
    return dict(options)
