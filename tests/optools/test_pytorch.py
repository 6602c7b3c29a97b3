"""The generated code, on CPU PyTorch. torchair needs CANN, so converters run against a recorder."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from esgen.commands import main
from support.op_plugin import generate_cpp
from support.shape_rules import REST, RULES, K, W, X
from support.tools import PROTOS, write_torch_spec

torch = pytest.importorskip("torch")

EXAMPLE = Path(__file__).parents[2] / "examples" / "toolchain"


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("torch")
    assert main(["torch", str(write_torch_spec(folder)), f"--protos={PROTOS}", f"--output={folder}"]) == 0
    module = runpy.run_path(folder / "custom_meta.py")  # The registrations last as long as it does.
    module["register"](define=True)
    yield folder


def meta(*shape):
    return torch.empty(shape, device="meta")


def export(function, *arguments, **options):
    module = type("Module", (torch.nn.Module,), {"forward": lambda self, arguments: function(*arguments)})
    return torch.export.export(module(), (arguments,), **options)


def results(program):
    return [node.meta["val"] for node in program.graph.output_node().args[0]]


@pytest.mark.parametrize(("index", "rule"), list(enumerate(RULES)))
def test_meta_functions_follow_the_rules(generated, index, rule):
    result = getattr(torch.ops.npu, f"npu_rule{index}")(meta(*X), meta(*W), [meta(*shape) for shape in REST], k=K)
    assert (list(result.shape), result.dtype) == (RULES[rule], torch.float16)


def test_every_rule_exports_with_a_dynamic_dimension(generated):
    def call_all(x, w, rest):
        return [getattr(torch.ops.npu, f"npu_rule{index}")(x, w, rest, k=K) for index in range(len(RULES))]

    arguments = torch.zeros(X), torch.zeros(W), [torch.zeros(shape) for shape in REST]
    dynamic = ({0: torch.export.Dim("batch", min=2)}, None, [None, None])
    shapes = [result.shape for result in results(export(call_all, *arguments, dynamic_shapes=(dynamic,)))]
    assert isinstance(shapes[0][0], torch.SymInt)
    assert [list(map(int, shape)) for shape in shapes] == list(RULES.values())


def test_an_inexact_division_is_an_error(generated):
    with pytest.raises(RuntimeError, match="7 is not a multiple of 2"):
        torch.ops.npu.npu_rule4(meta(7), meta(*W), [], k=K)


def test_optional_dynamic_and_mutated_inputs_export(generated):
    def call_all(x, axis):
        scaled = torch.ops.npu.npu_scale(x, gain=x, mode="exact")
        count = torch.ops.npu.npu_accumulate(scaled, x)
        torch.ops.npu.npu_clear([scaled])
        return torch.ops.npu.npu_join([scaled, x], axis, 2), count

    program = export(call_all, torch.zeros(3), torch.tensor(0))
    assert [(tuple(result.shape), result.dtype) for result in results(program)] == [
        ((2, 3), torch.float32),
        ((), torch.int64),
    ]


def test_converters_pass_ports_and_attributes_by_the_prototypes_names(generated, monkeypatch):
    converters, calls = {}, []

    def custom_op(op_type, *, inputs, outputs, attrs=None):
        calls.append((op_type, list(inputs.items()), attrs))
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    attr = {name: lambda value, name=name: (name, value) for name in ["Int", "Float", "Bool", "Str", "ListInt"]}
    torchair = SimpleNamespace(
        register_fx_node_ge_converter=lambda op: lambda function: converters.update({op.name(): function}),
        ge=SimpleNamespace(custom_op=custom_op, attr=SimpleNamespace(**attr)),
    )
    monkeypatch.setitem(sys.modules, "torchair", torchair)
    runpy.run_path(generated / "custom_converters.py")

    assert converters["npu::npu_scale"]("X", gain="G", meta_outputs=[]) == "y"
    assert converters["npu::npu_accumulate"]("S", "L", 2.0) == "count"
    assert converters["npu::npu_clear"](["A", "B"]) is None
    assert converters["npu::npu_rule0"]("X", "W", ["R"], k=3) == "y"
    assert calls == [
        ("Scale", [("x", "X"), ("bias", None), ("gain", "G")], {"alpha": ("Float", 0.1), "mode": ("Str", "fast")}),
        ("Accumulate", [("self", "S"), ("lambda", "L")], {"new": ("Float", 2.0)}),
        ("Clear", [("x", ["A", "B"])], None),
        (
            "Shaper",
            [("x", "X"), ("w", "W"), ("rest", ["R"])],
            {"axes": ("ListInt", [0, -1]), "keep": ("Bool", False), "k": ("Int", 3)},
        ),
    ]


def test_the_example_exports(tmp_path, monkeypatch):
    spec, header = EXAMPLE / "gated.yaml", EXAMPLE / "gated_projection.h"
    assert main(["torch", str(spec), f"--protos={header}", f"--output={tmp_path}"]) == 0
    monkeypatch.syspath_prepend(tmp_path)
    y, row_max = results(runpy.run_path(EXAMPLE / "export.py")["program"])
    assert isinstance(y.shape[0], torch.SymInt)
    assert (y.shape[1], y.dtype, row_max.dim(), row_max.dtype) == (2816, torch.float16, 1, torch.float32)


def test_op_plugins_own_generator_accepts_the_file(generated, tmp_path):
    calls = {}
    for version in "2.7.1", "2.9.0":
        cpp = generate_cpp(generated / "op_plugin_functions.yaml", tmp_path / version, version)
        calls[version] = set(re.findall(r"EXEC_NPU_CMD\w*\((.*)\);", cpp))
    assert calls["2.9.0"] == {
        "aclnnScale, x, bias, gain, alpha, esgen_mode_ptr, out",
        "aclnnAccumulate, arg_self, arg_lambda, arg_new, out",
        "aclnnClear, x",
        "aclnnShaper, x, w, rest, axes, keep, k, out",
    }
    assert calls["2.7.1"] - calls["2.9.0"] == {"aclnnJoin, x, axis, N, out"}


@pytest.mark.slow
def test_the_cpp_that_op_plugin_generates_compiles_and_follows_the_rules(generated, tmp_path):
    definitions = generate_cpp(generated / "op_plugin_functions.yaml", tmp_path / "cpp")
    declarations = (tmp_path / "cpp" / "OpApiInterface.h").read_text()
    (tmp_path / "generated.inc").write_text(re.sub("(?m)^#(include|pragma).*", "", declarations + definitions))

    def tensor(shape):
        return f"at::empty({{{', '.join(map(str, shape))}}})"

    arguments = f"{tensor(X)}, {tensor(W)}, {{{', '.join(map(tensor, REST))}}}, {K}"
    calls = (f"std::cout << op_api::npu_rule{index}({arguments}).sizes() << '\\n';" for index in range(len(RULES)))
    (tmp_path / "calls.inc").write_text("\n".join(calls))
    root = Path(torch.__file__).parent
    flags = ["-std=c++20", "-Wall", "-Werror", f"-I{tmp_path}", f"-isystem{root}/include", f"-L{root}/lib"]
    flags += [f"-Wl,-rpath,{root}/lib", "-ltorch_cpu", "-lc10", "-o", tmp_path / "host"]
    subprocess.run(["c++", Path(__file__).with_name("op_plugin_host.cpp"), *flags], check=True)
    printed = subprocess.run([tmp_path / "host"], check=True, capture_output=True, text=True).stdout
    assert list(map(json.loads, printed.splitlines())) == list(RULES.values())


RULED = """REG_OP(Ruled).INPUT(x, "T").INPUT(w, "T").OUTPUT(y, "T").OUTPUT(z, "T")
    .ATTR(axis, Int, -1).ATTR(wide, Bool, false).OP_END_FACTORY_REG(Ruled)"""
RULE = """
def doubled(shape, axis):
    shape[axis_of(axis, len(shape))] *= 2
    return shape

@rule
def Ruled(x, w, *, axis, wide):
    *batch, rows, _ = x
    for size in w:
        assert size > 0
    if wide and rows % 2 == 1:
        return tensor(DT_FLOAT, doubled(x, axis)), w
    return tensor(same_type(x, w), [*batch, w[0]]), like(w)
"""


def write_ruled(folder, rule):
    for name, text in ("ruled.h", RULED), ("ruled.rules", rule), ("ruled.yaml", "ops: [{op: Ruled}]"):
        (folder / name).write_text(text)
    return main(["torch", str(folder / "ruled.yaml"), f"--protos={folder}", f"--output={folder}"])


def test_the_operator_s_own_rule_becomes_the_meta_function(tmp_path):
    assert write_ruled(tmp_path, RULE) == 0
    function = runpy.run_path(tmp_path / "ruled_meta.py")["npu_ruled_meta"]
    x, w = meta(2, 3, 4).half(), meta(5).half()
    described = lambda results: [(list(each.shape), each.dtype) for each in results]  # noqa: E731
    assert described(function(x, w)) == [([2, 5], torch.float16), ([5], torch.float16)]
    assert described(function(x, w, -2, True)) == [([2, 6, 4], torch.float32), ([5], torch.float16)]


def test_a_rule_that_cannot_be_translated_says_why(tmp_path, capsys):
    assert write_ruled(tmp_path, RULE.replace("assert size > 0", "batch += [size]")) == 1
    assert re.search(r"'y' needs a shape and a dtype: in the rule at .*ruled.rules:7, a 'for'", capsys.readouterr().err)
