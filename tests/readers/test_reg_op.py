import pytest

from gen_esb.diagnostics import InputError
from gen_esb.schema.model import Attr, AttrType, Operator, Port, PortKind, Subgraph
from support.prototypes import read_text, read_with_warnings, reg_op, write_tree

SCALE = "/** @brief Scales. */\n" + reg_op("Scale", 'INPUT(x, "T")', 'ATTR(mode, String, "up")  // Or down.')


def test_every_clause(tmp_path):
    text = reg_op(
        "Mix",
        "ATTR(k, Int, 2)",
        'INPUT(x, "T")',
        "OPTIONAL_INPUT (bias, TensorType({DT_FLOAT,\n      DT_INT8}))",
        " DYNAMIC_INPUT(rest, TensorType::ALL())",
        "OUTPUT(x, /* in place */ TensorType{DT_FLOAT})",
        "DYNAMIC_OUTPUT(ys, TensorType({DT_FLOAT,\\\nDT_BF16}))",
        "GRAPH(body)",
        "DYNAMIC_GRAPH(branches)",
        "REQUIRED_ATTR(names, ListAscendString)",
        "DATATYPE(T, TensorType({DT_FLOAT}))",
    )
    mix = read_text(tmp_path, f"namespace ge {{\n  {text};}}")["Mix"]
    assert mix == Operator(
        "Mix",
        (
            Port("x", PortKind.REQUIRED, "T"),
            Port("bias", PortKind.OPTIONAL, "TensorType({DT_FLOAT, DT_INT8})"),
            Port("rest", PortKind.DYNAMIC, "TensorType::ALL()"),
        ),
        (
            Port("x", PortKind.REQUIRED, "TensorType{DT_FLOAT}"),
            Port("ys", PortKind.DYNAMIC, "TensorType({DT_FLOAT,DT_BF16})"),
        ),
        (Attr("k", AttrType.INT, False, 2), Attr("names", AttrType.LIST_STRING, True)),
        (Subgraph("body", dynamic=False), Subgraph("branches", dynamic=True)),
    )
    assert mix.type_symbols == (("T", "TensorType({DT_FLOAT})"),)
    assert str(mix.location) == f"{tmp_path / 'ops.h'}:2:3"


@pytest.mark.parametrize(
    "types", ["TensorType:ALL()", "TensorType::({DT_FLOAT})", "TensorType({DT_FLOAT)", "T({DT_A\uff0cDT_B}})", '"a)b"c']
)
def test_tensor_types_are_opaque(tmp_path, types):
    assert read_text(tmp_path, reg_op("A", f"INPUT(x, {types})"))["A"].inputs[0].dtype == types.removeprefix('"')


def test_names_stay_as_written(tmp_path):
    text = reg_op("log", "INPUT(new, T)", "INPUT(for, T)", "ATTR(lambda, Int, 0)") + reg_op("Log")
    operators = read_text(tmp_path, text)
    assert list(operators) == ["Log", "log"]
    assert [member.name for member in operators["log"].inputs + operators["log"].attrs] == ["new", "for", "lambda"]


@pytest.mark.parametrize(
    "decoy",
    [
        "// REG_OP(a, b)",
        "/* REG_OP(a, b) */",
        "// continued \\\nREG_OP(a, b)",
        'const char *s = "REG_OP(a, b) \\" /*";',
        'const char *s = R"x(\nREG_OP(a, b) )" )x";',
        "char quote = '\"'; int n = 1'000; // REG_OP(a, b)",
        "MY_REG_OP(a, b)",
        "#define REG_OP(x) class x",
        "#if 0\nit's \"broken\n" + reg_op("Dead", "NONSENSE(") + "#endif",
    ],
)
def test_only_real_operators_count(tmp_path, decoy):
    assert list(read_text(tmp_path, f"{decoy}\n{SCALE}")) == ["Scale"]


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + SCALE.encode(),
        SCALE.replace("\n", "\r\n").encode(),
        SCALE.replace("\n", "\r").encode(),
        SCALE.rstrip().encode(),
        SCALE.replace("    ", "\u00a0\t\u3000").encode(),
        SCALE.replace("Or down.", "向下").encode("gbk"),
        SCALE.replace("Or down.", "衆").encode("gbk"),  # Its second byte is a backslash.
    ],
    ids=["bom", "crlf", "cr", "no final newline", "exotic spaces", "gbk", "gbk backslash"],
)
def test_files_as_people_save_them(tmp_path, saved):
    clean, other = (read_text(tmp_path, text)["Scale"] for text in (SCALE, saved))
    assert (other, other.doc, other.location) == (clean, "@brief Scales.", clean.location)


def test_other_encodings_are_named(tmp_path):
    write_tree(tmp_path, {"doc.h": SCALE.replace("Scales", "缩放").encode("gbk")})
    catalog, warnings = read_with_warnings(tmp_path)
    assert catalog.operators["Scale"].doc == ""
    assert len(warnings) == 1
    assert "doc.h:1:1: this comment is not UTF-8" in warnings[0]
    with pytest.raises(InputError, match="the string is not UTF-8"):
        read_text(tmp_path, SCALE.replace("up", "向上").encode("gbk"))
    with pytest.raises(InputError, match="UTF-16"):
        read_text(tmp_path, SCALE.encode("utf-16"))


@pytest.mark.parametrize(
    ("before", "doc"),
    [
        ('/**\n*@brief Say "hi". \\n\n *\n * 中文\n  kept\n**/\n', '@brief Say "hi". \\n\n\n中文\n  kept'),
        ("/* Plain. */\n", "Plain."),
        ("// Other.\n\n/// One,\n// two.\n", "One,\ntwo."),
        ("/** Doc. */\n// NOLINT\n", "Doc."),
        ("/** Doc. */\n#ifndef OPS_PROTO_DEF_A\n#define OPS_PROTO_DEF_A\n", "Doc."),
        ("/** About the namespace. */\nnamespace ge {\n", ""),
        ("#if 1\n#endif  // About the condition.\n", ""),
        ("#if 0\n/** Of a dead operator. */\n" + reg_op("Dead") + "#endif\n", ""),
        ("/**\n * Copyright someone.\n */\n", ""),
    ],
)
def test_doc_comments(tmp_path, before, doc):
    assert read_text(tmp_path, before + reg_op("A"))["A"].doc == doc


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        (reg_op("A", "ATTR(k, Int, kMissing)"), "2:19", "default of k: kMissing is not a constant"),
        (reg_op("A", "INPUT(x, \\\n T)", "ATTR(k, Int, f(1))"), "4:19", "calling f takes a compiler"),
        ("REG_OP(A)\n  .INPUT(x, T)\n", "2:14", "REG_OP(A) is cut short"),
        ("REG_OP(A)\n  .INPUT(x, T)\n" + reg_op("B"), "2:14", "REG_OP(A) is cut short"),
        ("REG_OP(A)\n  .INPUT(x, T)\n  OUTPUT(y, T)", "3:3", "REG_OP(A) is cut short"),
        ("REG_OP(A)\n  .INPUT(x, T(", "2:9", "parenthesis is never closed"),
        ("REG_OP(A).OP_END_FACTORY_REG(B)", "1:30", "ends with another name"),
        (reg_op("A", "OPTIONAL_OUTPUT(y, T)"), "2:6", "OPTIONAL_OUTPUT is not a clause"),
        (reg_op("A", "ATTR(n, Int)"), "2:11", "ATTR(name, type, default)"),
        (reg_op("A", "REQUIRED_ATTR(n, Int, 1)"), "2:20", "REQUIRED_ATTR(name, type)"),
        (reg_op("A", "INPUT(x)"), "2:12", "expected a name, a comma"),
        (reg_op("A", "INPUT(../x, T)"), "2:12", "'../x' is not a name"),
        (reg_op("A", 'ATTR(s, String, "open\n)'), "2:22", "string is never closed"),
        (reg_op("a, b"), "1:8", "'a, b' is not a name"),
        (reg_op("A") + "/* open", "3:1", "comment is never closed"),
    ],
)
def test_errors_give_place_line_and_cause(tmp_path, text, place, cause):
    with pytest.raises(InputError) as caught:
        read_text(tmp_path, text)
    heading, source_line = str(caught.value).split("\n")
    assert heading.startswith(f"{tmp_path / 'ops.h'}:{place}: error: ")
    assert cause in heading
    assert source_line.strip() == text.split("\n")[int(place.split(":")[0]) - 1].strip()


def test_all_faulty_operators_are_reported_together(tmp_path):
    with pytest.raises(InputError, match=r"(?s)two inputs named x.*kMissing"):
        read_text(tmp_path, reg_op("A", "INPUT(x, T)", "INPUT(x, T)") + reg_op("B", "ATTR(k, Int, kMissing)"))


@pytest.mark.parametrize(
    ("clause", "reason"),
    [
        ("ATTR(k, Bytes, {})", "unsupported type Bytes"),
        ("REQUIRED_ATTR(k, ListTensor)", "unsupported type ListTensor"),
        ("ATTR(k, Type, ge::DataType(-1))", "data type -1 has no name"),
        ("ATTR(k, Tensor, Tensor(TensorDesc()))", "the empty one"),
    ],
)
def test_unsupported_operators_are_skipped_unless_strict(tmp_path, clause, reason):
    write_tree(tmp_path, {"ops.h": reg_op("Odd", clause) + SCALE})
    catalog, (warning,) = read_with_warnings(tmp_path)
    (skipped,) = catalog.skipped
    assert (list(catalog.operators), skipped.name, skipped.location.line) == (["Scale"], "Odd", 2)
    assert reason in skipped.reason
    assert f"Odd is skipped: {skipped.reason}" in warning
    with pytest.raises(InputError, match=reason):
        read_with_warnings(tmp_path, strict=True)
