"""Checking a file for atc: each rule of atc's parser, and what that parser lets through wrongly."""

import json

import pytest

from esgen import singleop
from esgen.commands import main
from gen_esb.diagnostics import InputError
from support.tools import PROTOS, operators

X = {"type": "float16", "format": "ND", "shape": [2]}
ABSENT = {"type": "UNDEFINED", "format": "RESERVED", "shape": []}
AXIS = {"type": "int32", "format": "ND", "shape": []}
N = {"name": "N", "type": "int", "value": 2}

DTYPES = """bool int4 int8 int16 int32 int64 uint1 uint8 uint16 uint32 uint64 float16 float float32 double bfloat16
complex32 complex64 complex128 hifloat8 hifloat4 float8_e5m2 float8_e4m3fn"""
FORMATS = """ND NCHW NHWC HWCN CHWN NC CN MD NCDHW NDHWC DHWCN DHWNC NC1HWC0 NC1HWC0_C04 NDC1HWC0 NHWC1C0 C1HWNC0
NC1C0HWPAD NC1KHKWHWC0 FSR_NCHW BN_WEIGHT FILTER_HWCK DECONV_SP_STRIDE8_TRANS LOOKUP_LOOKUPS LOOKUP_KEYS LOOKUP_VALUE
LOOKUP_OUTPUT LOOKUP_HITS FRACTAL_NZ FRACTAL_Z FRACTAL_Z_C04 FRACTAL_Z_G FRACTAL_Z_3D FRACTAL_Z_3D_TRANSPOSE
FRACTAL_ZN_LSTM FRACTAL_DECONV FRACTAL_DECONV_TRANSPOSE FRACTAL_DECONV_SP_STRIDE_TRANS"""


def entry(op="Copy", inputs=(X,), outputs=(X,), attrs=(), **keys):
    return {"op": op, "input_desc": inputs, "output_desc": outputs, "attr": attrs, **keys}


def with_input(**keys):
    return entry(inputs=[X | keys])


def with_attr(name, type, value):
    return entry("Settings", attrs=[{"name": name, "type": type, "value": value}])


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def read(tmp_path, warnings):
    def read(*entries):
        (tmp_path / "ops.json").write_text(json.dumps(entries))
        return singleop.read_json(tmp_path / "ops.json", operators(), warn=lambda cause, _: warnings.append(cause))

    return read


def test_every_dtype_and_format_of_atc_passes_in_any_case(read):
    cases = read(*(with_input(type=name.upper()) for name in DTYPES.split()))
    written = [entry["input_desc"][0]["type"] for entry in json.loads(singleop.to_json(cases))]
    assert written == [name for name in DTYPES.split() if name != "float32"]
    cases = read(*(with_input(format=name.lower()) for name in FORMATS.split()))
    assert [entry["input_desc"][0]["format"] for entry in json.loads(singleop.to_json(cases))] == FORMATS.split()


GOOD = [
    entry("Scale", [X]),
    entry("Scale", [X, ABSENT, X | {"name": "other"}], name="named"),
    entry("Join", [X | {"dynamic_input": "x", "name": "a"}] * 2 + [AXIS], attrs=[N]),
    entry("Join", [X | {"name": "x0"}, X | {"name": "x1"}, AXIS | {"is_const": True, "const_value": [-1]}], attrs=[N]),
    entry("Join", [AXIS], attrs=[N]),
    entry("Cut", outputs=[X | {"name": "y0"}, X | {"name": "y1"}]),
    with_input(shape=[-1, 2, -1], shape_range=[[1, 4], [0, -1]], origin_shape=[-1, 2, -1]),
    with_input(shape=[-2], shape_range=[]),
    with_input(format="NC1HWC0", origin_shape=[], origin_format="NCHW", is_const=False),
    with_attr("t", "data_type", "DT_BFLOAT16"),
    with_attr("t", "data_type", 9),
    with_attr("iss", "list_list_int", [[], [1]]),
]


@pytest.mark.parametrize("good", GOOD)
def test_what_is_read_is_written_back_with_the_same_meaning(read, warnings, good):
    cases = read(good)
    assert len(cases) == 1
    assert read(*json.loads(singleop.to_json(cases))) == cases
    assert warnings == []


def test_tensors_bind_by_position(read):
    scale, join = read(GOOD[1], GOOD[2])
    assert {port: len(tensors) for port, tensors in scale.inputs.items()} == {"x": 1, "bias": 0, "gain": 1}
    assert [slot.name for slot in join.input_slots()] == ["x0", "x1", "axis"]


BAD = [
    ({"input_desc": []}, "the key 'op' is missing"),
    (entry("Cpy"), "did you mean Copy"),
    (entry(inputs=None), "input_desc: expected a list"),
    (entry(inputs=[]), "needs the input 'x'"),
    (entry(outputs=[]), "needs the output 'y'"),
    (entry(inputs=[X, X]), r"input_desc\[1\]: no port is left"),
    (entry(compile_flag=1), "does not compile an entry whose compile_flag is 1"),
    *((entry(inputs=[{k: v for k, v in X.items() if k != key}]), f"the key '{key}' is missing") for key in X),
    *((with_input(type=name), f"does not take '{name}'; write") for name in ["half", "fp16", "bf16", "float64"]),
    (with_input(type="string"), "does not take the data type string"),
    (with_input(format="NCL"), "does not take the format NCL"),
    (with_input(format="C1HWNCoC0"), "does not take the format C1HWNCoC0"),
    (with_input(origin_format="FORMAT_ND"), "write 'ND'"),
    (entry("Scale", [X, ABSENT | {"format": "ND"}]), "needs both"),
    (entry("Scale", [X, ABSENT | {"type": "float"}]), "needs both"),
    (entry(inputs=[ABSENT]), "'x' is not an optional input"),
    (entry(outputs=[ABSENT]), "'y' is not an optional input"),
    (entry("Scale", [X, X]), "'bias' of Scale takes float"),
    (entry("Scale", [X, X | {"name": "gain"}]), "'bias' comes here, not 'gain'"),
    (entry("Scale", [X | {"name": "a"}, ABSENT, X | {"name": "a"}]), "would overwrite the earlier tensor"),
    (entry("Join", [X, X, AXIS], attrs=[N]), 'members need "dynamic_input": "x"'),
    (entry("Cut", outputs=[X, X]), 'members need "name": "y0"'),
    (with_input(dynamic_input="x"), "'x' is not dynamic"),
    (with_input(shape=[-1, 2]), "one pair for each -1 in the shape: 1, not 0"),
    (with_input(shape=[-1, 2], shape_range=[[1, 2], [2, 2]]), "1, not 2"),
    (with_input(shape=[-1], shape_range=[[1]]), r"a range is \[low, high\]"),
    (with_input(shape=[-1], shape_range=[[4, 1]]), "is empty"),
    (with_input(shape=[-2, 2]), "must be the only dimension"),
    (with_input(shape=[-2], shape_range=[[1, 2]]), "0, not 1"),
    (with_input(shape=[2**31]), "limit of 2,147,483,647 elements"),
    (with_input(shape=["2"]), "expected an integer, found the text '2'"),
    (with_input(is_const=True), "needs both"),
    (with_input(const_value=[1, 2]), "needs both"),
    (with_input(is_const=True, const_value=[1]), "holds 2 elements, not 1"),
    (with_input(is_const=True, const_value=[[1], [2]]), "found a list"),
    (with_input(is_const=True, const_value=[1, 0], type="bool"), "drops a bool constant's value"),
    (entry("Join", [AXIS]), "needs the attribute 'N'"),
    (entry("Join", [AXIS], attrs=[N, N]), "appears twice"),
    (entry("Join", [AXIS], attrs=[{"name": "N", "type": "int"}]), "the key 'value' is missing"),
    (with_attr("", "int", 1), "has no attribute ''"),
    (with_attr("i", "Int", 1), "has the type 'int', not 'Int'"),
    (with_attr("f", "int", 1), "has the type 'float', not 'int'"),
    (with_attr("i", "int", 1.5), "expected an integer"),
    (with_attr("b", "bool", "true"), "expected true or false"),
    (with_attr("t", "data_type", "DT_BF16"), "as undefined; write the number 27"),
    (with_attr("t", "data_type", 5), "no data type has the number 5"),
    (with_attr("ts", "list_type", [1]), "cannot be given the ListType attribute"),
]


@pytest.mark.parametrize(("bad", "message"), BAD, ids=lambda value: value[:40] if isinstance(value, str) else "")
def test_faults(read, bad, message):
    with pytest.raises(InputError, match=rf"ops\.json: error: \[1\].*{message}"):
        read(entry(), bad)


def test_two_entries_may_not_write_one_file_even_by_being_cut(read):
    with pytest.raises(InputError, match=f"would write {'a' * 128}.om"):
        read(entry(name="a" * 128 + "1"), entry("Scale", name="a" * 128 + "2"))


def test_what_atc_ignores_gets_one_warning(read, warnings):
    (case,) = read(entry(inputs=[X | {"param_type": "required"}], outputs=[X | {"param_type": "required"}], name="a b"))
    assert [warning.split(";")[0] for warning in warnings] == [
        "[0].name: atc names files only with letters, digits, '.', '_' and '-'",
        "[0].input_desc[0].param_type: atc ignores this key",
    ]
    assert case.name.startswith("Copy_float16_2_")


def test_compile_flag_applies_to_the_entries_after_it(read):
    cases = read(entry(name="a"), {"compile_flag": 1}, entry(name="b"))
    written = json.loads(singleop.to_json(reversed(cases)))
    assert [item.get("name", item) for item in written] == ["a", {"compile_flag": 1}, "b"]


def test_the_command_lists_a_fault_for_each_entry(tmp_path, capsys):
    path = tmp_path / "ops.json"
    command = ["singleop", "check", str(path), f"--protos={PROTOS}"]
    path.write_text(json.dumps([with_input(type="half"), entry(), entry("Nothing")]))
    assert main(command) == 1
    assert [line.split(": ")[2] for line in capsys.readouterr().err.splitlines()] == [
        "[0].input_desc[0].type",
        "[2].op",
    ]
    path.write_text('[\n{"op": "Copy",}]')
    assert main(command) == 1
    assert "ops.json:2:" in capsys.readouterr().err
    path.write_text(json.dumps(GOOD))
    assert main(command) == 0
    assert capsys.readouterr().out.endswith(f"{len(GOOD)} cases, no faults\n")


def test_an_attribute_that_the_prototype_lacks_is_kept_with_a_warning(read, warnings):
    (case,) = read(entry(attrs=[{"name": "left_over", "type": "bool", "value": False}]))
    (warning,) = warnings
    assert (case.private_attrs["left_over"].value, "Copy has no attribute 'left_over'" in warning) == (False, True)
