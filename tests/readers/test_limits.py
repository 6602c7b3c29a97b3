"""Input past a limit is refused, with the limit named; odd input below the limits is read."""

import pytest

from gen_esb.diagnostics import InputError
from support.prototypes import op_def, read_text, read_with_warnings, reg_op, write_tree


def with_default(attr_type, expression):
    return reg_op("A", f"ATTR(k, {attr_type}, {expression})")


def doubling(first, step):
    return first + "".join(step.format(new=n + 1, old=n) for n in range(14))


PAST_A_LIMIT = {
    "parentheses": (reg_op("A", f"INPUT(x, {'(' * 5000}{')' * 5000})"), "deeper than 32"),
    "braces": (with_default("ListInt", "{" * 5000 + "}" * 5000), "limit of 32"),
    "signs": (with_default("Int", "- " * 5000 + "1"), "limit of 32"),
    "conditions": (with_default("Int", "0 ? 0 : " * 5000 + "1"), "limit of 32"),
    "vector types": (with_default("ListInt", "vector<" * 5000), "limit of 32"),
    "expression": (with_default("ListInt", "{" + "1," * 60_000 + "}"), "limit of 100,000 characters"),
    "name": (reg_op("A" * 201), "limit of 200 characters"),
    "members": (reg_op("A", *(f"INPUT(x{n}, T)" for n in range(1025))), "more inputs than the limit of 1024"),
    "macro arguments": ("#define F(x) x\n" + with_default("Int", "F(" * 101 + "1" + ")" * 101), "limit of 100"),
    "argument bomb": ("#define D(x) x x x x\n" + with_default("Int", "D(" * 40 + "1" + ")" * 40), "past the limit"),
    "include bomb": (
        "#if __INCLUDE_LEVEL__ < 60\n#undef X\n#define X\n" + '#include "ops.h"\n' * 2 + "#endif",
        "past the limit",
    ),
    "scopes": ("const int k = 1;" + "namespace a {" * 5000 + with_default("Int", "k"), "limit of 200"),
    "macro bomb": (
        doubling("#define M0\n", "#define M{new} M{old} M{old} M{old} M{old}\n") + with_default("Int", "M14 1"),
        "expand past the limit",
    ),
    "constant bomb": (
        doubling("const int k0 = 0;", "const auto k{new} = {{k{old}, k{old}, k{old}, k{old}}};")
        + with_default("ListListInt", "k14"),
        "expand past the limit",
    ),
    "loop bomb": (
        "const char *k[] = {" + '"a",' * 5000 + "};" + op_def("A", "for (auto n : k) {" + "Input(n);" * 5000 + "}"),
        "expand past the limit",
    ),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit(tmp_path, case):
    text, cause = PAST_A_LIMIT[case]
    with pytest.raises(InputError, match=cause) as caught:
        read_text(tmp_path, text, strict=True)
    assert len(str(caught.value)) < 1000


def test_include_depth(tmp_path):
    write_tree(tmp_path, {f"{n}.h": f'#include "{n + 1}.h"\n' for n in range(201)})
    write_tree(tmp_path, {"201.h": with_default("Int", "(" * 30 + "1" + ")" * 30)})
    assert list(read_with_warnings(tmp_path / "1.h")[0].operators) == ["A"]
    with pytest.raises(InputError, match="limit of 200"):
        read_with_warnings(tmp_path / "0.h")


def test_large_input_below_the_limits(tmp_path):
    text = "#if 1\n" * 5000 + "const std::vector<int64_t> kLong = {" + "1, " * 10_000 + "};\n"
    text += "".join(reg_op(f"Op{n}", "INPUT(x, T)", f"ATTR(k, Int, {n})") for n in range(16_000))
    operators = read_text(tmp_path, text + with_default("ListInt", "kLong") + "#endif\n" * 5000)
    assert (len(operators), len(operators["A"].attrs[0].default)) == (16_001, 10_000)
    assert operators["Op15999"].location.line == 5002 + 4 * 15_999
