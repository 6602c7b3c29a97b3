"""Calls of the operators in vendor/. They run in another process, since that package replaces Relu."""

import json

import pytest

PREAMBLE = """
import itertools, json
import numpy as np
import esgen
from esgen import DataType
from es_vendor import *

builder, indexes = esgen.GraphBuilder("g"), itertools.count()

def x(*shape, dtype="DT_FLOAT16"):
    return builder.create_input(next(indexes), shape=shape, data_type=DataType[dtype] if dtype else None)

def ints(*values):
    return builder.create_const(np.int32(values))
"""

EVALUATE = """
from esgen.graph.rules import findings

def outcome(call):
    try:
        result = eval(call)
    except esgen.GraphError as error:
        return "error: " + str(error).partition(": ")[2].rpartition(" (")[0]
    warnings = [each.message.rpartition(" (")[0] for each in findings(result.node)]
    return "; warning: ".join([result.type_text, *warnings])
"""

IN_FILE = "InferShape in op_host/infershape.cpp"
CALLS = {
    # msopgen's single file, and separate files
    "PoolRows(x(2, 6), size=3)": "float16[2, 2]",
    "FillLike(ints(1, 5))": "float32[4, 8]",
    "FillLike(ints())": "float32[]",
    "Join(x(2), None, [x(3), x(5)], extra=[7, 8], scale=0.5).y": "?[5, 3, 9, 7, 8]",
    "Join(x(2), x(4), [x(3)]).y": "?[5, 4, 9]",
    "Join(x(2), x(4), []).untouched": "int32[...]",
    # The first error that is logged or printed
    "Join(x(2), x(4), [], mode='max').y": f"error: invalid value of mode: max, expected sum [{IN_FILE}]",
    "FillLike(ints(-3))": "error: size -3 is negative [InferShape in op_host/fill_like.cpp]",
    "Misbehave(x(6))": f"error: {IN_FILE} failed, and logged no error",
    # What is not known
    "PoolRows(x(-2))": "float16[...]",
    "FillLike(x(2, dtype='DT_INT32'))": "float32[...]",
    "Misbehave(builder.create_input(next(indexes)))": "unknown",
    "ByChip(x(2))": "float16[...]",
    "NotCompiled(x(2))": "float16[...]",
    # Open sizes
    "PoolRows(x(3, -1))": "float16[3, -1]",
    "PoolRows(x(-1, 8), size=4)": "float16[-1, 2]",
    "Clamp(x(-1))": "float16[-1, 3]",
    "Quotient(x(-1, -1))": "float16[-1, 3]",
    "Quotient(x(*[-1] * 9))": "float16[-1, 3]",
    "PoolRows(x(-1), size=0)": "float16[...]",
    # Faults of the function
    "Misbehave(x(1))": f"error: {IN_FILE} crashed: invalid memory access",
    "Misbehave(x(2))": f"error: {IN_FILE} crashed: abort or failed assertion",
    "Misbehave(x(3))": f"error: {IN_FILE} crashed: no such layout",
    "Misbehave(x(4))": f"error: {IN_FILE} crashed: invalid memory access",
    "Misbehave(x(5))": f"float16[...]; warning: {IN_FILE} crashed: invalid memory access; "
    "it reads the value of 'x', which GE gives only with InputsDataDependency or ValueDepend",
    "Misbehave(x(8))": f"float16[-1]; warning: {IN_FILE} gives an output the size -8",
    "PoolRows(x())": "error: InferShape in op_host/pool_rows.cpp crashed: a shape has no axis -1",
    "Swap(x(2))": f"error: {IN_FILE} reads axis 1 of 'x', which has rank 1",
    "Misbehave(x(7))": "float16[7]",
    # Together with a rule
    "Checked(x(2, 3))": "float16[3, 2]",
    "Checked(x(3, 2))": "error: 'x' has an odd number of rows",
    "Checked(x(2))": f"error: {IN_FILE} reads axis 1 of 'x', which has rank 1",
    "Stub(x(2))": "float16[2]",
    "Stub(x(2, 3))": f"float16[2]; warning: {IN_FILE} gives ?[2, 3] for 'y', but the rule gives float16[2]",
    "Relu(x(2, 3))": f"float16[3, 2]; warning: {IN_FILE} gives float16[3, 2] for 'y', "
    "but ESGen's rule gives float16[2, 3]",
    "Relu(x(-2))": "float16[...]",
}


@pytest.fixture(scope="module")
def outcomes(vendor):
    return json.loads(vendor.python(f"{PREAMBLE}{EVALUATE}print(json.dumps({{c: outcome(c) for c in {[*CALLS]}}}))"))


@pytest.mark.parametrize("call", CALLS)
def test_call(outcomes, call):
    assert outcomes[call] == CALLS[call]


def test_the_cpu_names_the_function_that_disagrees_with_it(vendor):
    printed = vendor.python(f"""{PREAMBLE}
esgen.reference("Swap")(lambda x: x)
esgen.reference("PoolRows")(lambda x, *, size: x[:, ::size])
for op in PoolRows, Swap:
    builder = esgen.GraphBuilder("g")
    graph = builder.build_and_reset([op(builder.create_input(0, shape=[-1, 4]))])
    try:
        print(esgen.Session(device="cpu").run(graph, [np.ones([3, 4], np.float32)])[0].shape)
    except Exception as error:
        print(error)
""")
    assert printed.startswith("(3, 2)\n")
    assert "[3, 4]" in printed.partition(f"but {IN_FILE} says")[0]
    assert "[4, 3]" in printed.partition(f"but {IN_FILE} says")[2]


def test_a_crash_elsewhere_still_reaches_the_programs_own_handler(vendor):
    printed = vendor.python(f"""{PREAMBLE}
import signal
signal.signal(signal.SIGABRT, lambda *_: print("ours"))
Swap(x(2, 3))
signal.raise_signal(signal.SIGABRT)
""")
    assert printed == "ours"
