"""Awkward prototypes must compile without a warning, and build the node that they describe."""

import math

import pytest

from gen_esb.schema.model import to_float32
from support import native
from support.codegen import NOT_COMPILED, REFUSED, Node, each_build, reg_op, succeed, try_calls, unary, write_protos

DOC = '/**\n * @brief Says "hi" \\n /* nested ??/\n * 中文 \u202e a \\ b\n */\n'
TEXT = r'"a\"b\\ ??/ \n\x01" "7 中"'
PROTOS = [
    DOC + unary("Documented"),
    "// closes */ #error early\n" + unary("LineComment"),
    unary("log", "Twin", "TWIN", "Twin_c", "all_ops", "graph_builder", "switch", "wrap", "PairOutput"),
    reg_op("Pair", "INPUT(x)", "OUTPUT(x)", "DYNAMIC_OUTPUT(y)", "OUTPUT(y_num)"),
    reg_op("Add", "INPUT(x1)", "INPUT(x2)", "OUTPUT(y)"),
    reg_op("Three", "INPUT(a)", "OPTIONAL_INPUT(b)", "OPTIONAL_INPUT(c)", "OUTPUT(y)"),
    reg_op("Mixed", "INPUT(a)", "DYNAMIC_INPUT(rest)", "DYNAMIC_OUTPUT(y)"),
    reg_op("Bare"),
    reg_op("Branch", "OPTIONAL_INPUT(x)", "GRAPH(if)", "DYNAMIC_GRAPH(x)"),
    reg_op(
        "Clashes",
        *(f"OPTIONAL_INPUT({name})" for name in ("for", "new", "builder", "owner_builder", "owner_graph_builder")),
        *(f"OUTPUT({name})" for name in ("for", "ref_in_for", "ClashesOutput", "errno", "EsTensorHolder")),
        "ATTR(a, ListListInt, {})",
        *(f"ATTR({name}, Int, 0)" for name in ("a_num", "a_inner_num", "for", "lambda", "restrict", "int64_t")),
        *(f"ATTR({name}, Int, 0)" for name in ("linux", "esgen_args", "esgen_out", "esgen_in")),
        *(f"ATTR({name}, Int, 0)" for name in ("EAGAIN", "errno", "stdin", "UINT8_MAX", "FLT_MAX", "SEEK_SET")),
        *(f"ATTR({name}, Int, 0)" for name in ("std", "ge", "wrap", "EsClashes", "EsClashesOutput", "Clashes")),
    ),
    reg_op(
        "Exact",
        "INPUT(x)",
        "ATTR(eps, Float, 1e-12f)",
        "ATTR(sixth, Float, 0.16666666)",
        "ATTR(top, Float, INFINITY)",
        f"ATTR(sep, String, {TEXT})",
        "ATTR(low, Int, INT64_MIN)",
        "ATTR(floats, ListFloat, {1, -INFINITY, 3.4028235e38, 1e-45, 7.0385307e-26})",
        "ATTR(odd, Float, NAN)",
    ),
    reg_op(
        "Lists",
        "INPUT(x)",
        "ATTR(flags, ListBool, {true, false})",
        "ATTR(types, ListType, {DT_INT8})",
        'ATTR(names, ListString, {"a", "b"})',
        "ATTR(rows, ListListInt, {{}, {0}, {1, 2}})",
        "ATTR(one_empty_row, ListListInt, {{}})",
        "ATTR(zero, ListInt, {0})",
        "ATTR(type, Type, DT_INT32)",
    ),
    reg_op("Holds", "INPUT(x)", "ATTR(value, Tensor, Tensor())"),
    reg_op("ConcatD", "DYNAMIC_INPUT(x)", "OUTPUT(y)", "REQUIRED_ATTR(concat_dim, Int)", "ATTR(N, Int, 1)"),
    reg_op("SplitD", "INPUT(x)", "DYNAMIC_OUTPUT(y)", "REQUIRED_ATTR(num_split, Int)"),
    reg_op("SparseCross", "DYNAMIC_INPUT(x)", "OUTPUT(y)", "ATTR(N, Int, 0)"),
    reg_op("Pack", "INPUT(x)", "OUTPUT(y)", "ATTR(N, Int, 0)"),
]
CALLS = {
    **{f"{name}(t)": Node(["t"], {}) for name in ("ge::es::log", "Twin", "TWIN", "Twin_c", "all_ops", "PairOutput")},
    "op_switch(t)": Node(["t"], {}),
    "op_wrap(t)": Node(["t"], {}),
    "Pair(t, 2).y.size()": Node(["t"], {}),
    "Bare(builder)": Node([], {}),
    "Clashes(t, u, nullptr, 1, v, nullptr, {{1}}, 2, 3, 4)": Node(
        ["t", "u", None, 1, "v"], {"a": [[1]], "a_num": 2, "a_inner_num": 3, "for": 4}
    ),
    "Clashes(1.5f, nullptr, nullptr, nullptr, nullptr, &builder)": Node([1.5], {}),
    # Numbers
    "Add(t, 1)": Node(["t", 1], {}),
    "Add(1.5, t)": Node([1.5, "t"], {}),
    "Add(t, std::vector<float>{})": Node(["t", []], {}),
    "Three(t, std::vector<int64_t>{})": Node(["t", []], {}),
    "Three(1, 2, t)": Node([1, 2, "t"], {}),
    "Mixed(7, {t, u}, 0)": Node([7, "t", "u"], {}),
    "Twin(t.GetProducerOutIndex())": NOT_COMPILED,
    # A refused call takes its constants back.
    "Three(nullptr, 2, t)": REFUSED,
    "Mixed(7, {t}, -1)": REFUSED,
    "Mixed(7, {t, EsTensorHolder()}, 1)": REFUSED,
    "Add((void(t), 1), 2)": REFUSED,
    # The header's default and the descriptor's are the same value, so nothing is stored.
    "Exact(t)": Node(["t"], {}),
    "Lists(t)": Node(["t"], {}),
    f"Exact(t, 1e-12f, 0.16666666f, INFINITY, {TEXT.replace('??/', '?' + chr(92) + '?/')}, INT64_MIN)": Node(["t"], {}),
    "Exact(t, 0, 0.1666667f, -INFINITY)": Node(["t"], {"eps": 0, "sixth": to_float32(0.1666667), "top": -math.inf}),
    'Lists(t, {1, 0}, {ge::DT_INT8}, {"a", "b"}, {{}, {0}, {1, 2}}, {std::vector<int64_t>()})': Node(["t"], {}),
    'Lists(t, {0, 2}, {}, {"c"}, {{3}, {}}, {}, {})': Node(
        ["t"],
        {"flags": [False, True], "types": [], "names": ["c"], "rows": [[3], []], "one_empty_row": [], "zero": []},
    ),
    "Holds(t)": Node(["t"], {"value": b""}),
    "Holds(t, builder.template CreateTensor<uint8_t>({7}, {1}, ge::DT_UINT8))": Node(["t"], {"value": b"\x07"}),
    # Attributes that count a dynamic port
    "ConcatD({t, u}, 0)": Node(["t", "u"], {"concat_dim": 0, "N": 2}),
    "ConcatD({t, u}, 0, 3)": REFUSED,
    "SplitD(t, 2, 2)": Node(["t"], {"num_split": 2}),
    "SplitD(t, 2, 3)": REFUSED,
    "SparseCross({t, u}, 5)": Node(["t", "u"], {"N": 5}),
    "Pack(t, 5)": Node(["t"], {"N": 5}),
}


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    succeed(protos=write_protos(folder, "".join(PROTOS)), output_dir=folder / "out", shards=1)
    return folder / "out"


def check_syntax(compiler, generated, *arguments):
    native.run(native.require(compiler), *native.WARNINGS, *native.INCLUDES, "-fsyntax-only", *arguments, cwd=generated)


@each_build
def test_calls_build_what_the_prototype_says(generated, compiler, sanitize):
    assert dict(zip(CALLS, try_calls(generated, CALLS, compiler, sanitize), strict=True)) == CALLS


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_c_header_stands_alone_as_c99(generated, compiler):
    headers = [path.name for path in generated.glob("es_*_c.h")]
    assert len(headers) > len(PROTOS)
    check_syntax(compiler, generated, "-std=c99", "-xc", *headers)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_each_cpp_header_and_source_stands_alone(generated, compiler):
    sources = [path.name for path in generated.glob("es_*.cpp")]
    headers = [f"es_{name}.h" for name in ("Bare", "Branch", "Clashes", "Documented", "Exact", "Holds", "Lists", "log")]
    check_syntax(compiler, generated, "-std=c++17", "-xc++", "es_all_ops_c.h", "es_all_ops.h", *headers, *sources)


def test_descriptors_need_no_cpp_library_header(generated):
    check_syntax("g++", generated, "-std=c++17", "-nostdinc++", "shards/all_0.cpp")


def test_documentation_reaches_the_header(generated):
    header = (generated / "es_Documented.h").read_text(encoding="utf-8")
    assert '@brief Says "hi" \\n' in header
    assert "中文 <U+202E> a \\ b" in header
    assert "#error early" in (generated / "es_LineComment.h").read_text()


def test_nothing_is_lost_on_a_disk_that_ignores_case(generated):
    kept = {}
    for path in generated.glob("es_*"):
        assert kept.setdefault(path.name.lower(), path.read_bytes()) == path.read_bytes(), path.name


def test_operators_that_differ_in_case_keep_their_header_names(generated, tmp_path):
    for name in ("Twin", "TWIN"):
        source = tmp_path / f"use_{name}.cpp"
        source.write_text(f'#include "es_{name}.h"\nauto *function = &ge::es::{name};\n')
        check_syntax("g++", generated, "-std=c++17", "-I.", source)


def test_no_operator_takes_the_name_of_a_base_header(generated):
    assert not (generated / "es_graph_builder.h").exists()


def test_two_packages_with_one_operator_can_be_included_together(generated, tmp_path):
    succeed(protos=write_protos(tmp_path, unary("Documented", "Other")), output_dir=tmp_path, module_name="other")
    source = tmp_path / "both.cpp"
    source.write_text('#include "es_all_ops.h"\n#include "es_other_ops.h"\nauto *function = &ge::es::Other;\n')
    check_syntax("g++", generated, "-std=c++17", "-I.", source)


def test_assertion_macros_return_the_failure_of_each_type(generated, tmp_path):
    source = tmp_path / "asserts.cpp"
    source.write_text(r"""
        #include "es_log.h"
        int *Pointer(int *p) { ES_ASSERT_NOTNULL(p, "no %s", "pointer"); return p; }
        ge::graphStatus Status(bool ok) { ES_ASSERT_TRUE(ok); return ge::GRAPH_SUCCESS; }
        std::unique_ptr<int> Owned(bool ok) {
          ES_ASSERT_GRAPH_SUCCESS(Status(ok));
          return ge::es::EsMakeUnique<int>(3);
        }
        bool Flag() { ES_ASSERT_EOK(1); return true; }
        int main() { return Pointer(nullptr) || Owned(false) || *Owned(true) != 3 || Flag(); }
    """)
    program = native.build_program(tmp_path / "asserts", [source], includes=[generated], flags=["-Wno-error", "-w"])
    lines = native.run(program).stderr.splitlines()
    assert len(lines) == 4
    assert lines[0].endswith("no pointer")
    assert lines[1].endswith("assertion failed: ok")
