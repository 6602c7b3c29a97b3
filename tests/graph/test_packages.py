"""Generated packages as Python modules: names, help, stubs and import."""

import copy
import inspect
import math
import pickle
import pydoc
import sys
from pathlib import Path

import numpy as np
import pytest

import esgen
import esgen.ops
from esgen import AttrSpec, AttrValueType, DataType, Port, PortKind, Tensor, declare_operator, find_prototype
from gen_esb.readers import read_operators
from support.cmake import run

DOC = r'Says "hi", ends a string with """ and \n \x \N{, {{ 1 + 1 }}, 两个张量, and then a backslash \ .'


def test_awkward_names_are_changed_only_in_python(odd, x):
    result = odd.Keywords(in_for=x, builder=x, a=[x], out_lambda_num=2, attr_lambda=2, a_num=9)
    assert result._fields == ("new", "out_class", "ref_builder", "out_lambda")
    node = result.new.node
    assert [slot.name for slot in node.inputs] == ["for", "builder", "a0"]
    assert [slot.name for slot in node.outputs] == ["new", "class", "builder", "lambda0", "lambda1"]
    assert node.attrs == {"a_num": 9, "lambda": 2.0}
    assert odd.Keywords.prototype.attr_parameters == {"lambda": "attr_lambda", "a_num": "a_num"}
    assert [function(x).node.type for function in (odd.log, odd.Log, odd.op_yield)] == ["log", "Log", "yield"]
    assert list(inspect.signature(odd.AllOptional).parameters) == ["owner_builder", "other", "owner_builder_2"]


def test_outputs_may_be_named_like_a_tuples_members(odd, x):
    result = odd.TupleNames(x, 1)
    assert [each.output for each in (result.count, result.index, result.out_hidden, result.list, *result.rest)] == [
        *range(5)
    ]
    assert type(result) is odd.TupleNamesOutput_
    for absent in ("TupleNamesOutput__", "LogOutput", "Absent"):
        assert not hasattr(odd, absent)


def test_defaults_are_exact(odd):
    shown = {name: parameter.default for name, parameter in inspect.signature(odd.Defaults).parameters.items()}
    expected = {
        "i": -3,
        "f": 1e-12,
        "sixth": 0.16666666,
        "limit": math.inf,
        "b": True,
        "s": 'a"b\\',
        "t": DataType.DT_INT8,
        "tensor": None,
        "li": [1, 2],
        "lf": [0.1],
        "lb": [True, False],
        "lt": [DataType.DT_BOOL],
        "ls": ["list", ""],
        "lli": [[], [1]],
    }
    assert shown == {"x": inspect.Parameter.empty} | expected
    rounded = {name: np.float32(expected[name]).tolist() for name in ("f", "sixth", "lf")}
    assert odd.Defaults.prototype.defaults == expected | rounded | {"tensor": Tensor()}


def test_help_shows_the_signature_and_the_comment(odd):
    assert odd.Defaults.__doc__ == DOC
    for subject in (odd.Defaults, odd):
        page = pydoc.render_doc(subject, renderer=pydoc.plaintext)
        assert "x: TensorHolder," in page
        assert "f: float = 1e-12," in page
        assert DOC in page


def test_functions_behave_as_functions(odd):
    assert (odd.Log.__name__, odd.Log.__module__, repr(odd.Log)) == ("Log", "es_odd", "<operator es_odd.Log>")
    assert pickle.loads(pickle.dumps(odd.Log)) is copy.deepcopy(odd.Log) is odd.Log
    assert inspect.isroutine(odd.Log)


def test_an_imported_package_wins_over_the_built_in_operators(odd):
    prototype = find_prototype("Log")
    assert prototype.function is odd.Log
    assert prototype.inputs == [Port("x", PortKind.REQUIRED)]
    assert prototype.attrs == [AttrSpec("own", AttrValueType.VT_INT, False, 7)]
    assert find_prototype("Relu") is esgen.ops.Relu.prototype
    assert find_prototype("Absent") is None


def test_a_loaded_node_finds_the_operator_that_it_was_built_with(odd, x):
    graph = x.get_owner_builder().build_and_reset([odd.Log(x), esgen.ops.Log(x)])
    ours, built_in = (output.node for output in esgen.Graph.from_bytes(graph.to_bytes()).outputs)
    assert (ours.prototype, ours.all_attrs) == (odd.Log.prototype, {"own": 7})
    assert (built_in.prototype, built_in.all_attrs) == (esgen.ops.Log.prototype, esgen.ops.Log.prototype.defaults)


def test_a_loaded_node_has_its_defaults_with_no_import(x, tmp_path):
    x.get_owner_builder().build_and_reset([esgen.ops.MatMul(x, x)]).save_to_air(tmp_path / "g.air")
    code = "import esgen; print(esgen.Graph.load('g.air').outputs[0].node.all_attrs['transpose_x1'])"
    assert run(sys.executable, "-c", code, cwd=tmp_path).split() == ["False"]


def test_data_types_reach_the_descriptor():
    assert esgen.ops.Greater.prototype.data_types["y"] == {DataType.DT_BOOL}


def test_a_declared_operator_equals_its_compiled_twin(odd, x):
    for operator in read_operators([Path(__file__).with_name("odd_ops.h")]).operators.values():
        declared, compiled = declare_operator(operator), find_prototype(operator.name)
        assert declared is declare_operator(operator)
        assert (declared.attrs, declared.outputs, declared.doc) == (compiled.attrs, compiled.outputs, compiled.doc)
        assert declared.data_types == compiled.data_types
        assert declared.signature.parameters == compiled.signature.parameters
        if operator.name == "Defaults":
            assert declared.function(x, s='a"b\\', lli=[[2]]).node.attrs == {"lli": [[2]], "tensor": Tensor()}


def test_a_table_of_another_release_is_refused():
    import datetime

    with pytest.raises(ImportError, match=r"esgen\.ops was built for another release"):
        esgen.prototypes.load_package("esgen.ops", datetime.datetime_CAPI)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import esgen", "esgen._core"),
        ("from esgen import DataType", "esgen._core"),
        (
            "from esgen.ops import *; import esgen; TopKV2(esgen.GraphBuilder().create_input(0) + [[1.0]], 1)",
            "numpy gen_esb jinja2 inspect json onnx",
        ),
    ],
)
def test_importing_is_light(code, unwanted):
    probe = f"import sys; before = set(sys.modules); {code}; print(*set(sys.modules) - before)"
    loaded = run(sys.executable, "-c", probe).split()
    assert "esgen" in loaded or "esgen.graph.enums" in loaded
    assert set(loaded).isdisjoint(unwanted.split())


def test_every_public_name_exists():
    assert all(getattr(esgen, name) is not None for name in esgen.__all__)
    assert not hasattr(esgen, "Absent")


USER_PROGRAM = """
import numpy as np
import es_odd
from esgen import DataType, GraphBuilder
from esgen.ops import Add, MatMul, Relu, SplitD, TopKV2

builder = GraphBuilder()
x = builder.create_input(0, shape=(2, 3))
values, indices = TopKV2(Add(x, [[1, 2.5]]) * np.ones(3) + np.float16(1), 1)
parts = SplitD(2 - values, 2, split_dim=0, num_split=2)
rest = es_odd.TupleNames(es_odd.Sequence(parts), 2).rest
name: str = builder.build_and_reset([es_odd.Defaults(rest[0], lt=(DataType.DT_BOOL,))]).outputs[0].node.name
Relu(1.0)  # wrong
MatMul(x, x, transpose_x1="yes")  # wrong
MatMul(x, x, None, True)  # wrong
SplitD(x, 2, split_dim=0)  # wrong
TopKV2(x, 1).value  # wrong
x + None  # wrong
"""


def test_mypy_accepts_right_calls_and_flags_wrong_ones(odd_folder, tmp_path):
    (tmp_path / "user.py").write_text(USER_PROGRAM)
    report = run(sys.executable, "-m", "mypy", "--strict", "user.py", cwd=tmp_path, fails=True, MYPYPATH=odd_folder)
    flagged = {line.split(": ")[0] for line in report.splitlines() if ": error:" in line}
    wrong = {f"user.py:{number}" for number, line in enumerate(USER_PROGRAM.split("\n"), 1) if "# wrong" in line}
    assert flagged == wrong, report


def test_stubs_match_the_modules(odd_folder, tmp_path):
    modules = ["es_odd", "esgen.ops", "esgen._core"]
    report = run(sys.executable, "-m", "mypy.stubtest", *modules, cwd=tmp_path, PYTHONPATH=odd_folder)
    assert "Success" in report
