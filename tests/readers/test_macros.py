"""Operators that macros define, and what is said when a header that could matter is not found."""

import pytest

from gen_esb.diagnostics import InputError
from support.prototypes import op_def, read_text, read_with_warnings, reg_op, signatures, write_tree

PLAIN = reg_op("Plain", "INPUT(a, T)")
WRAPPERS = "#define OUR_OP(name) REG_OP(Our##name)\n#define OUR_END(name) OP_END_FACTORY_REG(Our##name)\n"
WRAPPED = "/** Smooths. */\nOUR_OP(Blur).INPUT(image, T).ATTR(radius, Int, 2).OUR_END(Blur)\n"
FAMILY = "#define UNARY_DEF(Name) " + op_def("Name", 'Input("a"); Output("b");').replace("\n", " \\\n") + "\n"


def test_a_wrapper_of_reg_op(tmp_path):
    write_tree(tmp_path, {"ours.h": WRAPPERS, "plain.h": PLAIN, "blur.h": f'#include "ours.h"\n{WRAPPED}'})
    catalog, warnings = read_with_warnings(tmp_path, strict=True)
    assert (signatures(catalog), warnings) == (["OurBlur(image, radius=2)", "Plain(a)"], [])
    blur = catalog.operators["OurBlur"]
    assert (blur.doc, str(blur.location)) == ("Smooths.", f"{tmp_path}/blur.h:3:1")


@pytest.mark.parametrize(
    ("include", "folders"), [("family.h", ["inc"]), ("../inc/family.h", []), ("between.h", ["inc"])]
)
def test_a_family_of_classes(tmp_path, include, folders):
    files = {
        "inc/family.h": FAMILY,
        "ops/between.h": "#include <family.h>\n",
        "ops/plain.h": PLAIN,
        "ops/unary.cpp": f'#include "{include}"\nint Help() {{ return 1; }}\nUNARY_DEF(Halve)\nUNARY_DEF(Negate)\n',
    }
    write_tree(tmp_path, files)
    catalog, warnings = read_with_warnings(tmp_path / "ops", include_dirs=[tmp_path / name for name in folders])
    assert (signatures(catalog), warnings) == (["Halve(a)", "Negate(a)", "Plain(a)"], [])


@pytest.mark.parametrize("calls", ["list.h", "list.def"])
def test_a_list_that_is_included_twice(tmp_path, calls):
    passes = [f"#define OP(x) REG_OP(x##{tail}).OP_END_FACTORY_REG(x##{tail})" for tail in ("V1", "V2")]
    text = "".join(f'{define}\n#include "{calls}"\n#undef OP\n' for define in passes)
    write_tree(tmp_path, {"ops.h": text, calls: "OP(A) OP(B)"})
    for source in (tmp_path, tmp_path / "ops.h"):
        assert list(read_with_warnings(source, strict=True)[0].operators) == ["AV1", "AV2", "BV1", "BV2"]


@pytest.mark.parametrize(
    ("text", "signature"),
    [
        ("#define PORTS .INPUT(x, T).INPUT(y, T)\nREG_OP(A) PORTS .OP_END_FACTORY_REG(A)", "A(x, y)"),
        ("#define INT(n, ...) ATTR(n, Int, __VA_ARGS__)\n" + reg_op("A", "INT(k, (1 + 2))"), "A(k=3)"),
        ("#define S(x) #x\n#define V 7\n#define X(x) S(x)\n" + reg_op("A", "ATTR(s, String, S(V) X(V))"), 'A(s="V7")'),
        (
            "#define L(...) {0 __VA_OPT__(,) __VA_ARGS__}\n" + reg_op("A", "ATTR(k, ListListInt, {L(), L(1)})"),
            "A(k={{0}, {0, 1}})",
        ),
        ("#define x y\n#define k 2\n" + reg_op("A", "INPUT(x, T)", "ATTR(k, Int, k)"), "A(x, k=2)"),
        ("#define ID(...) __VA_ARGS__\nREG_OP(A) ID(\n#if 1\n.INPUT(x, T)\n#endif\n).OP_END_FACTORY_REG(A)", "A(x)"),
        ('REG_OP(A)\n#include "ports.inc"\n.OP_END_FACTORY_REG(A)', "A(p)"),
        ('#define PORTS "ports.inc"\nREG_OP(A)\n#include PORTS\n.OP_END_FACTORY_REG(A)', "A(p)"),
        ("#define add(n) this->Input(#n)\n" + op_def("A", "add(x); add(y);"), "A(x, y)"),
        ("#define REG_OP(x) class x {\n#define INPUT(x, t) N(); int in_##x;\n" + reg_op("A", "INPUT(x, T)"), "A(x)"),
    ],
)
def test_macros_in_a_definition(tmp_path, text, signature):
    write_tree(tmp_path, {"ports.inc": ".INPUT(p, T)", "ops.h": text})
    catalog, warnings = read_with_warnings(tmp_path)
    assert (signatures(catalog), warnings) == ([signature], [])


@pytest.mark.parametrize(
    "text",
    [
        '#define REG_OP(name, kernel) Remember(name, kernel)\nvoid Install() { REG_OP("Plain", OnHost); }',
        '#include "elsewhere.h"\nvoid Install() { REG_OP("Plain", OnHost); }',
        "#define REG_OP(name) static Entry entry(#name)\nREG_OP(Plain);",
        "#define OP_ADD(a, b) ((a) + (b))\nint sum = OP_ADD(one, two);",
    ],
)
def test_another_projects_macro_of_the_same_name(tmp_path, text):
    catalog, warnings = read_with_warnings(write_tree(tmp_path, {"plain.h": PLAIN, "device.cpp": text}), strict=True)
    assert (signatures(catalog), warnings) == (["Plain(a)"], [])


@pytest.mark.parametrize("include", ['"shift/host/names.h"', "<shift/host/names.h>", '"host/names.h"', '"common.h"'])
def test_a_header_under_the_searched_folder(tmp_path, include):
    text = f"#include {include}\n" + op_def("Shift", 'Attr("mode").AttrType(OPTIONAL).String(MODE);')
    headers = dict.fromkeys(["shift/host/names.h", "lib/inc/common.h"], '#define MODE "wrap"')
    catalog, warnings = read_with_warnings(write_tree(tmp_path, {"shift/host/shift.cpp": text, **headers}))
    assert (signatures(catalog), warnings) == (['Shift(mode="wrap")'], [])


def test_a_name_that_fits_two_headers_is_not_guessed(tmp_path):
    files = {
        "a/n.h": "#define N 1",
        "b/n.h": "#define N 2",
        "ops.h": '#include "n.h"\n' + reg_op("A", "ATTR(k, Int, N)"),
    }
    with pytest.raises(InputError, match=r"n\.h \(included at .*--include_dir"):
        read_with_warnings(write_tree(tmp_path, files))


BIASED = "REG_OP(A).INPUT(x, T)\n{}\n.OPTIONAL_INPUT(bias, T)\n#endif\n.OP_END_FACTORY_REG(A)"


@pytest.mark.parametrize("header", ['"build/config.h"', "<build/config.h>"])
@pytest.mark.parametrize(
    "text",
    [
        BIASED.format("#if WITH_BIAS"),
        BIASED.format("#ifndef WITH_BIAS"),
        "#ifdef WITH_BIAS\n#define N 1\n#else\n#define N 0\n#endif\n" + BIASED.format("#if N"),
        "#ifndef WITH_BIAS\n#define WITH_BIAS 0\n#endif\n" + reg_op("A", "ATTR(k, Int, WITH_BIAS)"),
        f"#ifdef WITH_BIAS\n{op_def('A', '')}#endif\n",
    ],
)
def test_a_missing_header_that_could_decide_a_condition(tmp_path, header, text):
    text = f"#include {header}\n{text}"
    with pytest.raises(InputError, match=r"build/config\.h \(included at .*ops\.h:1:10\) was not found.*--include_dir"):
        read_text(tmp_path, text)
    assert list(read_text(tmp_path, text, defines={"WITH_BIAS": "1"})) == ["A"]
    assert list(read_text(tmp_path, text + "\n" + PLAIN, defines={"WITH_BIAS": None}))[-1] == "Plain"


def test_a_missing_header_that_cannot_matter(tmp_path):
    text = '#include <vector>\n#include "graph/operator_reg.h"\n' + BIASED.format("#ifdef WITH_BIAS")
    text += '\n#include "gone.h"\n#ifndef B_H\n#define B_H\n#if LOGGING\nint level;\n#endif\n' + PLAIN + "#endif"
    assert [len(operator.inputs) for operator in read_text(tmp_path, text, strict=True).values()] == [1, 1]


def test_a_missing_header_inside_a_definition(tmp_path):
    with pytest.raises(InputError, match=r"2:10: error: .*ports\.inc"):
        read_text(tmp_path, 'REG_OP(A)\n#include "ports.inc"\n.OP_END_FACTORY_REG(A)')


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'#include "ours.h"\n{WRAPPED}', "3:13: an operator is lost: no REG_OP comes before this clause; ours.h"),
        ('#include "family.h"\nnamespace ops {\nUNARY_DEF(Halve);\n}', "3:1: the macro UNARY_DEF may define operators"),
        (f'#include "family.h"\n{reg_op("A")}UNARY_DEF(Halve)', "4:1: the macro UNARY_DEF may define operators"),
        (reg_op("A", "INPUT(x, T)").replace("REG_OP", "REG_0P"), "an operator is lost"),
        (FAMILY + "UNARY_DEF(Halve, Negate)\n", "UNARY_DEF takes 1 arguments, and is given 2"),
    ],
)
def test_what_may_be_lost_draws_a_warning_and_fails_strict(tmp_path, text, cause):
    catalog, (warning,) = read_with_warnings(write_tree(tmp_path, {"plain.h": PLAIN, "more.cpp": text}))
    assert ("Plain" in catalog.operators, cause in warning) == (True, True), warning
    with pytest.raises(InputError, match=r"more\.cpp"):
        read_with_warnings(tmp_path, strict=True)


def test_an_umbrella_header_names_what_it_cannot_find(tmp_path):
    write_tree(
        tmp_path, {"all.h": '#include "graph/types.h"\n#include "gone.h"\n#include "plain.h"\n', "plain.h": PLAIN}
    )
    (warning,) = read_with_warnings(tmp_path / "all.h")[1]
    assert warning.startswith(f"{tmp_path}/all.h:2:10: cannot find gone.h, so any operators in it are lost")
    with pytest.raises(InputError, match=r"cannot find gone\.h"):
        read_with_warnings(tmp_path / "all.h", strict=True)


@pytest.mark.parametrize(
    ("text", "character"),
    [
        (PLAIN.replace("(", "\uff08").replace(")", "\uff09"), "U+FF08 FULLWIDTH LEFT PARENTHESIS"),
        (PLAIN.replace("REG_OP", "REG_OP\u200b"), "U+200B ZERO WIDTH SPACE"),
        (PLAIN.replace("Plain)", "Plain\uff09", 1), "U+FF09"),
        (PLAIN.replace("INPUT(", "INPUT\uff08"), "U+FF08"),
        (PLAIN.replace(",", "\uff0c"), "U+FF0C FULLWIDTH COMMA"),
        (PLAIN.replace(".", "\u3002"), "U+3002"),
        (reg_op("A", "ATTR(s, String, \u201ca\u201d)"), "U+201C"),
        (op_def("A", "").replace("OP_ADD(A)", "OP_ADD\uff08A\uff09"), "U+FF08"),
        (op_def("A", 'Input("x")\uff1b'), "U+FF1B"),
        (op_def("A", 'Input\uff08"x"\uff09;'), "U+FF08"),
    ],
)
def test_a_character_that_only_looks_right_is_named(tmp_path, text, character):
    with pytest.raises(InputError) as caught:
        read_with_warnings(write_tree(tmp_path, {"ops.h": text}))
    assert character in str(caught.value)
