import pytest

from gen_esb.diagnostics import InputError
from support.prototypes import read_text, read_with_warnings, reg_op, write_tree

A, B, C = (reg_op(name) for name in "ABC")


def guarded(guard, text):
    return f"#ifndef {guard}\n#define {guard}\n{text}#endif\n"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (f"#if 0\n{A}#else\n{B}#endif\n{C}", "BC"),
        (f"#if 0\n#if 1\n{A}#else\n{B}#endif\n#endif\n{C}", "C"),
        (f"#if VERSION > 9\n{A}#elif VERSION > 7\n{B}#elif 1\n{C}#endif\n", "B"),
        (f"#ifdef VERSION\n{A}#endif\n#ifndef VERSION\n{B}#endif\n#ifdef OTHER\n{C}#endif\n", "A"),
        (f"  #  if defined(VERSION) && !defined OTHER && !UNKNOWN // Why.\n{A}#endif\n", "A"),
        (f"#undef VERSION\n#ifdef VERSION\n{A}#endif\n#ifdef __cplusplus\n{B}#endif\n", "B"),
        (f"#if 0\n#define X 1\n#endif\n#if X\n{A}#endif\n{B}", "B"),
        (f"#ifndef OPEN_H\n#define OPEN_H\n{A}", "A"),
        (guarded("SAME_H", A) + guarded("SAME_H", B), "A"),
        (guarded("VERSION", A) + B, "B"),
        (
            f"#if defined(__x86_64__) || defined(__aarch64__)\n{A}#endif\n#if __GNUC__ >= 4 && __linux__\n{B}#endif",
            "AB",
        ),
        (f'#if 0 && __has_builtin(x)\n{A}#elif __has_include("ops.h") && !__has_include("no.h")\n{B}#endif', "B"),
        (f"#include <cstdint>\n#if INT64_MAX > INT32_MAX && !defined(_WIN32)\n{A}#endif", "A"),
        (f"#if __has_include(<x>)\nint x;\n#endif\n{A}", "A"),
    ],
)
def test_conditionals(tmp_path, text, names):
    assert "".join(read_text(tmp_path, text, defines={"VERSION": "8"})) == names


def test_a_conditional_inside_a_chain(tmp_path):
    text = "REG_OP(A)\n#ifdef BIAS\n.INPUT(bias, T)\n#endif\n.INPUT(x, T).OP_END_FACTORY_REG(A)"
    assert len(read_text(tmp_path, text)["A"].inputs) == 1
    assert len(read_text(tmp_path, text, defines={"BIAS": "1"})["A"].inputs) == 2


def test_a_macro_has_the_value_of_its_place(tmp_path):
    first, second = (reg_op(name, "ATTR(k, Int, N)") for name in "AB")
    operators = read_text(tmp_path, f"#define N 1\n{first}#undef N\n#define N 2\n{second}#undef N\n")
    assert [operator.attrs[0].default for operator in operators.values()] == [1, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"#if __has_include(<x>)\n{A}#endif\n", "ops.h:1:1: error: cannot decide this condition"),
        (f"#if F(1)\n#else\n{A}#endif\n", "cannot decide this condition"),
        (
            "#if F(1)\n#define N 1\n#endif\n" + reg_op("A", "ATTR(k, Int, N)"),
            "1:1: error: cannot decide this condition: F is not a macro",
        ),
        ("#if F(1)\nconst int k = 1;\n#endif\n" + reg_op("A", "ATTR(k, Int, k)"), "cannot decide this condition"),
        (f"#ifdef __aarch64__\n{A}#endif\n", "__aarch64__ goes with the compiler or the processor"),
        (f"#if __GNUC__ == 9\n{A}#endif\n", "say which with --define"),
        (f"#if _GLIBCXX_USE_CXX11_ABI\n{A}#endif\n", "goes with the compiler and its flags"),
        (f"#ifndef CHIP\n#error name a chip\n#endif\n{A}", "2:1: error: a compiler would stop at this #error"),
        (
            "#ifdef __clang__\n#define OP(x) REG_OP(x).OP_END_FACTORY_REG(x)\n#else\n#define OP(x)\n#endif\nOP(A)",
            "__clang__",
        ),
        (f"{A}#endif\n", "ops.h:3:1: error: #endif without #if"),
        (f"#if 0\n{A}{B}", "never closed"),
    ],
)
def test_what_cannot_be_decided_is_an_error(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path, text)


def test_headers_that_share_a_guard_are_all_read(tmp_path):
    files = {"a.h": guarded("OPS_H", A), "b.h": guarded("OPS_H", B), "all.h": '#include "a.h"\n#include "b.h"\n'}
    write_tree(tmp_path, files)
    for source in (tmp_path, tmp_path / "all.h"):
        assert list(read_with_warnings(source)[0].operators) == ["A", "B"]


def test_a_source_file_stands_for_its_includes(tmp_path):
    files = {
        "src/proto.cc": f'#include <vector>\n#include "graph/operator_reg.h"\n#define WITH_B\n#include "a.h"\n{C}',
        "src/a.h": f'#include <b.h>\n#include "../src/a.h"\n{A}',
        "inc/b.h": f"#ifdef WITH_B\n{B}#endif\n",
    }
    write_tree(tmp_path, files)
    catalog, warnings = read_with_warnings(tmp_path / "src/proto.cc", include_dirs=[tmp_path / "inc"])
    assert (list(catalog.operators), warnings) == (["A", "B", "C"], [])
    assert {path for path in catalog.files if path.exists()} == {tmp_path / name for name in files}
    assert tmp_path / "inc/vector" in catalog.files


def test_a_header_with_operators_stands_for_those_alone(tmp_path):
    write_tree(tmp_path, {"a.h": f'#include "b.h"\n{A}', "b.h": B})
    assert list(read_with_warnings(tmp_path / "a.h")[0].operators) == ["A"]


def test_defines_settle_the_target(tmp_path):
    text = f"#ifdef __x86_64__\n{A}#endif\n#ifdef __clang__\n{B}#endif\n#if TWICE(2) == 4\n{C}#endif\n"
    defines = {"__aarch64__": "1", "__clang__": None, "TWICE(x)": "x * 2"}
    assert list(read_text(tmp_path, text, defines=defines)) == ["C"]


def test_a_shared_guard_is_obeyed_where_it_hides_no_operator(tmp_path):
    files = {f"{n}.h": guarded("CONFIG_H", f"#define N {n}\n") for n in (1, 2)}
    text = '#include "1.h"\n#include "2.h"\n' + reg_op("A", "ATTR(k, Int, N)")
    assert read_text(write_tree(tmp_path, files), text)["A"].attrs[0].default == 1
