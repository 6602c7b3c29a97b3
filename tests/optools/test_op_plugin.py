"""op_plugin_functions.yaml: the entries, merging them, and drift. Nothing here needs PyTorch."""

import json
import re

import pytest
import yaml

from esgen.commands import main
from esgen.pytorch import find_drift, merge_entries, read_bindings
from gen_esb.diagnostics import InputError
from support.prototypes import read_text, reg_op
from support.tools import PROTOS, operators, write_torch_spec

SCALE = {"op": "Scale", "outputs": {"y": "x"}}
SCALE_ENTRY = """\
  - func: npu_scale(Tensor x, Tensor? bias=None, Tensor? gain=None, float alpha=0.1, str mode="fast") -> Tensor
    op_api: all_version
    gen_opapi:
      new_params:
        esgen_mode_ptr: const_cast<char *>(mode.data())
      out:
        size: x
        dtype: x
      exec: aclnnScale, x, bias, gain, alpha, esgen_mode_ptr, out
"""
HEAD = "# 算子\nall_version: [v2.1,v2.2,  v2.10]\nofficial:\n- func: 'abs(Tensor self) -> Tensor'\n\n"
OTHER = "  # Theirs.\n  - func:   npu_other(Tensor x) -> Tensor\n    op_api: [v2.1, newest]   # for now\n"
TAIL = "\n# The rest.\nsymint:\nquant: []\n"


@pytest.fixture
def bind(tmp_path):
    def bind(*entries, prototypes=None):
        (tmp_path / "spec.json").write_text(json.dumps({"ops": entries}))
        return read_bindings(tmp_path / "spec.json", prototypes or operators())

    return bind


@pytest.fixture
def file(tmp_path):
    def file(text):
        (tmp_path / "functions.yaml").write_bytes(text.encode())
        return tmp_path / "functions.yaml"

    return file


def test_schemas(tmp_path):
    schemas = [binding.schema for binding in read_bindings(write_torch_spec(tmp_path), operators())]
    assert schemas[1:5] == [
        "npu_join(Tensor[] x, Tensor axis, int N) -> Tensor",
        "npu_accumulate(Tensor(a!) arg_self, Tensor arg_lambda, float arg_new=1e-06) -> Tensor",
        "npu_clear(Tensor(a!)[] x) -> ()",
        "npu_rule0(Tensor x, Tensor w, Tensor[] rest, *, int k, int[] axes=[0,-1], bool keep=False) -> Tensor",
    ]


@pytest.mark.parametrize(
    ("clause", "reason"),
    [
        ("DYNAMIC_OUTPUT(z, T)", r"cannot return Tensor\[\]"),
        ("GRAPH(body)", "takes subgraphs"),
        ("ATTR(a, ListFloat, {})", "without converting it"),
        ("ATTR(a, ListBool, {})", "of unknown length"),
        *((f"REQUIRED_ATTR(a, {name})", "cannot take that type") for name in ["Type", "ListListInt", "ListString"]),
        ("ATTR(a, Float, INFINITY)", "a schema cannot hold"),
        ('ATTR(a, String, "a, b")', "takes only letters"),
        ("OPTIONAL_INPUT(x, T)", "takes the device from an input that is not optional"),
    ],
)
def test_what_op_plugin_cannot_express(bind, tmp_path, clause, reason):
    prototypes = read_text(tmp_path, reg_op("Op", *["INPUT(x, T)"] * ("INPUT" not in clause), clause, "OUTPUT(y, T)"))
    with pytest.raises(InputError, match=rf"ops\[0\].op: op-plugin cannot generate Op: .*{reason}"):
        bind({"op": "Op"}, prototypes=prototypes)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"op": "Copy"}, "'y' needs a shape and a dtype: the operator has no rule"),
        (SCALE | {"name": "a(); b"}, "must be an identifier"),
        (SCALE | {"name": "scale_"}, "no '_' at either end"),
        (SCALE | {"versions": ["v1.0", "newest"]}, "'v1.0' is not in op-plugin's all_version"),
        (SCALE | {"versions": ["v2.9", "v2.1"]}, "the range is empty"),
        (SCALE | {"outputs": {"z": "x"}}, "no output 'z'"),
        (SCALE | {"outputs": {"y": "bias"}}, "'bias' is optional"),
        (SCALE | {"outputs": {"y": {"dtype": "int8", "shape": "x"}}}, "takes bfloat16, float, float16, not int8"),
        (SCALE | {"outputs": {"y": {"dtype": "mode", "shape": "x"}}}, "'mode' is neither"),
        (SCALE | {"outputs": {"y": {"dtype": "x", "shape": "[alpha]"}}}, "'alpha' is a Float"),
        (SCALE | {"outputs": {"y": {"dtype": "x", "shape": [-1]}}}, "an integer from 0"),
        (SCALE | {"outputs": {"y": {"dtype": "x", "shape": "x.sizes()"}}}, "a rule cannot contain"),
        (
            SCALE | {"outputs": {"y": {"dtype": "x", "shape": "x if true else 1"}}},
            "'if' cannot be translated for a boolean and a shape and an integer",
        ),
        ({"op": "Copy", "outputs": {"y": {"dtype": "int4", "shape": "x"}}}, "PyTorch has no int4"),
        ({"op": "Accumulate", "outputs": {"self": "self"}}, "changed in place"),
        ({"op": "Accumulate", "outputs": {"count": "self"}}, "no data type in common"),
    ],
)
def test_bad_specs(bind, tmp_path, entry, message):
    with pytest.raises(InputError, match=rf"spec\.json: error: ops\[0\].*{message}"):
        merge_entries(bind(entry), tmp_path / "new.yaml")


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["unix", "windows"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"custom:\n{OTHER}", f"custom:\n{OTHER}\n{SCALE_ENTRY}"),
        ("custom:  # ours\n", f"custom:  # ours\n{SCALE_ENTRY}"),
        ("custom: [] # ours\n", f"custom: # ours\n{SCALE_ENTRY}"),
        ("custom:\n- func: f() -> ()\n", "custom:\n- func: f() -> ()\n\n" + re.sub("(?m)^  ", "", SCALE_ENTRY)),
    ],
    ids=["after others", "null", "empty list", "not indented"],
)
def test_adding_an_entry_changes_no_other_byte(bind, file, save, before, after):
    merged = merge_entries(bind(SCALE), file(save(HEAD + before + TAIL)))
    assert merged == save(HEAD + after + TAIL)
    assert merge_entries(bind(SCALE), file(merged)) == merged


def test_updating_an_entry_keeps_its_other_keys_and_its_comments(bind, file):
    old = """\
  - func: npu_scale(Tensor x) -> Tensor  # one
    exposed: all_version
    op_api: v2.10
    gen_opapi:  # two
      # three
      out: {size: "x # no comment", dtype: x}
      exec: aclnnScale  # four
    # five
"""
    merged = merge_entries(bind(SCALE), file(f"{HEAD}custom:\n{old}{OTHER}{TAIL}"))
    assert re.findall("# (.*)", merged)[1:6] == ["one", "two", "three", "four", "five"]
    assert merged.endswith(OTHER + TAIL)
    (expected,) = yaml.safe_load(SCALE_ENTRY)
    assert yaml.safe_load(merged)["custom"][0] == expected | {"exposed": "all_version", "op_api": "v2.10"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("custom:\n  - func: npu_scale(Tensor x) -> Tensor\n", r"C\+\+ written by hand"),
        ("custom:\n" + SCALE_ENTRY.replace("aclnnScale", "aclnnTheirs"), "taken by aclnnTheirs"),
        ("custom:\n" + SCALE_ENTRY * 2, "several entries"),
        ("custom:\nquant:\n" + SCALE_ENTRY, "already under 'quant'"),
        ("custom: [{func: f() -> ()}]\n", "write it in block style"),
        ("symint:\n", "the key 'custom' is missing"),
    ],
)
def test_merges_that_would_lose_something(bind, file, text, message):
    with pytest.raises(InputError, match=message):
        merge_entries(bind(SCALE), file(HEAD + text))


def test_an_entry_written_by_hand_with_the_same_meaning_has_not_drifted(bind, file):
    entry = """\
  - func: npu_scale(Tensor self, *, Tensor? gain=None, Tensor? bias=None, str mode='fast', float alpha=1e-1) -> Tensor
    gen_opapi:
      new_params: {text: 'const_cast<char*>(mode.data())'}
      result: {size: self.sizes(), dtype: self}
      exec: aclnnScale, self, bias, gain, alpha, text, result
"""
    assert find_drift(bind(SCALE), file(f"{HEAD}custom:\n{entry}")) == []


@pytest.mark.parametrize(
    ("old", "new", "line", "description"),
    [
        ("alpha=0.1", "alpha=0.2", 7, "the default of 'alpha' is 0.2, and in the prototype 0.1"),
        ("float alpha=0.1", "int alpha=1", 7, "'alpha' is int, and in the prototype float"),
        ("Tensor? bias=None", "Tensor bias", 7, "'bias' is Tensor, and in the prototype Tensor?"),
        ("Tensor? gain=None, ", "", 7, "the schema lacks 'Tensor? gain=None'"),
        (") ->", ", int[] more=[1, 2]) ->", 7, "the prototype has no 'more'"),
        ("-> Tensor", "-> (Tensor, Tensor)", 7, "the number of results is 2, and in the prototype 1"),
        ("all_version", "[v2.2, newest]", 8, "op_api covers [v2.2, v2.10], and the spec [v2.1, v2.2, v2.10]"),
        ("size: x", "size: gain", 13, "the size of out is gain, and by the spec's rule x"),
        ("aclnnScale", "aclnnScaleV2", 15, "exec calls aclnnScaleV2, not aclnnScale"),
        ("x, bias, gain,", "x, gain, bias,", 15, "exec passes (x, gain, bias, alpha, mode, out), and the prototype"),
        ("npu_scale", "npu_else", 0, "there is no entry under 'custom'"),
    ],
)
def test_drift(bind, file, old, new, line, description):
    path = file(f"{HEAD}custom:\n{SCALE_ENTRY.replace(old, new)}")
    (drift,) = find_drift(bind(SCALE | {"versions": "all_version"}), path)
    assert drift.location.line == line
    assert drift.description.startswith(f"npu_scale: {description}")


def test_the_command_finds_and_mends_drift_after_the_header_changes(tmp_path, capsys):
    header, output = tmp_path / "protos.h", tmp_path / "out"
    header.write_text(PROTOS.read_text())
    command = ["torch", str(write_torch_spec(tmp_path)), f"--protos={header}", f"--output={output}"]
    assert main(command) == main([*command, "--check"]) == 0
    header.write_text(PROTOS.read_text().replace("Float, 0.1", "Float, 0.5"))
    before = {path: path.read_bytes() for path in output.iterdir()}
    capsys.readouterr()
    assert main([*command, "--check"]) == 1
    assert [line.split(": ", 1)[1] for line in capsys.readouterr().out.splitlines()] == [
        "npu_scale: the default of 'alpha' is 0.1, and in the prototype 0.5",
        "out of date",
        "out of date",
    ]
    assert {path: path.read_bytes() for path in output.iterdir()} == before
    assert main(command) == main([*command, "--check"]) == 0


def test_the_command_spares_a_python_file_that_it_did_not_write(tmp_path, capsys):
    (tmp_path / "custom_meta.py").write_text("mine")
    assert main(["torch", str(write_torch_spec(tmp_path)), f"--protos={PROTOS}", f"--output={tmp_path}"]) == 1
    assert "exists, and was not generated" in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["custom.json", "custom_meta.py"]


@pytest.mark.parametrize("mark", ["ValueDepend(REQUIRED)", "Scalar()", None])
def test_no_entry_is_written_for_an_aclnn_function_that_takes_other_arguments(tmp_path, capsys, mark):
    ports = f'this->Input("x"); this->Input("n").{mark}; this->Output("y");'
    source = f"class Pad : public OpDef {{ public: explicit Pad(const char *name) : OpDef(name) {{ {ports} }} }};"
    (tmp_path / "pad.cpp").write_text(f"{source}\nOP_ADD(Pad);\n")
    (tmp_path / "spec.yaml").write_text("ops: [{op: Pad, outputs: {y: x}}]")
    protos = [f"--protos={tmp_path / 'pad.cpp'}"] if mark else []
    assert main(["torch", str(tmp_path / "spec.yaml"), *protos, f"--output={tmp_path / 'out'}"]) == 1
    assert ("takes 'n' as numbers" if mark else "is built into CANN") in capsys.readouterr().err
