import json
import math

import pytest

from gen_esb.diagnostics import InputError
from gen_esb.readers.operators_json import format_operators
from support.prototypes import read_text, read_with_warnings, reg_op, write_tree


def with_attr(attr_type, default):
    attr = {"name": "k", "type": attr_type, "required": False, "default_value": default}
    return json.dumps({"operators": [{"op_type": "A", "attrs": [attr]}]})


@pytest.mark.parametrize(
    ("attr_type", "expression", "stored"),
    [
        ("Int", "-3", "-3"),
        ("Float", "1", "1.0"),
        ("Float", "1e-5", "9.999999747378752e-06"),
        ("Float", "INFINITY", "1e+39"),
        ("ListFloat", "{-INFINITY, NAN}", '[-1e+39,"nan"]'),
        ("Bool", "true", "true"),
        ("String", r'"a\"中\\"', r'"a\"中\\"'),
        ("Type", "DT_FLOAT", '"DT_FLOAT"'),
        ("Tensor", "Tensor()", '"Tensor()"'),
        ("ListType", "{DT_INT8}", '["DT_INT8"]'),
        ("ListListInt", "{{1}, {2, 3}}", "[[1],[2,3]]"),
    ],
)
def test_defaults_survive_a_round_trip(tmp_path, attr_type, expression, stored):
    clauses = ["OPTIONAL_INPUT(x,)", "DYNAMIC_OUTPUT(y, T)", "DYNAMIC_GRAPH(g)", f"ATTR(k, {attr_type}, {expression})"]
    operators = read_text(tmp_path, reg_op("A", *clauses))
    text = format_operators(operators.values())
    assert json.loads(text)["operators"] == [
        {
            "attrs": [{"default_value": stored, "name": "k", "required": False, "type": attr_type}],
            "inputs": [{"name": "x", "type": "OPTIONAL_INPUT"}],
            "op_type": "A",
            "outputs": [{"dtype": "T", "name": "y", "type": "DYNAMIC_OUTPUT"}],
            "subgraphs": [{"name": "g", "type": "DYNAMIC"}],
        }
    ]
    assert read_text(tmp_path, "\ufeff" + text.replace("\n", "\r\n"), "saved.JSON") == operators


def test_the_null_that_cann_writes_for_infinity(tmp_path):
    catalog, (warning,) = read_with_warnings(write_tree(tmp_path, {"operators.json": with_attr("Float", "null")}))
    assert catalog.operators["A"].attrs[0].default == math.inf
    assert "stored as null" in warning


def test_a_registry_stands_for_its_newest_release(tmp_path):
    dates = {"new": "2025-06-01", "old": "2025-01-01"}
    index = {"releases": [{"release_version": version, "release_date": date} for version, date in dates.items()]}
    files = {"registry/old/operators.json": with_attr("Int", "1"), "registry/new/operators.json": with_attr("Int", "2")}
    write_tree(tmp_path, {**files, "index.json": json.dumps(index)})
    assert read_with_warnings(tmp_path)[0].operators["A"].attrs[0].default == 2
    assert read_with_warnings(tmp_path / "registry/old")[0].operators["A"].attrs[0].default == 1
    write_tree(tmp_path, {"index.json": json.dumps(index).replace('"new"', '"../x"')})
    with pytest.raises(InputError, match=r"index\.json: error: "):
        read_with_warnings(tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "x.json:1:1: error: not valid JSON"),
        ('{"operators": [\n{"op_type": "A",}]}', "x.json:2:1[67]: error: not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "holds no prototypes"),
        ('{"operators": {}}', '"operators" must be an array'),
        ('{"operators": [1]}', "must be an object"),
        ('{"operators": [{}]}', r'operators\[0\]: "op_type" must be a string'),
        ('{"operators": [{"op_type": "../A"}]}', "is not a name"),
        ('{"operators": [{"op_type": "A", "outputs": [{"name": "y", "type": "INPUT"}]}]}', 'A: "type" must be one of'),
        (with_attr("Int", "true"), "the default of k is no Int"),
        (with_attr("Int", str(2**63)), "is no Int"),
        (with_attr("ListInt", "[1.5]"), "is no ListInt"),
        (with_attr("Type", '"DT_NOPE"'), "is no Type"),
        (with_attr("String", '"\\ud800"'), "surrogate"),
        (with_attr("Int", 1), '"default_value" must be a string'),
        (with_attr("Bytes", "[]"), "unsupported type 'Bytes'"),
        (with_attr("Int", None), "has no default_value"),
        (b'{"operators": [], "note": "\xd6\xd0"}', "x.json:1: error: not UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_damage_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path, text, "x.json", strict=True)


def test_tensor_types_typed_in_gbk_do_not_spoil_the_registry(tmp_path):
    operators = read_text(tmp_path, reg_op("A", "INPUT(x, TensorType({DT_FLOAT\uff0cDT_INT8}))").encode("gbk"))
    assert read_text(tmp_path, format_operators(operators.values()), "operators.json") == operators
