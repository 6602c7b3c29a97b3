import json

import pytest

from gen_esb.diagnostics import InputError
from support.prototypes import op_def, read_text, read_with_warnings, reg_op, signatures, write_tree


def port(name, **fields):
    return {"name": name, "param_type": "required", "format": ["ND"], "type": ["float"], **fields}


def blur(**fields):
    radius = {"name": "radius", "param_type": "optional", "type": "int", "default_value": 2}
    return {"op": "Blur", "input_desc": [port("image")], "output_desc": [port("result")], "attr": [radius], **fields}


def read(folder, document):
    return read_with_warnings(write_tree(folder, {"blur.json": json.dumps(document)}) / "blur.json")


@pytest.mark.parametrize("document", [[blur(language="cpp")], blur()])
def test_it_reads_as_the_prototype_that_it_describes(tmp_path, document):
    ports = [f"{kind}, TensorType({{DT_FLOAT}}))" for kind in ("INPUT(image", "OUTPUT(result")]
    expected = read_text(tmp_path, reg_op("Blur", *ports, "ATTR(radius, Int, 2)"))
    assert read_text(tmp_path, json.dumps(document), "blur.json") == expected


def test_a_port_that_msopgen_drops_draws_a_warning(tmp_path):
    catalog, warnings = read(tmp_path, blur(input_desc=[{"name": "mask", "type": "bool"}, port("image")]))
    assert len(catalog.operators["Blur"].inputs) == 2
    assert 'msopgen drops mask, unless given a "format"' in str(warnings)


def test_ports(tmp_path):
    inputs = [
        {"name": " a ", "type": "fp16", "format": ["ND", "NCHW"]},
        port("b", param_type="optional", type=["fp32", "float32", " bfloat16", "half"]),
        port("c", param_type="dynamic", type=["IndexNumberType"]),
        {"name": "d", "type": ["I8_NHWC", "F16_5HD", "BOOL_Default", "U64_None"]},
    ]
    outputs = [port("y", param_type="optional"), port("z", param_type="dynamic", type=["quantizedtype"])]
    catalog, warnings = read(tmp_path, blur(input_desc=inputs, output_desc=outputs, attr=None))
    operator = catalog.operators["Blur"]
    assert [(each.name, each.kind.value, each.dtype[12:-2]) for each in operator.inputs + operator.outputs] == [
        ("a", "required", "DT_FLOAT16"),
        ("b", "optional", "DT_FLOAT, DT_BF16, DT_FLOAT16"),
        ("c", "dynamic", "DT_INT32, DT_INT64"),
        ("d", "required", "DT_INT8, DT_FLOAT16, DT_BOOL, DT_UINT64"),
        ("y", "required", "DT_FLOAT"),
        ("z", "dynamic", "DT_QINT16, DT_QINT32, DT_QINT8, DT_QUINT16, DT_QUINT8"),
    ]
    assert warnings == []


@pytest.mark.parametrize(
    ("attr_type", "given", "default"),
    [
        ("int", " -3 ", -3),
        ("int", "", 0),
        ("float", 0.25, 0.25),
        ("float", "1.0f / 4", 0.25),
        ("float", 1, 1.0),
        ("bool", True, True),
        ("bool", "false", False),
        ("bool", "True", True),
        ("string", ' say "hi" ', 'say "hi"'),
        ("string", 1, "1"),
        ("string", "", ""),
        ("type", "DT_INT8", "DT_INT8"),
        ("type", "fp16", "DT_FLOAT16"),
        ("tensor", "Tensor()", None),
        ("list_int", [1, -2], (1, -2)),
        ("list_int", "[1, 2]", (1, 2)),
        ("list_int", "{1, 2}", (1, 2)),
        ("list_float", [0.5, 2], (0.5, 2.0)),
        ("list_bool", [True, "false"], (True, False)),
        ("list_string", ["a", "[b]"], ("a", "[b]")),
        ("list_string", '["a", "[b]"]', ("a", "[b]")),
        ("list_type", "[DT_FLOAT, ge::DT_BOOL]", ("DT_FLOAT", "DT_BOOL")),
        ("list_list_int", [[1], []], ((1,), ())),
    ],
)
def test_defaults(tmp_path, attr_type, given, default):
    attr = {"name": "k", "param_type": "optional", "type": attr_type, "default_value": given}
    catalog, warnings = read(tmp_path, blur(attr=[attr]))
    assert (repr(catalog.operators["Blur"].attrs[0].default), warnings) == (repr(default), [])


@pytest.mark.parametrize(
    ("document", "signature", "warning"),
    [
        ([blur(), blur(attr=[])], "Blur(image)", "described twice"),
        ([blur(), {"name": "Other"}], "Blur(image, radius=2)", 'entry 2 is lost: it has no "op"'),
        (blur(attr=[{"name": "k", "type": "listInt"}]), "Blur(image, k)", 'unless its type is written "list_int"'),
        (blur(attr=[{"name": "k", "type": "int", "param_type": "Optional"}]), "Blur(image, k)", "so it is required"),
        (blur(input_desc=[port("x", type=["flaot"])], attr=[]), "Blur(x)", "'flaot' of x is not a data type"),
        (blur(attr=[{"name": "k", "type": "int", "param_type": "optional"}]), "Blur(image, k=0)", "default is zero"),
        (blur(attr=[], attrs=[{}]), "Blur(image)", '"attrs" is not read'),
    ],
)
def test_what_msopgen_lets_pass_draws_a_warning(tmp_path, document, signature, warning):
    catalog, (said,) = read(tmp_path, document)
    assert (signatures(catalog), warning in said) == ([signature], True), said


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"op": "../Blur"}, "is not a name"),
        ({"input_desc": {"name": "x"}}, '"input_desc" must be an array'),
        ({"output_desc": [{"type": "float"}]}, 'must be an object with a "name"'),
        ({"attr": [{"name": "k"}]}, 'attribute k needs a "type"'),
        ({"attr": [{"name": "k", "type": "int", "param_type": "optional", "default_value": "two"}]}, "default of k"),
    ],
)
def test_faults_are_named(tmp_path, fields, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, blur(**fields))


def test_in_a_folder_it_gives_way_to_code_and_test_cases_do_not_count(tmp_path):
    files = {
        "blur.json": json.dumps(blur()),
        "case.json": json.dumps(blur(op="Case", input_desc=[port("x", shape=[2])])),
        "other.json": b"\xff\xfe{\0",
    }
    assert signatures(read_with_warnings(write_tree(tmp_path, files), strict=True)[0]) == ["Blur(image, radius=2)"]
    catalog, (warning,) = read_with_warnings(write_tree(tmp_path, {"blur.cpp": op_def("Blur", 'Input("x");')}))
    assert (signatures(catalog), "blur.json: this definition of Blur gives way" in warning) == (["Blur(x)"], True)
