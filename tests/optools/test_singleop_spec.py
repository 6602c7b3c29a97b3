import json
import re
from textwrap import dedent

import numpy as np
import pytest

from esgen import singleop
from esgen.commands import main
from esgen.singleop.graph import to_graph
from gen_esb.diagnostics import InputError
from gen_esb.readers import read_operators
from gen_esb.resources import share_dir
from support.prototypes import read_text, reg_op
from support.shape_rules import REST, RULES, K, W, X
from support.tools import PROTOS, operators

SPEC = """\
version: 1
ops:
  - op: Scale
    sweep:
      T: [float16, bfloat16]
      n, alpha: [[1, 0.5], [32, 2]]
    inputs:
      x: {dtype: $T, shape: [$n, 2 * $n], format: NC}
      gain: x
    outputs:
      y: x
    attrs: {alpha: $alpha, mode: no}
"""
F16 = {"dtype": "float16", "shape": [2, 3]}


@pytest.fixture
def read(tmp_path):
    def read(text, name="spec.yaml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
        return singleop.read_spec(tmp_path / name, operators())

    return read


def entries(op, **keys):
    return json.loads(singleop.to_json(singleop.sweep(operators()[op], **keys)))


def copy_of(tensor):
    return entries("Copy", inputs={"x": tensor}, outputs={"y": F16})[0]["input_desc"][0]


def test_a_sweep_crosses_its_keys_and_zips_the_names_of_one_key(read):
    cases = read(SPEC)
    assert [(case.outputs["y"][0].dtype, case.outputs["y"][0].shape, case.attrs) for case in cases] == [
        (dtype, shape, {"alpha": alpha, "mode": "no"})
        for dtype in ("DT_FLOAT16", "DT_BF16")
        for shape, alpha in [((1, 2), 0.5), ((32, 64), 2.0)]
    ]


def test_private_attributes_have_the_type_of_their_value(read, tmp_path):
    private = "_i: $n, _f: [1, 2.5], _s: '7', _b: true, _rows: [[1], []], _unset: null"
    cases = read(SPEC.replace("mode: no", f"mode: no, {private}"))
    assert cases[0].name != read(SPEC)[0].name
    singleop.write_json(cases, tmp_path / "ops.json")
    assert [tuple(attr.values()) for attr in json.loads((tmp_path / "ops.json").read_text())[0]["attr"][2:]] == [
        ("_b", "bool", True),
        ("_f", "list_float", [1, 2.5]),
        ("_i", "int", 1),
        ("_rows", "list_list_int", [[1], []]),
        ("_s", "string", "7"),
    ]
    assert singleop.read_json(tmp_path / "ops.json", operators()) == cases
    (node,) = (node for node in to_graph(cases[0]).get_direct_nodes() if node.type == "Scale")
    assert [node.get_attr(name) for name in ("_b", "_f", "_i", "_rows", "_s")] == [True, [1, 2.5], 1, [[1], []], "7"]
    with pytest.raises(InputError, match=r"attrs\._mixed: expected a list of one type"):
        read(SPEC.replace("mode: no", "_mixed: [1, a]"))


def test_an_input_set_to_null_gives_the_same_case_as_one_left_out(read):
    entry = SPEC.partition("ops:\n")[2]
    assert read(SPEC + entry.replace("gain: x", "gain: x\n      bias: null")) == read(SPEC)


def test_default_names_stay_the_same_between_releases_and_tell_attributes_apart(read):
    assert read(SPEC)[0].name == "Scale_float16_1x2_5c0e826c49"
    found = entries("Scale", inputs={"x": F16}, outputs={"y": "x"}, attrs={"alpha": "$a"}, over={"a": [1, 2, 2.0]})
    assert len({entry["name"] for entry in found}) == len(found) == 2


def test_names_take_variables():
    tensor = {"dtype": "$T", "shape": "$S"}
    over = {"T": ["float"], "S": [[], [2, 3], [[1, 8], 3]]}
    found = entries("Copy", inputs={"x": tensor}, outputs={"y": "x"}, name="c_${T}_$S", over=over)
    assert [entry["name"] for entry in found] == ["c_float_scalar", "c_float_2x3", "c_float_1to8x3"]


def test_an_absent_optional_input_keeps_its_position():
    (entry,) = entries("Scale", inputs={"x": F16, "gain": "x"}, outputs={"y": "x"})
    assert [desc["name"] for desc in entry["input_desc"]] == ["x", "bias", "gain"]
    assert entry["input_desc"][1] == {"name": "bias", "type": "UNDEFINED", "format": "RESERVED", "shape": []}


def test_a_sweep_can_leave_out_an_input_or_an_attribute():
    over = {"bias, alpha": [[None, None], [{"dtype": "float", "shape": [3]}, 2]]}
    found = entries(
        "Scale", inputs={"x": F16, "bias": "$bias"}, outputs={"y": "x"}, attrs={"alpha": "$alpha"}, over=over
    )
    assert [(entry["input_desc"][1]["type"], "attr" in entry) for entry in found] == [
        ("UNDEFINED", False),
        ("float", True),
    ]


def test_dynamic_inputs_name_their_port_and_dynamic_outputs_name_themselves():
    inputs = {"x": {**F16, "count": "$n"}, "axis": {"dtype": "int32", "value": -1}}
    outputs = {"y": {"dtype": "x", "shape": "[2, x[0][1] * len(x)]"}}
    (entry,) = entries("Join", inputs=inputs, outputs=outputs, attrs={"N": "$n"}, over={"n": [2]})
    assert [desc.get("dynamic_input") for desc in entry["input_desc"]] == ["x", "x", None]
    assert entry["output_desc"][0]["shape"] == [2, 6]
    (entry,) = entries("Cut", inputs={"x": F16}, outputs={"y": ["x", F16]})
    assert [(desc["name"], "dynamic_input" in desc) for desc in entry["output_desc"]] == [("y0", False), ("y1", False)]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"shape": []}, {"shape": []}),
        ({"shape": [0, 3]}, {"shape": [0, 3]}),
        ({"shape": [[1, 8], 3, [0, -1]]}, {"shape": [-1, 3, -1], "shape_range": [[1, 8], [0, -1]]}),
        ({"shape": [-2]}, {"shape": [-2]}),
        ({"value": [[1, 2], [3, 4.5]]}, {"shape": [2, 2], "is_const": True, "const_value": [1, 2, 3, 4.5]}),
        ({"value": np.ones(2), "shape": [2, 1]}, {"shape": [2, 1], "is_const": True, "const_value": [1, 1]}),
        ({"value": 7}, {"shape": [], "is_const": True, "const_value": [7]}),
        (
            {"shape": [1, 1, 16, 16], "format": "nz", "origin_shape": [9, 9], "origin_format": "nd"},
            {"shape": [1, 1, 16, 16], "format": "FRACTAL_NZ", "origin_shape": [9, 9], "origin_format": "ND"},
        ),
    ],
)
def test_tensors(keys, expected):
    assert copy_of({"dtype": "half", **keys}) == {"name": "x", "type": "float16", "format": "ND", **expected}


def test_a_shape_taken_from_an_input_brings_its_format():
    x = {**F16, "format": "FRACTAL_NZ", "origin_shape": [9, 9], "origin_format": "ND"}
    (entry,) = entries("Copy", inputs={"x": x}, outputs={"y": {"dtype": "float", "shape": "x"}})
    assert entry["output_desc"][0] == entry["input_desc"][0] | {"name": "y", "type": "float"}


@pytest.mark.parametrize(
    ("spelling", "written"),
    [("FP16", "float16"), ("half", "float16"), ("bf16", "bfloat16"), ("Float64", "double"), ("DT_FLOAT32", "float")],
)
def test_dtypes_are_written_as_atc_takes_them(spelling, written):
    assert copy_of({"dtype": spelling, "shape": []})["type"] == written


def test_every_attribute_type_that_atc_has():
    attrs = {"b": True, "i": -(2**63), "f": 0.1, "s": '$$a"\n中', "t": "bf16", "bs": [False], "is": "[1] + $v"}
    attrs |= {"fs": [1, 1e-6], "ss": ["a$b"], "iss": [[], ["$n * 2"]]}
    outputs = {"y": {"dtype": "t", "shape": "x"}}
    (entry,) = entries("Settings", inputs={"x": F16}, outputs=outputs, attrs=attrs, over={"v, n": [[[2], 3]]})
    assert [(attr["type"], attr["value"]) for attr in entry["attr"]] == [
        ("bool", True),
        ("int", -(2**63)),
        ("float", 0.1),
        ("string", '$a"\n中'),
        ("data_type", 27),
        ("list_bool", [False]),
        ("list_int", [1, 2]),
        ("list_float", [1.0, 1e-6]),
        ("list_string", ["a$b"]),
        ("list_list_int", [[], [6]]),
    ]
    assert entry["output_desc"][0]["type"] == "bfloat16"


def shaper(rule, x=X):
    inputs = {"x": {**F16, "shape": x}, "w": {**F16, "shape": W}, "rest": [{**F16, "shape": shape} for shape in REST]}
    return entries("Shaper", inputs=inputs, outputs={"y": {"dtype": "x", "shape": rule}}, attrs={"k": K})[0]


@pytest.mark.parametrize("rule", RULES)
def test_shape_rules(rule):
    assert shaper(rule)["output_desc"][0]["shape"] == RULES[rule]


def test_ranges_pass_through_rules():
    (output,) = shaper("broadcast(x, w)[:2]", x=[[1, 9], [2, -1], 6])["output_desc"]
    assert (output["shape"], output["shape_range"]) == ([-1, 5], [[1, 9]])


@pytest.mark.parametrize(
    ("rule", "x", "message"),
    [
        ("[x[2] / 4]", X, "6 is not a multiple of 4"),
        ("[x[0] // 0]", X, "division by zero"),
        ("[x[3]]", X, "index 3 is out of range"),
        ("[x[0] * 2]", [[1, 9]], "cannot compute with a dynamic dimension"),
        ("x[1:]", [-2], "unknown rank"),
        ("[x[1] - 3]", X, "cannot be -2"),
        ("broadcast(x, [2])", X, r"\[4, 1, 6\] and \[2\] cannot be broadcast"),
        ("x[0]", X, "gives an integer, not a shape"),
        ("x - 2", X, "takes an integer and an integer.* not a shape and an integer"),
        ("[x]", X, r"join shapes with \+"),
        ("z", X, "'z' is not an input"),
        ("x[", X, "cannot parse"),
        ("[2 ** 8]", X, r"cannot contain '2 \*\* 8'"),
        ("x.shape", X, "takes a tensor, not a shape"),
        ("print('a')", X, "no function 'print'"),
        ("[" + "-" * 60 + "k]", X, "nested 50 deep"),
        ("x" + " + x" * 300, X, "1000 characters"),
    ],
)
def test_bad_rules(rule, x, message):
    with pytest.raises(InputError, match=rf"outputs\.y\.shape: .*{message}"):
        shaper(rule, x)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"dtype": "float17"}, "unknown data type 'float17'; did you mean"),
        ({"dtype": "string"}, "does not take the data type string"),
        ({"format": "NCL"}, "does not take the format NCL"),
        ({"format": "C1HWNCoC0"}, "does not take the format C1HWNCoC0"),
        ({"origin_format": "FRACTAL_ZZ"}, "does not take the format FRACTAL_ZZ"),
        ({"format": "RESERVED"}, "unknown format"),
        ({"shape": [-1, 3]}, "write a dynamic one as its range"),
        ({"shape": [-2, 3]}, "cannot be -2"),
        ({"shape": [[8, 1]]}, "the range from 8 to 1 is empty"),
        ({"shape": [[1, 2, 3]]}, r"a range is \[low, high\]"),
        ({"shape": [1.5]}, "expected an integer, found 1.5"),
        ({"shape": [2**16, 2**15]}, "limit of 2,147,483,647 elements"),
        ({"origin_shape": []}, "empty origin_shape as unset"),
        ({"value": [1]}, "holds 6 elements, not 1"),
        ({"value": [[1], [1, 2]]}, "rows differ"),
        ({"value": [1], "shape": [[1, 1]]}, "needs a fixed shape"),
        ({"value": 1e5, "shape": []}, "from -65504 to 65504"),
        ({"value": 128, "shape": [], "dtype": "int8"}, "from -128 to 127"),
        ({"value": 1, "shape": [], "dtype": "bf16"}, "atc drops a bfloat16 constant's value"),
        ({"count": 2}, "count: unknown key"),
    ],
)
def test_tensors_that_atc_would_refuse_or_misread(keys, message):
    with pytest.raises(InputError, match=rf"inputs\.x.*{message}"):
        copy_of(F16 | keys)


@pytest.mark.parametrize(
    ("op", "keys", "message"),
    [
        ("Scale", {"inputs": {"x": F16, "bais": F16}}, "no input 'bais'; did you mean bias"),
        ("Scale", {"inputs": {}, "outputs": {"y": F16}}, "needs the input 'x'"),
        ("Scale", {"inputs": {"x": "gain", "gain": "x"}}, "'x' depends on itself"),
        ("Scale", {"outputs": {"y": {**F16, "shape": "bias"}}}, "the input 'bias' is absent"),
        ("Scale", {"outputs": {"y": None}}, "needs the output 'y'"),
        ("Scale", {"outputs": {"y": {**F16, "value": [0] * 6}}}, "value: unknown key"),
        ("Scale", {"inputs": {"x": [F16]}}, "'x' is not dynamic"),
        ("Scale", {"inputs": {"x": F16, "bias": F16}}, "'bias' of Scale takes float, not float16"),
        ("Scale", {"outputs": {"y": {**F16, "dtype": "float"}}}, "gives both the type T"),
        ("Scale", {"attrs": {"alfa": 1}}, "no attribute 'alfa'; did you mean alpha"),
        ("Scale", {"attrs": {"alpha": "1"}}, "alpha: expected a finite number, found the text '1'"),
        ("Scale", {"attrs": {"alpha": float("nan")}}, "alpha: expected a number from"),
        ("Scale", {"attrs": {"alpha": 1e39}}, "alpha: expected a number from"),
        ("Scale", {"attrs": {"mode": "$mood"}}, "no variable 'mood'"),
        ("Scale", {"over": {"alpha": [1, 2]}}, "'alpha' is never used"),
        ("Scale", {"over": {"a": []}}, "the list is empty"),
        ("Scale", {"over": {"a, b": [[1]]}}, "expected 2 values, found 1"),
        ("Scale", {"over": {"a": range(101), "b": range(100)}}, "10,100 cases, over the limit of 10,000"),
        ("Scale", {"over": {"a": range(10**18)}}, "over the limit"),
        ("Scale", {"over": {"a": [1, 2]}, "attrs": {"alpha": "$a"}, "name": "one"}, "two different cases.*one.om"),
        ("Scale", {"name": "../up"}, "atc ignores or cuts"),
        ("Scale", {"name": "a" * 129}, "atc ignores or cuts"),
        ("Settings", {"attrs": {"i": True}}, "expected an integer"),
        ("Settings", {"attrs": {"ts": ["float"]}}, "cannot be given the ListType attribute"),
        ("Settings", {"attrs": {"tensor": [1]}}, "cannot be given a Tensor attribute"),
        ("Join", {}, r"needs the attribute 'N' \(Int\)"),
        ("Clash", {"inputs": {"x": [F16, F16], "x1": F16}, "outputs": {"y": F16}}, "would be named 'x1'"),
        ("Loop", {}, "takes subgraphs"),
    ],
)
def test_entries_are_checked_against_the_prototype(op, keys, message):
    with pytest.raises(InputError, match=message):
        entries(op, **{"inputs": {"x": F16}, "outputs": {"y": "x"}, **keys})


def test_an_error_names_file_line_key_cause_and_case(read, tmp_path):
    with pytest.raises(InputError) as error:
        read(SPEC.replace("2 * $n", "$n / 2"))
    assert str(error.value) == (
        f"{tmp_path}/spec.yaml:8: error: ops[0].inputs.x.shape[1]: 1 is not a multiple of 2 "
        "(with T = float16, n = 1, alpha = 0.5)"
    )


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + SPEC.replace("\n", "\r\n\r\n").encode(),
        SPEC.replace("float16,", "FP16,").replace("bfloat16", "BF16").replace("NC", "nc").replace("dtype", "DType"),
        SPEC.replace("version: 1\n", "---\n"),
        SPEC.replace("x: {", "x: &x {").replace("gain: x", "gain: *x").replace("y: x", "y: {<<: *x, dtype: x}"),
    ],
    ids=["windows", "letter case", "no version", "aliases"],
)
def test_files_as_people_save_them(read, saved):
    assert read(saved) == read(SPEC)


def test_the_order_of_keys_does_not_matter():
    inputs = {"gain": {"dtype": "x", "shape": "x[1:]"}, "x": F16}
    assert entries("Scale", inputs=inputs, outputs={"y": "x"}) == entries(
        "Scale", inputs=dict(reversed(inputs.items())), outputs={"y": "x"}
    )


def test_a_json_spec(read):
    spec = {"ops": [{"op": "Copy", "inputs": {"x": F16}, "outputs": {"y": "x"}}]}
    expected = singleop.sweep(operators()["Copy"], inputs={"x": F16}, outputs={"y": "x"})
    assert read("\ufeff" + json.dumps(spec, indent="\t"), "spec.JSON") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a spec is a mapping"),
        ("ops: []", "ops: the list is empty"),
        ("version: 2\nmore: 1", "version: this ESGen reads specs up to version 1"),
        ("ops: [{op: scale}]", r"ops\[0\].op: no prototype declares 'scale'; did you mean Scale"),
        ("ops: [{op: Copy, input: {}}]", "unknown key; did you mean inputs"),
        ("ops:\n- op: Copy\n  op: Scale", ":3: error: the key 'op' appears twice"),
        ("ops: [{op: Copy, outputs: {y: {shape: [x[0]]}}}]", "put quotes around a rule"),
        ("ops:\n\t- op: Copy", ":2:1: error: not valid YAML"),
        ("%YAML 1.3\n---\nops: []", "incompatible YAML document"),
        ('ops: "C:\\Uffffffff"', "invalid Unicode character escape"),
        ("ops: &a [*a]", "contains itself"),
        ("ops: !!python/object/apply:print [a]", "expected a mapping, found a"),
        ("ops: " + "[" * 600, "nested too deeply"),
        ("ops: " + "[" * 600_000, "nested too deeply|nesting depth"),
        (SPEC.encode("utf-16"), "save it as UTF-8"),
        (SPEC.replace("mode: no", "mode: 快").encode("gbk"), ":12: error: not UTF-8"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_bad_files(read, text, message):
    with pytest.raises(InputError, match=rf"spec\.yaml.*({message})"):
        read(text)


def test_the_command_replaces_a_longer_file_and_spares_its_input(tmp_path, capsys):
    spec, output = tmp_path / "spec.yaml", tmp_path / "ops.json"
    spec.write_text(SPEC)
    output.write_text("x" * 100_000)
    command = ["singleop", "write", str(spec), f"--protos={PROTOS}"]
    assert main(command) == 0
    printed = capsys.readouterr().out
    assert main([*command, "-o", str(output)]) == 0
    assert output.read_text() == printed
    assert len(json.loads(printed)) == 4
    assert main([*command, "-o", str(spec)]) == 1
    assert re.search("is an input, and cannot be the output", capsys.readouterr().err)
    assert spec.read_text() == SPEC
    for name, text in {"other.yaml": SPEC, "other.json": '\ufeff {"ops": []}'}.items():
        (tmp_path / name).write_text(text)
        assert main([*command, "-o", str(tmp_path / name)]) == 1
        assert "is a spec" in capsys.readouterr().err
        assert (tmp_path / name).read_text() == text


def test_a_rule_sees_an_attribute_that_is_set_after_it(tmp_path):
    pair = read_text(tmp_path, reg_op("Pair", "ATTR(a, Int, 0)", "ATTR(b, Int, 1)"))["Pair"]
    (case,) = singleop.sweep(pair, attrs={"a": "b * $n", "b": 3}, over={"n": [2]})
    assert case.attrs == {"a": 6, "b": 3}
    with pytest.raises(InputError, match="the attribute 'a' depends on itself"):
        singleop.sweep(pair, attrs={"a": "b * $n", "b": "a * $n"}, over={"n": [2]})


def test_an_attribute_that_counts_a_port_is_filled_in_and_checked(tmp_path):
    text = reg_op("Pack", "DYNAMIC_INPUT(x, T)", "OUTPUT(y, T)", "ATTR(N, Int, 1)")
    text += reg_op("Unpack", "INPUT(x, T)", "DYNAMIC_OUTPUT(y, T)", "REQUIRED_ATTR(num, Int)")
    pack, unpack = read_text(tmp_path, text).values()
    three = F16 | {"count": 3}
    (case,) = singleop.sweep(pack, inputs={"x": three}, outputs={"y": {"dtype": "x", "shape": "[N] + x[0]"}})
    assert (case.attrs, case.outputs["y"][0].shape) == ({"N": 3}, (3, 2, 3))
    with pytest.raises(InputError, match="'num' is 2, but the call has 3 outputs"):
        singleop.sweep(unpack, inputs={"x": F16}, outputs={"y": three}, attrs={"num": 2})

    (entry,) = json.loads(singleop.to_json([case]))
    (tmp_path / "ops.json").write_text(json.dumps([entry | {"attr": []}]))
    with pytest.raises(InputError, match="'N' cannot be 1: it counts the 3 tensors of 'x'"):
        singleop.read_json(tmp_path / "ops.json", {"Pack": pack})


def test_the_operator_s_rule_gives_the_outputs(capsys):
    starter = read_operators([share_dir() / "ops"]).operators

    def half(*shape):
        return {"dtype": "float16", "shape": list(shape)}

    def sweep(x2, **keys):
        return singleop.sweep(starter["MatMul"], inputs={"x1": half([1, 8], 3), "x2": x2}, **keys)

    [case] = sweep(half(3, 5))
    assert (case.outputs["y"][0].dtype, case.outputs["y"][0].shape) == ("DT_FLOAT16", (singleop.Range(1, 8), 5))
    assert sweep(half(3, 5), outputs={"y": half([1, 8], 5)}) == [case]
    assert capsys.readouterr().err == ""

    assert sweep(half(3, 5), outputs={"y": half([1, 8], 6)})[0].outputs["y"][0].shape[1] == 6
    assert "the rule of MatMul gives float16[1..8, 5]" in capsys.readouterr().err
    with pytest.raises(InputError, match="MatMul: cannot multiply"):
        sweep(half(4, 5))

    [case] = singleop.sweep(starter["SplitD"], inputs={"x": half(4, 3)}, attrs={"split_dim": 0, "num_split": 2})
    assert [tensor.shape for tensor in case.outputs["y"]] == [(2, 3), (2, 3)]
    with pytest.raises(InputError, match="needs the output 'y': no rule gives all"):
        singleop.sweep(starter["SplitD"], inputs={"x": half([2, 8], 3)}, attrs={"split_dim": 0, "num_split": 2})
