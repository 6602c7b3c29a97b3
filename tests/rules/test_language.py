"""The rule language, through operators that these tests declare."""

import random
import re

import pytest

from esgen import DataType, Format, GraphError
from esgen.graph.rules import findings
from gen_esb.diagnostics import InputError
from support.ruled import Inputs, declare

MEMBERS = """.INPUT(x, "T").INPUT(w, "T").OPTIONAL_INPUT(bias, "T").OUTPUT(y, "T")
.ATTR(k, Int, 4).ATTR(axes, ListInt, {0, -1}).ATTR(keep, Bool, false).ATTR(mode, String, "NHWC").ATTR(s, Float, 0.5)"""
HEAD = "@rule\ndef Op(x, w, bias, *, k, axes, keep, mode, s):\n"


def operator(tmp_path, *lines, before=""):
    return declare(tmp_path, MEMBERS, before + HEAD + "".join(f"    {line}\n" for line in lines))


def shape_of(tmp_path, expression, x, w):
    new = Inputs()
    return operator(tmp_path, f"return tensor(x.dtype, {expression})")(new(x), new(w)).shape


PYTHON_ALIKE = [
    "x[:-1] + [w[0]]",
    "x[1:] + w[-9:1] + x[2:1] + x[5:] + x[::-1] + x[-2::-2] + x[::2]",
    "[x[-1] // k, -(-x[-1] // k), x[-1] % k, -x[-1] % k, abs(-k), (x[0] - 1) * k + 1]",
    "[min(k, w[0]), max(x), sum(x), len(x), *w, *[1] * 2]",
    "[a * b + i for i, (a, b) in enumerate(zip(x, w)) if a > 1]",
    "[int(x[0] * s), int(all(n > 1 for n in x)), int(any(n == 1 for n in x))]",
    "sorted(x) + [n for n in reversed(w)] + [n for n in range(7, 1, -3)] + [n for n in range(k)]",
    "[mode.index('W'), int('HW' in mode), int(mode[-1] == 'C'), int(mode[1:3] == 'hw'.upper())]",
    "[k if 1 < k <= 4 else 0, int(bias is None), int(k not in x), k or 7, 0 or 7, int(not keep and x != w)]",
]


@pytest.mark.parametrize("expression", PYTHON_ALIKE)
def test_an_expression_means_what_it_means_in_python(tmp_path, expression):
    names = {"x": [4, 1, 6], "w": [5, 6], "bias": None, "k": 4, "keep": False, "mode": "NHWC", "s": 0.5}
    assert list(shape_of(tmp_path, expression, names["x"], names["w"])) == eval(expression, names)


@pytest.mark.parametrize(
    ("expression", "x", "w", "expected"),
    [
        ("broadcast(x, w, bias)", [4, 1, 6], [5, 1], (4, 5, 6)),
        ("broadcast(x, w)", [-1, 1, -1, -1], [5, -1, 1, -1], (5, -1, -1, -1)),
        ("broadcast(x, w)", None, [5], None),
        ("same(x, w, bias)", [-1, 3], [2, -1], (2, 3)),
        ("same(x, w)", None, [2, -1], (2, -1)),
        ("either(x, w)", [2, 3], [2, 4], (2, -1)),
        ("either(x, w)", [2, 3], [2], None),
        ("reduce(x, axes, keep)", [2, 3, 4], [], (3,)),
        ("reduce(x, [], True)", [2, -1], [], (1, 1)),
        ("reduce(x, [unknown], False)", [2, 2, 3], [], (2, -1)),
        ("[axis_of(-1, len(x)), ceil_div(x[0], k), x[0] / 3, prod(w)]", [9, 1], [0, -1], (1, 3, 3, 0)),
        ("[window(x[0], 3, 2), window(x[0], 3, 2, 1, 1, 2), window(x[0], 3, 2, round_up=True)]", [8], [], (3, 3, 4)),
        ("reorder(x, mode, 'NCHW') + reorder(x, mode, 'C')", [1, 2, 3, 4], [], (1, 4, 2, 3, 4)),
        ("reorder(x, mode, 'NCHW')", None, [], (-1, -1, -1, -1)),
        ("[x[0] + 1, x[1] * 2, len(x)]", [-1, 3], [], (-1, 6, 2)),
        ("[1, 2] if x[0] > 1 else [1, 3]", [-1], [], (1, -1)),
        ("[x[5]] if w[0] > 1 else [7]", [2], [-1], (7,)),
        ("[x[0] * 4611686018427387904]", [4], [], (-1,)),
        ("[bits(x.dtype), int(data_type(1) == DT_FLOAT16), output_count]", [], [], (32, 1, 1)),
        ("[1] * 100000000", [], [], None),
    ],
)
def test_functions_and_what_is_unknown(tmp_path, expression, x, w, expected):
    assert shape_of(tmp_path, expression, x, w) == expected


BRANCHING = """
def widened(sizes, by=2):
    *front, last = sizes
    if last == 1:
        return front + [1]
    return front + [last * by]


"""
BODY = [
    "shape = widened(x)",
    "total = 0",
    "for size in w:",
    "    total += size",
    "if x[0] > w[0]:",
    "    assert total != 7, 'seven'",
    "    shape[0] = total",
    "elif x[0] == w[0]:",
    "    return tensor(DT_INT32, shape)",
    "assert x[1] != 3, 'three'",
    "return tensor(x.dtype, shape)",
]


def test_hiding_sizes_never_changes_an_answer_or_adds_an_error(tmp_path):
    op, choose = operator(tmp_path, *BODY, before=BRANCHING), random.Random(1)
    valid = 0
    for _ in range(1500):
        new = Inputs()
        x, w = ([choose.randint(1, 4) for _ in range(rank)] for rank in (3, 2))
        try:
            exact = op(new(x), new(w))
        except GraphError:
            continue
        valid += 1
        hidden = (None if choose.random() < 0.1 else [choose.choice([n, -1]) for n in shape] for shape in (x, w))
        vague = op(*map(new, hidden))
        assert vague.data_type in (None, exact.data_type)
        assert vague.shape is None or all(a in (-1, b) for a, b in zip(vague.shape, exact.shape, strict=True))
    assert 500 < valid < 1500


def test_both_branches_keep_what_they_agree_on(tmp_path):
    new = Inputs()
    y = operator(tmp_path, *BODY, before=BRANCHING)(new([-1, 2, 4]), new([2, 2]))
    assert (y.data_type, y.shape) == (None, (-1, 2, 8))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("assert x[0] == k, f'{x} has {x[0]} rows, not {name(k)} = {k}'", "'x' has 2 rows, not 'k' = 4"),
        ("assert x[0] == k", "x[0] == k must hold"),
        ("one_of(mode, 'NCHW', 'ND')", "'mode' is \"NHWC\", but must be one of [NCHW, ND]"),
        ("size = x[2]", "index 2 is out of range for [2, 3] of 'x'"),
        ("a, b, c = x", "'x' needs 3 sizes, not 2"),
        ("size = x[1] / 2", "3 in 'x' is not a multiple of 2"),
        ("size = k // (x[0] - 2)", "division by zero"),
        ("axis_of(k, len(x))", "axis 4 in 'k' is out of range for rank 2"),
        ("broadcast(x, w)", "[2, 3] of 'x' and [5] of 'w' cannot be broadcast"),
        ("same(x.dtype, w.dtype)", "float32 of 'x' and int8 of 'w' must be equal"),
        ("tensor(x.dtype, [1 - k])", "the result would have the shape [-3]"),
    ],
)
def test_a_refusal_names_operator_parameter_and_operands(tmp_path, line, message):
    new = Inputs()
    with pytest.raises(GraphError) as refusal:
        operator(tmp_path, line, "return x")(new([2, 3]), new([5], "int8"))
    assert str(refusal.value) == f"Op: {message} (x: float32[2, 3], w: int8[5])"


def test_a_doubt_is_only_a_warning(tmp_path):
    new = Inputs()
    op = operator(tmp_path, "doubt(x[0] % 16 == 0, f'{x} is not aligned')", "return x")
    assert [findings(op(new([n]), new()).node) for n in (32, -1)] == [[], []]
    [(_, is_error, message)] = findings(op(new([3]), new()).node)
    assert (is_error, message) == (False, "'x' is not aligned (x: float32[3], w: unknown)")


def test_a_rule_that_meets_what_it_was_not_written_for_knows_nothing(tmp_path):
    new = Inputs()
    y = operator(tmp_path, "return tensor(bias.dtype, x)")(new([2]), new([2]))
    assert y.facts == (None, None, None)
    assert "does not cover this call" in findings(y.node)[0].message


def test_nested_loops_over_long_lists_stop_at_once(tmp_path):
    lines = ["long = range(4000000)", "for i in long:", "    for j in long:", "        k = i + j", "return x"]
    new = Inputs()
    y = operator(tmp_path, *lines)(new([2]), new([2]))
    assert y.shape is None
    assert "its loops need more than 8388608 rounds" in str(findings(y.node))


def test_values_flow_as_far_as_their_type_holds_them(tmp_path):
    new = Inputs()
    make = operator(tmp_path, "return tensor(w.dtype, [len(x)], value=x)")
    use = operator(tmp_path, "return tensor(DT_BOOL, x.value)")
    assert use(make(new([2, -1, 300]), new([], "int64")), new()).shape == (2, -1, 300)
    assert use(make(new([2, -1, 300]), new([], "int8")), new()).shape == (2, -1, -1)
    assert use(new([3], "int32"), new()).shape == (-1, -1, -1)
    assert use(new.builder.create_const([7, 0]), new()).shape == (7, 0)


def test_dynamic_ports(tmp_path):
    members = '.DYNAMIC_INPUT(xs, "T").OUTPUT(first, "T").DYNAMIC_OUTPUT(rest, "T")'
    rule = "@rule\ndef Op(xs):\n    return xs[-1], [tensor(DT_INT8, [i]) for i in range(output_count - 1)]"
    new = Inputs()
    first, rest = declare(tmp_path, members, rule)([new([1]), new([2], "bool")], 2)
    assert [each.type_text for each in (first, *rest)] == ["bool[2]", "int8[0]", "int8[1]"]


def test_a_layout_passes_to_results_of_its_rank(tmp_path):
    new = Inputs()
    x, w = new([1, 2, 3, 4], format="NHWC"), new([1])
    results = ("tensor(x.dtype, [1, 1, 1, 1])", "tensor(x.dtype, [1])", "tensor(x.dtype, x, 'NCHW')")
    formats = [operator(tmp_path, f"return {result}")(w, x).format for result in results[:2]]
    assert formats == [Format.FORMAT_NHWC, Format.FORMAT_ND]
    assert operator(tmp_path, f"return {results[2]}")(x, w).format == Format.FORMAT_NCHW


def test_a_blocked_shape_is_hidden_from_rules(tmp_path):
    new = Inputs()
    blocked = new([2, 2, 16, 16], format="FRACTAL_NZ")
    assert operator(tmp_path, "a, b = x", "return x")(blocked, new()).facts == blocked.facts


def test_without_a_rule_only_the_prototype_speaks(tmp_path):
    members = """.INPUT(x, "T").INPUT(i, TensorType({DT_INT32})).OUTPUT(y, "T").OUTPUT(mask, TensorType({DT_BOOL}))
    .DATATYPE(T, TensorType({DT_FLOAT16, DT_FLOAT}))"""
    new, op = Inputs(), declare(tmp_path, members, "")
    y, mask = op(new([2], "float16"), new([2], "int32"))
    assert (y.facts[:2], mask.facts[:2]) == ((DataType.DT_FLOAT16, None), (DataType.DT_BOOL, None))
    y, mask = op(new([2], "float16"), new([2], "int8"))
    assert mask.data_type is None  # The lists are evidently out of date.
    assert [finding.message.split(" (")[0] for finding in findings(y.node)] == [
        "the prototype does not list int8 for 'i'"
    ]


def test_a_rule_beside_a_prototype_replaces_the_built_in_one(tmp_path):
    rule = "@rule\ndef Relu(x):\n    return tensor(DT_BOOL, [])"
    assert declare(tmp_path, '.INPUT(x, "T").OUTPUT(y, "T")', rule, "Relu")(Inputs()([2])).type_text == "bool[]"


@pytest.mark.parametrize(
    ("rule", "line", "cause"),
    [
        (HEAD + "    return x +\n", 3, "invalid syntax"),
        (HEAD + "    y = x\n    return tensor(x.dtype, axis)\n", 4, "'axis' is not defined; did you mean axes?"),
        (HEAD + "    return tensor(x.dtype, brodcast(x, w))\n", 3, "no function 'brodcast'; did you mean broadcast?"),
        (HEAD + "    return tensor(x.type, x)\n", 3, "but no 'type'"),
        (HEAD + "    return tensor(x.dtype)\n", 3, "tensor() needs the argument 'shape'"),
        (HEAD + "    return tensor(x.dtype, x[:-1] + k)\n", 3, "not a shape and an integer"),
        (HEAD + "    return tensor(x, x.dtype)\n", 3, "'tensor' takes a data type and a shape"),
        (HEAD + "    return x[:-1]\n", 3, "a result is a tensor"),
        (HEAD + "    return x, w\n", 3, "Op has 1 outputs, but the rule gives 2"),
        (HEAD + "    y = x\n", 2, "the rule returns nothing"),
        (HEAD + "    import os\n", 3, "a rule cannot contain 'import os'"),
        (HEAD + "    while k:\n        pass\n", 3, "a rule cannot contain 'while k:'"),
        (HEAD + "    for n in x:\n        return x\n", 4, "a 'for' cannot hold a 'return'"),
        (HEAD + f"    return {'[' * 60}x{']' * 60}\n", 3, "nested 50 deep at most"),
        ("def f(x):\n    return f(x)\n", 2, "'f' cannot use itself"),
        ("\n@rule\ndef Op(x, *, axis):\n    return x\n", 2, "Op has no attribute 'axis'; did you mean axes?"),
        ("@rule\ndef Op(x, w, bias, k):\n    return x\n", 2, "attributes follow a '*'"),
        ("@rule\ndef Op(x):\n    return x\n@rule(Op)\ndef f(x):\n    return x\n", 4, "already defined at line 1"),
        ("@rules\ndef Op(x):\n    return x\n", 1, "expected '@rule'"),
        ("N=2\n" + HEAD + "    return like(N)\n", 4, "like() cannot take an integer"),
        ("print(1)\n", 1, "expected '@rule'"),
    ],
)
def test_a_faulty_rule_is_refused_with_its_place(tmp_path, rule, line, cause):
    with pytest.raises(InputError, match=rf"op\.rules:{line}: error: .*{re.escape(cause)}"):
        declare(tmp_path, MEMBERS, rule)


def test_a_file_as_windows_saves_it(tmp_path):
    rule = "\ufeff# 规则\r\n\r\n@rule\r\ndef Op(x):\r\n"
    rule += "\tassert len(x) == 1, '必须是 100% \"向量\" \\\\ a+b'\r\n\treturn x"
    new, op = Inputs(), declare(tmp_path, '.INPUT(x, "T").OUTPUT(y, "T")', rule)
    assert op(new([2])).shape == (2,)
    with pytest.raises(GraphError, match=re.escape('必须是 100% "向量" \\ a+b')):
        op(new([2, 2]))
