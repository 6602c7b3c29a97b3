"""Recurrent layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import esgen.ops as ops
from esgen.convert.from_onnx.operands import fixed, require, shape_of
from esgen.convert.from_onnx.pieces import moved, operator, stack
from esgen.convert.from_onnx.table import OnnxNode, Results, importer
from esgen.graph.builder import TensorHolder

_USUAL_ACTIVATIONS = {"LSTM": ["Sigmoid", "Tanh", "Tanh"], "GRU": ["Sigmoid", "Tanh"], "RNN": ["Tanh"]}
_BACKWARD = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}
_MAX_STEPS = 1024


@importer("LSTM", "GRU", "RNN")
def recurrent_layer(
    node: OnnxNode,
    *inputs: Any,
    direction: str,
    layout: int = 0,
    hidden_size: int = 0,
    activations: Sequence[str] = (),
    linear_before_reset: int = 0,
    output_sequence: int = 0,
) -> Results:
    usual = _USUAL_ACTIVATIONS[node.op_type]
    require(list(activations) in ([], usual, usual * 2) or node.op_type == "RNN", "with the default activations")
    if layout:  # The batch is the first axis of the input, the states and the results.
        node.parser_differs("it ignores layout")
        inputs = tuple(moved(x, 1, 0) if x is not None and slot in (0, 5, 6) else x for slot, x in enumerate(inputs))
    hidden_size = hidden_size or fixed(shape_of(inputs[2])[-1:])[0]
    if node.op_type == "LSTM":
        y, *states = ops.CommonLSTM(*inputs, direction=direction, hidden_size=hidden_size)
    elif linear_before_reset:
        y, *states = ops.CommonGRU(*inputs, direction=direction, hidden_size=hidden_size, linear_before_reset=1)
    else:
        node.parser_differs("CANN computes it as if linear_before_reset were 1")
        y, *states = _step_by_step(node, _BACKWARD[direction], activations, *inputs)
    return (moved(y, 2, 0), *(moved(state, 1, 0) for state in states)) if layout else (y, *states)


def _step_by_step(
    node: OnnxNode,
    backward: Sequence[bool],
    activations: Sequence[str],
    x: TensorHolder,
    weights: TensorHolder,
    recurrences: TensorHolder,
    biases: TensorHolder | None = None,
    lengths: TensorHolder | None = None,
    first_states: TensorHolder | None = None,
) -> tuple[TensorHolder, TensorHolder]:
    """For the layers that CANN has no operator for: RNN, and a GRU that resets before the linear step."""
    [count] = fixed(shape_of(x)[:1])
    require(lengths is None and 0 < count <= _MAX_STEPS, f"in this form for 1 to {_MAX_STEPS} steps of every sequence")
    require(set(activations) <= {"Tanh", "Relu", "Sigmoid"}, "with Tanh, Relu or Sigmoid")
    gates, outputs, last_states = 3 if node.op_type == "GRU" else 1, [], []
    for side, is_backward in enumerate(backward):
        terms = ops.BatchMatMulV2(x, weights[side], adj_x2=True)
        if biases is not None:
            terms = terms + ops.ReduceSum(ops.Reshape(biases[side], [2, -1]), [0])
        *gate_terms, new_terms = (ops.Unpack(each, count, num=count) for each in _parts(terms, -1, gates))
        *gate_matrices, new_matrix = _parts(ops.Transpose(recurrences[side], [1, 0]), -1, gates)
        state = ops.ZerosLike(new_terms[0]) if first_states is None else first_states[side]
        states = {}
        for step in range(count)[:: -1 if is_backward else 1]:
            if gates == 1:
                state = operator(activations[side])(new_terms[step] + state @ new_matrix)
            else:
                keep, reset = (ops.Sigmoid(gate_terms[i][step] + state @ gate_matrices[i]) for i in (0, 1))
                state = (1 - keep) * ops.Tanh(new_terms[step] + (reset * state) @ new_matrix) + keep * state
            states[step] = state
        outputs.append(stack([states[step] for step in range(count)], 0))
        last_states.append(state)
    return stack(outputs, 1), stack(last_states, 0)


def _parts(x: TensorHolder, axis: int, count: int) -> list[TensorHolder]:
    return [x] if count == 1 else ops.Split(axis, x, count, num_split=count)
