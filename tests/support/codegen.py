"""Writes prototypes, runs gen_esb on them, and reports what C++ calls to the result build."""

import contextlib
import io
import json
import struct
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from gen_esb.cli import main
from support import air, native, prototypes


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Node(NamedTuple):
    inputs: list  # Per port: the graph input's name, the constant's values, or None. No trailing None.
    attrs: dict  # Those that are stored.


NOT_COMPILED, REFUSED = "does not compile", "refused when run"


def reg_op(name, *clauses):
    """A prototype from clauses like `INPUT(x)` or `ATTR(k, Int, 0)`; ports may leave out their types."""
    typed = [clause[:-1] + ", T)" if "PUT(" in clause and "," not in clause else clause for clause in clauses]
    return prototypes.reg_op(name, *typed)


def unary(*names):
    return "".join(reg_op(name, "INPUT(x)", "OUTPUT(y)") for name in names)


def write_protos(folder, text, name="protos.h"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def gen_esb(*arguments, **flags):
    """Runs the command in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([*map(str, arguments), *(f"--{name}={value}" for name, value in flags.items())])
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, out.getvalue(), err.getvalue())


def succeed(*arguments, **flags):
    outcome = gen_esb(*arguments, **flags)
    assert outcome.status == 0, outcome.err
    return outcome


def archive(registry, protos, version, date):
    succeed(es_mode="extract_history", protos=protos, output_dir=registry, release_version=version, release_date=date)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_operators_json(path, records):
    path.write_text(json.dumps({"operators": records}))
    return path


_PROGRAM = """
#include <cmath>
#include <string>
#include <type_traits>

#include "es_all_ops.h"
using namespace ge::es;

struct Scene {
  EsGraphBuilder builder{"scene"};
  EsTensorHolder t = builder.CreateInput(0, "t"), u = builder.CreateInput(1, "u"), v = builder.CreateInput(2, "v");
  void Save(int index) { builder.BuildAndReset({t})->SaveToFile((std::to_string(index) + ".air").c_str()); }
};

template <typename Call>
void Try(int index, Call call) {
  if constexpr (std::is_invocable_v<Call, EsGraphBuilder &, EsTensorHolder &, EsTensorHolder &, EsTensorHolder &>) {
    Scene scene;
    call(scene.builder, scene.t, scene.u, scene.v);
    scene.Save(index);
  }
}

// Whether the call compiles is left to the compiler, which decides it when the lambda is instantiated.
#define TRY(index, ...) \\
  Try(index, [](auto &builder, auto &t, auto &u, auto &v) -> decltype(__VA_ARGS__) { return __VA_ARGS__; });

int main() {
%s
}
"""


def try_calls(generated, calls, compiler="g++", sanitize=False):
    """For each C++ call on `t`, `u`, `v` and `builder`: the Node that it adds, NOT_COMPILED or REFUSED.

    `generated` is an output folder with shards. A refused call must have left the graph as it was.
    """
    work = Path(tempfile.mkdtemp(dir=generated.parent))
    (work / "calls.cpp").write_text(_PROGRAM % "\n".join(f"TRY({i}, {call})" for i, call in enumerate(calls)))
    sources = [work / "calls.cpp", *generated.glob("shards/*.cpp")]
    flags = ["-Wno-unused-parameter", "-Wno-conversion"]
    program = native.build_program(
        work / "calls", sources, includes=[generated], compiler=compiler, flags=flags, sanitize=sanitize
    )
    native.run(program, cwd=work)
    return [_added_node(work / f"{index}.air") for index in range(len(calls))]


def _added_node(path):
    if not path.exists():
        return NOT_COMPILED
    ops = {name: op for name, op in air.ops_by_name(path).items() if op.type not in ("Data", "NetOutput")}
    if not ops:
        return REFUSED
    (node,) = (op for op in ops.values() if op.type != "Const")
    sources = [name.partition(":")[0] for name in node.input if not name.endswith(":-1")]
    constants = [name for name in sources if name in ops]
    assert constants == [f"Const_{index}" for index in range(len(ops) - 1)], "constants are made left to right"
    inputs = [_constant(ops[name]) if name in ops else name or None for name in sources]
    while inputs and inputs[-1] is None:
        inputs.pop()
    names = [name.decode() for name in node.attr["_ir_attr_names"].list.s]
    return Node(inputs, {name: _value(node.attr[name]) for name in names if name in node.attr})


def _constant(op):
    tensor = op.attr["value"].t
    code = "f" if tensor.desc.dtype == air.ge_ir().DT_FLOAT else "q"
    values = [value for (value,) in struct.iter_unpack(code, tensor.data)]
    return values if tensor.desc.shape.dim else values[0]


def _value(attr):
    kind = attr.WhichOneof("value")
    if kind == "list":
        return [item.decode() for item in attr.list.s] or [*attr.list.i, *attr.list.f, *attr.list.b, *attr.list.dt]
    if kind == "list_list_int":
        return [list(row.list_i) for row in attr.list_list_int.list_list_i]
    if kind == "t":
        return attr.t.data
    return attr.s.decode() if kind == "s" else getattr(attr, kind)


# Arguments `compiler` and `sanitize` for try_calls.
each_build = pytest.mark.parametrize(
    ("compiler", "sanitize"), [("g++", False), ("clang++", False), pytest.param("g++", True, marks=pytest.mark.slow)]
)
