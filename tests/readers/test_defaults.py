"""Default values are C++, so a C++ compiler is the judge of what they mean."""

import math
import random
import shutil
import struct
import subprocess

import pytest

from gen_esb.diagnostics import InputError
from gen_esb.schema.model import format_default
from support.prototypes import read_text, read_with_warnings, reg_op, write_tree

PRELUDE = """
#define TWICE_N (2 * N)
#define N 3
constexpr int kBase = 4;
static const float kThird = 1.0 / 3;
const int8_t kWrapped{static_cast<int8_t>(200)};
const unsigned long long kBig = 1ULL << 40;
static float const kEast = 3;
unsigned const int kSplit = -1;
namespace detail { constexpr auto kNext = kBase + 1; }
enum Mode { kFirst, kSecond, kTenth = 10, kEleventh, };
enum class Side : int { kLeft = 7, kRight };
"""
NUMBERS = """
0 | -1 | 0x2F | 017 | 0b101 | 1'000'000 | 2147483648 | -2147483648 | -0x80000000 | -1u | 1u - 2 | 1ull << 63
7 / -2 | -7 % 4 | 0x1.8p1 | -0.0 | float(1) / 7
1 + 2 * 3 - (4 - 5) | 1 << 2 + 1 | ~5 & 0xff ^ 3 | -8 >> 1 | 1 < 2 ? 3 : 4.5 | -1 < 1u | !0 + true | 3 && 0 | (int)2.9
1e-12f | 0.16666666 | 2E-3 | 2e-07f | .5 | 5. | 1.f / 3 | 1 / 3 | 1.0 / 3 | 0.1f + 0.2 | 0.1f * 3 | 1e-45f
1.00000005960464477539062500000001f | 1.00000005960464477539062500000001 | 16777217 | static_cast<float>(0.3)
int64_t{5} | (unsigned long)7 | uint8_t(300) | INT_MAX | INT64_MIN | UINT32_MAX | FLT_EPSILON | FLT_MIN | M_PI
std::numeric_limits<int32_t>::min() | std::numeric_limits<float>::epsilon() | TWICE_N + 1 | kBase * kThird | kWrapped
kBig + 1 | detail::kNext | kSecond + kEleventh | static_cast<int>(Side::kRight) | kEast / 2 | kSplit
"""
EXTREMES = ["INFINITY", "-std::numeric_limits<float>::infinity()", "std::numeric_limits<float>::lowest()", "1e39"]


def default_of(folder, attr_type, expression, prelude=""):
    return read_text(folder, prelude + reg_op("A", f"ATTR(k, {attr_type}, {expression})"))["A"].attrs[0].default


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice(["3", "7u", "2L", "0x10", "0.1f", "0.7", "1e3f", "true", "5ull"])
    left, right = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    shape = rng.choice(["{} {} {}", "({} {} {})", "-({}) {} {}", "float({}) {} {}", "({} {} {} ? 1 : 2.5f)"])
    return shape.format(left, rng.choice(["+", "-", "*", "<", "==", "/ 3 +"]), right)


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_numbers_agree_with_the_compiler(tmp_path):
    rng = random.Random(5)
    listed = [item.strip() for line in NUMBERS.strip().split("\n") for item in line.split(" | ")]
    cases = [("Int", e) for e in listed] + [("Float", e) for e in listed + EXTREMES]
    cases += [("Float", random_expression(rng, 3)) for _ in range(300)]
    headers = "".join(f"#include <{name}>\n" for name in ("cfloat", "climits", "math.h", "cstdint", "cstdio", "limits"))
    prints = "".join(
        f'printf("%lld\\n", (long long)({e}));\n' if kind == "Int" else f'printf("%a\\n", (float)({e}));\n'
        for kind, e in cases
    )
    write_tree(tmp_path, {"judge.cc": f"{headers}{PRELUDE}int main() {{\n{prints}}}"})
    subprocess.run(["c++", "-std=c++17", "-w", "judge.cc", "-o", "judge"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "judge"], capture_output=True, text=True, check=True).stdout.split()

    chain = reg_op("A", *(f"ATTR(a{index}, {kind}, {e})" for index, (kind, e) in enumerate(cases)))
    attrs = read_text(tmp_path, PRELUDE + chain)["A"].attrs
    for (kind, expression), attr, line in zip(cases, attrs, printed, strict=True):
        assert repr(attr.default) == repr(int(line) if kind == "Int" else float.fromhex(line)), expression


def test_a_type_is_read_whole(tmp_path):
    assert default_of(tmp_path, "String", "kName", 'char const *kName = "a";') == "a"
    assert default_of(tmp_path, "ListInt", "kAxes", "std::vector<int64_t> const kAxes{1, 2};") == (1, 2)
    with pytest.raises(InputError, match="the type long double is unknown"):
        default_of(tmp_path, "Float", "kTenth", "constexpr long double kTenth = 0.1;")


@pytest.mark.parametrize(
    ("attr_type", "expression", "value"),
    [
        ("Int", "DT_INT8", 2),
        ("Int", "static_cast<int64_t>(ge::DT_BF16)", 27),
        ("Int", "{}", 0),
        ("Bool", "0", False),
        ("Bool", "true", True),
        ("Float", "1e-12f", struct.unpack("f", struct.pack("f", 1e-12))[0]),
        ("Float", "-1.0f / 0", -math.inf),
        ("Float", "NAN", math.nan),
        ("String", r'"a\"b\\"', 'a"b\\'),
        ("String", '"a, b) // c /* d"', "a, b) // c /* d"),
        ("String", r'"\t\x41" "\101\u4e2d" u8"文\xe4\xb8\xad"', "\tAA中文中"),
        ("String", r'R"x(a\n)"b)x"', r'a\n)"b'),
        ("String", 'AscendString("a")', "a"),
        ("String", "std::string()", ""),
        ("String", "kName", "n"),
        ("String", "NAME", "m"),
        ("Type", "ge::DataType::DT_FLOAT16", "DT_FLOAT16"),
        ("Tensor", "Tensor()", None),
        ("ListInt", "{}", ()),
        ("ListInt", "{1, -2,}", (1, -2)),
        ("ListInt", "ge::UNKNOWN_RANK", (-2,)),
        ("ListInt", "std::vector<int64_t>({1, 2})", (1, 2)),
        ("ListInt", "kAxes", (0, 1)),
        ("ListFloat", "{0.5, 2}", (0.5, 2.0)),
        ("ListBool", "{true, 0}", (True, False)),
        ("ListType", "{DT_INT8}", ("DT_INT8",)),
        ("ListString", '{"a", kName}', ("a", "n")),
        ("ListListInt", "{{}, {}}", ((), ())),
        ("ListListInt", "{kAxes, ge::UNKNOWN_SHAPE}", ((0, 1), (-1,))),
        ("ListListInt", "std::vector<std::vector<int64_t>>{{1}, {2, 3}}", ((1,), (2, 3))),
    ],
)
def test_values_and_their_printed_form(tmp_path, attr_type, expression, value):
    prelude = '#define NAME "m" // Note.\nconst char kName[] = "n";\nconst std::vector<int64_t> kAxes = {0, 1};\n'
    (attr,) = read_text(tmp_path, prelude + reg_op("A", f"ATTR(k, {attr_type}, {expression})"))["A"].attrs
    assert repr(attr.default) == repr(value)
    assert repr(default_of(tmp_path, attr_type, format_default(attr))) == repr(value)


@pytest.mark.parametrize(
    ("attr_type", "expression", "cause"),
    [
        ("Int", "", "expected a value, found nothing"),
        ("Int", "1 2", "expected the end"),
        ("Int", "1, 2", "expected the end"),
        ("Int", "1 / 0", "division by zero"),
        ("Int", "2147483647 + 1", "overflows int32_t"),
        ("Int", "99999999999999999999", "does not fit"),
        ("Int", "1e30", "does not fit"),
        ("Int", "1 << 40", "cannot shift"),
        ("Int", "09", "not a number"),
        ("Int", '"1"', "expected Int, found a string"),
        ("Int", "sizeof(int)", "takes a compiler"),
        ("Int", "kTwo", "kTwo is not a constant that is in scope"),
        ("Int", "kLoop", "nests deeper"),
        ("Int", "mutable_value", "not a constant"),
        ("Float", "1.5 % 2", "expected an integer"),
        ("Bool", "False", "False is not a constant"),
        ("Type", "DT_FLOAT32", "DT_FLOAT32 is not a constant"),
        ("Type", "1", "expected Type"),
        ("String", r'"\q"', "unknown escape"),
        ("String", r'"\xff"', "not UTF-8"),
        ("ListInt", "1", "expected ListInt"),
        ("ListInt", "std::vector<int64_t>(2, 1)", "braced list"),
    ],
)
def test_nothing_is_guessed(tmp_path, attr_type, expression, cause):
    prelude = """namespace a { const int kTwo = 1; } namespace b { const int kTwo = 2; }
        const int kLoop = kLoop + 1; int mutable_value = 1;\n"""
    with pytest.raises(InputError, match=cause):
        default_of(tmp_path, attr_type, expression, prelude)


def test_constants_come_from_included_headers(tmp_path):
    files = {"ops.h": '#include "k.h"\n' + reg_op("A", "ATTR(k, Int, kA + B)"), "k.h": "#define B 2\nconst int kA = 1;"}
    catalog, _ = read_with_warnings(write_tree(tmp_path, files) / "ops.h")
    assert catalog.operators["A"].attrs[0].default == 3
    assert catalog.files == (tmp_path / "k.h", tmp_path / "ops.h")
