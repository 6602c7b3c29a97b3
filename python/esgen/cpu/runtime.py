"""Runs values on ONNX Runtime, and traces its errors back to GE nodes."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

from esgen.cpu.model import Model, add_external_initializer, value_info
from esgen.cpu.pools import PooledSessions
from esgen.cpu.tuning import has_convolutions, new_session, weights_to_pack
from esgen.cpu.values import BFLOAT16, NodeError, Value, stored_dtype

_FATAL_ONLY = 4
_WORTH_THREADS = 1 << 15  # Elements in one tensor.
_POOLED = PooledSessions(most=3)
_OPERATION_IN_MESSAGE = re.compile(r"#(\d+)[')]")


class Executable:
    """Computes `outputs`, which are distinct results of operations, from `inputs`. The first run loads it."""

    def __init__(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> None:
        self._input_names = [value.name for value in inputs]
        self._output_dtypes = [value.dtype for value in outputs]
        # ONNX Runtime cannot return bfloat16 to NumPy; float32 holds it exactly.
        outputs = [value.widened() if value.dtype == BFLOAT16 else value for value in outputs]
        self._outputs: list[tuple[str, np.dtype[Any], Any]] = [
            (each.name, stored_dtype(each.dtype), each.shape) for each in outputs
        ]
        model = Model("esgen", inputs, outputs)
        self._operations = {each.number: (each.origin, each.failure) for each in model.operations}
        self._may_not_end = "Loop" in {operation.op_type for operation in model.operations}
        # Weights stay out of the protobuf, which would copy them and holds at most 2 GiB. Most are fed as inputs.
        packed = weights_to_pack(model)
        self._packed = {value.name: _shared(array) for value, array in model.weights.items() if value in packed}
        self._weights = {value.name: _shared(array) for value, array in model.weights.items() if value not in packed}
        for value, array in model.weights.items():
            if value in packed:
                add_external_initializer(model.proto.graph, value.name, array, location="memory")
            else:
                model.proto.graph.input.append(value_info(value))
        self._has_convolutions = has_convolutions(model, packed)

        self._bytes = model.proto.SerializeToString()
        shapes = {
            value.shape for each in model.operations for value in (*each.inputs, *each.outputs) if value is not None
        }
        self._threaded = any(math.prod(size or 1 for size in shape) >= _WORTH_THREADS for shape in shapes)
        self._single: Any = None

    def _session(self) -> Any:
        if self._threaded:
            return _POOLED.get(self, lambda: self._load(threads=_pool_size()))
        self._single = self._single or self._load(threads=1)
        return self._single

    def _load(self, threads: int) -> Any:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # An arena keeps the memory of intermediate results. Only a few pooled sessions stay loaded, so they may.
        options.enable_cpu_mem_arena, options.enable_mem_pattern = self._threaded, False
        if self._packed:
            options.add_external_initializers(list(self._packed), list(self._packed.values()))
        try:
            return new_session(self._bytes, options, optimize_convolutions=self._has_convolutions)
        except Exception as error:  # Its exception classes share no other base.
            raise self._traced(error) from None

    def run(self, inputs: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        if not self._outputs:
            return []
        session = self._session()
        # Not `run`, whose check of the feeds takes time quadratic in their number.
        binding = session.io_binding()
        feeds = self._weights | dict(zip(self._input_names, map(_shared, inputs), strict=True))
        for name, feed in feeds.items():
            binding.bind_ortvalue_input(name, feed)
        results: list[Any] = [None if None in shape else np.empty(shape, dtype) for _, dtype, shape in self._outputs]
        for (name, _, _), result in zip(self._outputs, results, strict=True):
            if result is None:
                binding.bind_output(name)
            else:
                binding.bind_ortvalue_output(name, _shared(result))
        try:
            self._execute(session, binding)
        except Exception as error:
            raise self._traced(error) from None
        if any(result is None for result in results):
            results = binding.copy_outputs_to_cpu()
        return [result.astype(dtype, copy=False) for result, dtype in zip(results, self._output_dtypes, strict=True)]

    def _execute(self, session: Any, binding: object) -> None:
        if not self._may_not_end:
            session.run_with_iobinding(binding)
            return
        # Python handles Ctrl-C only between its own instructions, so this thread must stay free to stop the loop.
        options = onnxruntime.RunOptions()
        with ThreadPoolExecutor(1) as worker:
            try:
                worker.submit(session.run_with_iobinding, binding, options).result()
            finally:
                options.terminate = True

    def _traced(self, error: Exception) -> RuntimeError:
        message = str(error).strip()
        named = [number for number in map(int, _OPERATION_IN_MESSAGE.findall(message)) if number in self._operations]
        if not named:
            return RuntimeError(message)
        origin, failure = self._operations[named[-1]]  # Subgraphs are named from the outside in.
        if "NOT_IMPLEMENTED" in message:
            failure = "its data type is not covered"
        cause = message.rpartition("Status Message: ")[2].rpartition(" was false. ")[2]  # Without the C++ assertion.
        return NodeError(origin, failure or cause)


def _pool_size() -> int:
    """With 0, ONNX Runtime binds a thread to each core of the machine, also to those that `taskset` forbids."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return allowed if allowed and allowed != os.cpu_count() else 0


def _shared(array: NDArray[Any]) -> object:
    if array.dtype == BFLOAT16:
        bits = np.asarray(array.view(np.uint16), order="C")  # This call takes no strides into account.
        return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(bits, onnx.TensorProto.BFLOAT16)
    return onnxruntime.OrtValue.ortvalue_from_numpy(array.astype(stored_dtype(array.dtype), copy=False))
