"""Whatever a file holds, reading it gives an `InputError` or operators that a registry and the emitters can carry."""

import contextlib
import random
import re

import pytest

from gen_esb.diagnostics import InputError
from gen_esb.readers.operators_json import format_operators
from gen_esb.reference import page
from support.prototypes import op_def, read_text, read_with_warnings, reg_op, write_tree

PRELUDE = """#ifndef OPS_PROTO_DEF_A
#define OPS_PROTO_DEF_A
#include "ops.h"
#define N (1 << 2)
#if defined(N) && N > 3
const std::vector<int64_t> kAxes = {N, -1};
#else
#endif
enum class Mode : int { kA = 2, kB };
static const char *kNames[] = {"p", "q"};
/** @brief 文 */
"""
HEADER = PRELUDE + reg_op(
    "A",
    'INPUT(x, "T")',
    "DYNAMIC_OUTPUT(y, TensorType({DT_FLOAT, \\\n DT_INT8}))",
    "GRAPH(g)",
    "ATTR(f, ListFloat, {1.f / 3, 2e-5, static_cast<float>(0x10), std::numeric_limits<float>::max()})",
    "ATTR(i, Int, true ? (int)Mode::kB % 2 : ~7u)",
    'ATTR(s, ListString, {"a\\n\\x41" R"(b)", std::string("c")})',
    "ATTR(n, ListListInt, {{}, kAxes})",
    "ATTR(t, Type, ge::DataType(1))",
    "ATTR(v, Tensor, Tensor())",
)
CLASS = PRELUDE + op_def(
    "A",
    """this->Input("x").ParamType(OPTIONAL).DataType({ge::DT_FLOAT});
    for (auto n : kNames) { this->Output(n); }
    More(); OpAICoreConfig config; config.Input("x"); if (N) { Use(*this); }""",
    'void More() { Attr("k").AttrType(OPTIONAL).ListInt(kAxes); } void Use(OpDef &) {}',
)
_TOKEN = re.compile(r"\w+|\s+|.")
_SYMBOLS = """( ) { } [ ] < > >> , ; : :: ? " ' \\ # /* */ // R"( . - * / % 0 1e999 -0.0 0x 9223372036854775808"""
_WORDS = "null NaN NAN INFINITY long char auto vector const enum return \\u \\ud800 \\0 é ² ٣ \ufffd"
_LINES = ["\n", "\\\n", "\n#if ", "\n#endif\n", "\n#else\n", "\n#define ", "\n#undef "]
EXTRAS = [*_SYMBOLS.split(), *_WORDS.split(), *_LINES, "9" * 5000, ""]


def mutate(rng, text):
    tokens = _TOKEN.findall(text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, other = rng.randrange(len(tokens) + 1), rng.randrange(len(tokens) + 1)
        insertion = rng.choice([[rng.choice(EXTRAS)], tokens[other : other + rng.choice([1, 1, 8])], []])
        tokens[at : at + rng.choice([0, 1, 1, 3])] = insertion
    return "".join(tokens[: rng.randrange(len(tokens))] if rng.random() < 0.03 else tokens)


def read_and_check(folder, name, text):
    """Whether the text held an operator."""
    operators = {}
    with contextlib.suppress(InputError):
        operators = read_with_warnings(write_tree(folder, {name: text}) / name)[0].operators
    assert read_text(folder, format_operators(operators.values()), "stored.json") == operators, text
    for operator in operators.values():
        assert page(operator, operators).startswith(operator.name)
    return bool(operators)


def samples(folder):
    return {"ops.h": HEADER, "a_def.cpp": CLASS, "a.json": format_operators(read_text(folder, HEADER).values())}


@pytest.mark.parametrize("name", ["ops.h", "a_def.cpp", "a.json"])
def test_mutants(tmp_path, name):
    rng, sample = random.Random(name), samples(tmp_path)[name]
    assert read_and_check(tmp_path, name, sample)
    outcomes = {read_and_check(tmp_path, name, mutate(rng, sample)) for _ in range(1000)}
    assert outcomes == {True, False}
