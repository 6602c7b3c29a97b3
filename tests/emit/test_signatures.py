import json
import re

import pytest

from gen_esb.readers import read_operators
from gen_esb.schema.model import to_float32
from gen_esb.signatures import c, cpp, python
from support.codegen import reg_op, succeed, write_protos


def operator(tmp_path, *clauses, name="Foo"):
    return read_operators([write_protos(tmp_path, reg_op(name, *clauses))]).operators[name]


def split_declarations(text):
    """`const T &a = {1, 2}, int b` as the reference spells it: [["const T&", "a", "default"], ["int", "b"]]."""
    text = re.sub(r'"(\\.|[^"\\])*"', '""', text)
    while "{" in text:
        text = re.sub(r"\{[^{}]*\}", "", text)
    matches = [re.fullmatch(r"\s*(.*?)(\w+)( =.*)?", part) for part in re.split("[,;]", text) if part.strip()]
    return [[compact(match[1]), match[2], *(["default"] if match[3] else [])] for match in matches]


def compact(type_text):
    return re.sub(r" (?=[*&])", "", type_text.strip())


@pytest.mark.parametrize("source", ["headers", "registry"])
def test_all_of_cann_has_the_signatures_of_its_own_tool(request, reference_dir, tmp_path, source):
    protos = request.getfixturevalue("cann81_headers") if source == "headers" else reference_dir / "registry-8.1"
    succeed("--no_ge_plugin", protos=protos, output_dir=tmp_path)
    operators = read_operators([protos]).operators
    expected = json.loads((reference_dir / "signatures-8.1.json").read_text())
    assert (tmp_path / "es_all_ops.h").read_text().count("#include") == len(expected) == 1631

    for name, wanted in expected.items():
        stem = "es_RaggedBincount_2" if name == "RaggedBincount" else f"es_{name}"
        header = (tmp_path / f"{stem}_c.h").read_text()
        returns, parameters = re.search(rf"ESGEN_API (.*)\bEs{name}\((.*)\)", header).groups()
        found = {"returns": compact(returns), "params": split_declarations(parameters)}
        if fields := re.search(r"typedef struct \{(.*?)\}", header, re.DOTALL):
            found["fields"] = split_declarations(fields[1])
        assert found == wanted["c"], name

        returns, parameters = re.search(
            rf"inline (\S+) {name}\((.*)\) \{{", (tmp_path / f"{stem}.h").read_text()
        ).groups()
        assert {"returns": returns, "params": split_declarations(parameters)} == wanted["cpp"], name

        function = python.signature(operators[name], operators)
        found = {
            kind: [[each.name, *([] if each.default is None else ["default"])] for each in getattr(function, kind)]
            for kind in ("positional", "keyword")
        }
        assert (function.name, found) == (name, wanted["python"])


def test_parameters_come_in_groups(tmp_path):
    op = operator(
        tmp_path,
        "ATTR(axes, ListInt, {1, 2})",
        "GRAPH(body)",
        "DYNAMIC_OUTPUT(y)",
        "REQUIRED_ATTR(mode, String)",
        "DYNAMIC_INPUT(x)",
        "OPTIONAL_INPUT(bias)",
    )
    assert str(c.signature(op)) == (
        "EsFooOutput EsFoo(EsCTensorHolder **x, int64_t x_num, EsCTensorHolder *bias, int64_t y_num, EsCGraph *body, "
        "const char *mode, const int64_t *axes, int64_t axes_num)"
    )
    assert str(cpp.signature(op)) == (
        "std::vector<EsTensorHolder> Foo(const std::vector<EsTensorHolder> &x, const EsTensorLike &bias, "
        "int64_t y_num, std::unique_ptr<ge::Graph> body, const char *mode, const std::vector<int64_t> &axes = {1, 2})"
    )
    function = python.signature(op)
    assert [each.name for each in function.positional] == ["x", "bias", "y_num", "body"]
    assert list(map(str, function.keyword)) == ["mode: str", "axes: Sequence[int] = [1, 2]"]


def test_a_required_attribute_takes_the_input_defaults_away_in_cpp_only(tmp_path):
    op = operator(tmp_path, "OPTIONAL_INPUT(x)", "REQUIRED_ATTR(k, Int)")
    assert [each.default for each in cpp.signature(op).parameters] == [None, None, None]
    assert [each.default for each in python.signature(op).positional] == ["None", "None"]


def test_each_language_renames_its_own_keywords(tmp_path):
    op = operator(tmp_path, "INPUT(new)", "INPUT(lambda)", "OUTPUT(new)", "OUTPUT(else)", "ATTR(lambda, Int, 0)")
    in_cpp, in_python = cpp.signature(op), python.signature(op)
    assert [each.name for each in in_cpp.parameters + in_cpp.fields] == [
        *("in_new", "lambda", "attr_lambda"),
        *("ref_in_new", "out_else"),
    ]
    assert [each.name for each in in_python.positional + in_python.keyword + in_python.fields] == [
        *("new", "in_lambda", "attr_in_lambda"),
        *("ref_new", "out_else"),
    ]


def test_a_name_in_the_prototype_wins_over_a_derived_one(tmp_path):
    op = operator(tmp_path, "DYNAMIC_INPUT(for)", "INPUT(in_for)", "DYNAMIC_OUTPUT(y)", "REQUIRED_ATTR(y_num, Int)")
    assert [name for each in c.signature(op).arguments for name in each.names] == [
        *("in_for_2", "in_for_2_num", "in_for"),
        *("y_num_2", "y_num"),
    ]


@pytest.mark.parametrize("text", ['say "hi"', "ends with \\", '"""', "a \\n b\nc", "中文", "\\N{DASH}"])
def test_a_docstring_is_its_text(text):
    assert eval(python.docstring(text)) == text


@pytest.mark.parametrize("clause", ["Float, 1e-12f", "Float, 0.16666666", "Float, -INFINITY", r'String, "a\"b\\"'])
def test_python_defaults_are_exact(tmp_path, clause):
    op = operator(tmp_path, f"ATTR(a, {clause})")
    value = eval(python.signature(op).keyword[0].default)
    assert (to_float32(value) if isinstance(value, float) else value) == op.attrs[0].default
