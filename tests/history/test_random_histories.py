"""Whatever call a release accepted, by design or by accident, every later release builds the same node from it.

Each stage of a history is an operator of its own, so that one program can try a call against all of them.
"""

import random
from typing import NamedTuple

import pytest

from support.codegen import NOT_COMPILED, Node, archive, reg_op, succeed, try_calls, write_protos

DATES = ["2020-01-01", "2026-01-01", "2026-02-01", "2026-03-01", "2026-04-01"]  # The first is outside the window.
STAGES = len(DATES) - 1
# The default, then arguments with the values that they stand for.
TYPES = {
    "Int": ("9", [("0", 0), ("3", 3), ("int64_t{4}", 4)]),
    "Float": ("9.5", [("0", 0), ("1.5f", 1.5)]),
    "Bool": ("true", [("false", False), ("0", False)]),
    "String": ('"z"', [('"a"', "a")]),
    "ListInt": ("{9}", [("{}", []), ("{0}", [0]), ("{1, 2}", [1, 2]), ("std::vector<int64_t>{3}", [3])]),
    "ListFloat": ("{9}", [("{1.5f}", [1.5]), ("std::vector<float>{2}", [2])]),
    "ListListInt": ("{{9}}", [("{{1}}", [[1]]), ("{{1, 2}}", [[1, 2]])]),
    "ListString": ('{"z"}', [('{"a"}', ["a"]), ("{}", [])]),
}


class Form(NamedTuple):
    required_inputs: int
    inputs: int
    has_dynamic_output: bool
    required_attrs: int
    attrs: tuple

    def prototype(self, name):
        clauses = [f"{'INPUT' if i < self.required_inputs else 'OPTIONAL_INPUT'}(x{i})" for i in range(self.inputs)]
        clauses.append("DYNAMIC_OUTPUT(y)" if self.has_dynamic_output else "OUTPUT(y)")
        for i, kind in enumerate(self.attrs):
            optional = f"ATTR(a{i}, {kind}, {TYPES[kind][0]})"
            clauses.append(f"REQUIRED_ATTR(a{i}, {kind})" if i < self.required_attrs else optional)
        return reg_op(name, *clauses)


def random_history(rng):
    def attrs(count):
        return tuple(rng.choices(list(TYPES), weights=[4, 1, 1, 3, 2, 1, 1, 1], k=count))

    required_inputs, required_attrs = rng.choice([0, 1, 1, 2]), rng.choice([0, 0, 1, 2])
    inputs = required_inputs + rng.choice([0, 0, 1])
    forms = [
        Form(required_inputs, inputs, rng.random() < 0.15, required_attrs, attrs(required_attrs + rng.randrange(3)))
    ]
    while len(forms) < STAGES:
        last = forms[-1]
        forms.append(
            last._replace(inputs=last.inputs + rng.choice([0, 1, 1, 2]), attrs=last.attrs + attrs(rng.randrange(2)))
        )
    return forms


def random_call(rng, form, with_tensors):
    """Arguments for `form`, and the node that they mean. With tensors for all inputs, the call has to compile."""
    odd = [("nullptr", None), ("2", 2), ("2.5f", 2.5), ("std::vector<int64_t>{6}", [6]), ("u", "u")]
    inputs = [("t", "t")] + [rng.choice([("u", "u"), ("v", "v")] if with_tensors else odd) for _ in range(form.inputs)]
    inputs = inputs[: form.inputs]
    attrs = [rng.choice(TYPES[kind][1]) for kind in form.attrs[: rng.randint(form.required_attrs, len(form.attrs))]]
    builder = [] if form.required_inputs else ["&builder" if form.inputs else "builder"]
    arguments = [text for text, _ in inputs] + builder + ["2"] * form.has_dynamic_output + [text for text, _ in attrs]
    meaning = Node([value for _, value in inputs], {f"a{i}": value for i, (_, value) in enumerate(attrs)})
    return ", ".join(arguments), meaning if with_tensors else None


@pytest.mark.parametrize(
    ("seed", "compiler"),
    [(1, "g++"), (2, "clang++"), *(pytest.param(seed, "clang++", marks=pytest.mark.slow) for seed in range(3, 8))],
)
def test_old_calls_keep_their_meaning(tmp_path, seed, compiler):
    rng = random.Random(seed)
    histories = [random_history(rng) for _ in range(25)]

    # `H<n>S<k>` stops changing at stage k. `H<n>Late` goes all the way, but its first form has left the window.
    for release, date in enumerate(DATES):
        text = ""
        for n, forms in enumerate(histories):
            text += forms[min(release, STAGES - 1)].prototype(f"H{n}Late")
            text += "".join(forms[min(release - 1, k)].prototype(f"H{n}S{k}") for k in range(STAGES) if release)
        archive(tmp_path / "registry", write_protos(tmp_path, text), f"v{release}", date)
    out = tmp_path / "out"
    outcome = succeed(protos=tmp_path / "protos.h", output_dir=out, shards=1, history_registry=tmp_path / "registry")
    assert not outcome.err

    trials = [
        (n, stage, *random_call(rng, forms[stage], with_tensors))
        for n, forms in enumerate(histories)
        for stage in range(STAGES - 1)
        for with_tensors in (True, False)
    ]
    names = [*(f"S{k}" for k in range(STAGES)), "Late"]
    calls = [f"H{n}{name}({arguments})" for n, stage, arguments, _ in trials for name in names[stage:]]
    nodes = iter(try_calls(out, calls, compiler))

    accepted = 0
    for n, stage, arguments, meaning in trials:
        first, *later, late = (next(nodes) for _ in names[stage:])
        context = f"H{n}S{stage}({arguments}) in {histories[n]}"
        if meaning:
            assert first == meaning, context
            assert late == meaning or stage == 0, context
        if isinstance(first, Node):
            accepted += 1
            assert later == [first] * len(later), context
            assert late in (first, NOT_COMPILED), context
    assert accepted > len(trials) * 0.6
