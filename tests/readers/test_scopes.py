"""A name means what it means to the compiler, which is the judge of these cases."""

import subprocess

import pytest

from gen_esb.diagnostics import InputError
from support.prototypes import op_def, read_text, reg_op

PRELUDE = """
constexpr int k = 1, second = k + 1;
namespace other { constexpr int k = 5; enum Plain { kRed = 7, kGreen }; }
namespace mine { constexpr int k = 3; namespace deep { const long twice = k * 2; } }
namespace mine::deep { inline namespace v2 { constexpr int inlined{11}; } }
namespace { const int unnamed(12); }
namespace short_name = mine::deep;
struct Base { static constexpr int k = 20; enum class Mode : unsigned char { kA = 2, kB }; };
struct Derived : public Base {
  static constexpr int more = k + 1;
  int Method(int k = 9) { const int j = 4; return j; }
};
using Alias = Derived;
typedef unsigned char_bits;
using Wide = long;
constexpr Base::Mode kMode = Base::Mode::kB;
constexpr char_bits wrapped = -1;
namespace user { using namespace other; using mine::deep::twice; constexpr int sum = kGreen + twice; }
namespace ops { constexpr int k = 30; constexpr int UNKNOWN_DIM = 31; }
extern "C" { const int linked = 40; }
"""
CASES = {
    "": "k second ::k other::k mine::k mine::deep::twice short_name::inlined unnamed Derived::k Derived::more Alias::k"
    " other::kGreen other::Plain::kRed (int)Base::Mode::kB static_cast<Wide>(kMode) wrapped user::sum ops::k"
    " linked 'a'",
    "mine": "k ::k deep::twice other::k",
    "mine::deep": "k inlined",
    "user": "kRed twice",
    "ops": "k UNKNOWN_DIM",
}


def test_names_are_found_as_the_compiler_finds_them(tmp_path):
    cases = [(scope or "ge", name) for scope, names in CASES.items() for name in names.split()]
    chains = [
        f"namespace {scope} {{ {reg_op(f'Op{n:02}', f'ATTR(a, Int, {name})')} }}\n"
        for n, (scope, name) in enumerate(cases)
    ]
    operators = read_text(tmp_path, PRELUDE + "".join(chains)).values()
    checks = [
        f"namespace {scope} {{ static_assert({name} == {operator.attrs[0].default}); }}\n"
        for (scope, name), operator in zip(cases, operators, strict=True)
    ]
    subprocess.run(
        ["c++", "-std=c++17", "-fsyntax-only", "-xc++", "-"], input=PRELUDE + "".join(checks), text=True, check=True
    )


@pytest.mark.parametrize("name", ["absent::k", "mine::kRed", "twice", "j", "kA", "later", "mine::DT_FLOAT"])
def test_a_name_of_another_scope_is_not_taken(tmp_path, name):
    text = PRELUDE + '#include "gone.h"\n' + reg_op("A", f"ATTR(a, Int, {name})") + "const int later = 1;"
    with pytest.raises(InputError, match=rf"{name} is not a constant that is in scope here; gone\.h"):
        read_text(tmp_path, text)


def test_a_constructor_sees_its_block_and_its_class(tmp_path):
    declare = 'Attr("a").AttrType(OPTIONAL).Int(k);'
    text = (
        "const int k = 1;" + op_def("A", declare, "static const int k = 2;") + op_def("B", "const int k = 3;" + declare)
    )
    text += op_def("C", declare) + "class D : public OpDef { static const int k = 4; D(const char *); };"
    text += f"D::D(const char *n) : OpDef(n) {{ {declare} }} OP_ADD(D);"
    assert [operator.attrs[0].default for operator in read_text(tmp_path, text).values()] == [2, 3, 1, 4]
    with pytest.raises(InputError, match="k is not a constant"):
        read_text(tmp_path, "const int k = 1;" + op_def("A", "int k = 2; ++k;" + declare), strict=True)


@pytest.mark.parametrize("declaration", ["std::vector<int64_t> pads = {2, 3};", "std::vector<int64_t> pads{2, 3};"])
def test_a_local_variable_counts_only_if_nothing_changes_it(tmp_path, declaration):
    use = 'Attr("pads").AttrType(OPTIONAL).ListInt(pads);'
    assert read_text(tmp_path, op_def("A", declaration + use))["A"].attrs[0].default == (2, 3)
    for change in "pads.push_back(1);", "pads[0] = 1;", "FillFormats(pads);", "auto &other = pads; other.clear();":
        with pytest.raises(InputError, match="pads is not a constant"):
            read_text(tmp_path, op_def("A", declaration + change + use, "void FillFormats(List &) {}"), strict=True)
