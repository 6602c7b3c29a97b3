"""A call written for an earlier release still compiles, and builds the same node."""

import json
import re
from collections import defaultdict

import pytest

from support.codegen import (
    NOT_COMPILED,
    Node,
    archive,
    each_build,
    reg_op,
    succeed,
    try_calls,
    write_operators_json,
    write_protos,
)

X, W, B, C = "INPUT(x)", "INPUT(w)", "OPTIONAL_INPUT(b)", "OPTIONAL_INPUT(c)"
K, MODE, AXES = "ATTR(k, Int, 1)", 'ATTR(mode, String, "fast")', "ATTR(axes, ListInt, {5})"
AXIS, PADS, NAME = "REQUIRED_ATTR(axis, Int)", "REQUIRED_ATTR(pads, ListInt)", "REQUIRED_ATTR(name, String)"
DATES = ["2020-01-01", "2026-01-01", "2026-02-01", "2026-03-01"]  # The first is outside the window.
HISTORIES = {
    "Clip": [None, [X, K], [X, B, K], [X, B, K, MODE]],
    "Listed": [None, [X, AXES], [X, B, AXES], [X, B, C, AXES]],
    "Conv": [None, [X, W, PADS, AXES], [X, W, B, PADS, AXES], [X, W, B, C, PADS, AXES]],
    "Named": [None, [X, NAME, MODE], [X, NAME, MODE], [X, B, NAME, MODE]],
    "Fold": [None, [X, AXIS], [X, B, AXIS], [X, B, AXIS, K]],
    "Knit": [None, [X, MODE], [X, MODE], [X, B, C, MODE]],
    "Handle": [None, [X], [X], [X, B]],
    "Cut": [None, [X, "DYNAMIC_OUTPUT(y)", K], None, [X, B, "DYNAMIC_OUTPUT(y)", K]],
    "Seed": [None, [B, K], [B, K], [B, C, K]],
    "SeedList": [None, [B], [B, C], [B, C, "OPTIONAL_INPUT(d)", AXES]],
    "SeedExpired": [[B, K], [B, C, K], [B, C, K], [B, C, K]],
    "Relaxed": [None, [X, K], [X, K], ["OPTIONAL_INPUT(x)", K]],
    "Renamed": [None, [X, "ATTR(j, Int, 0)"], [X, B, K], [X, B, C, K]],
    "Expired": [[X, K], [X, B, K], [X, B, K], [X, B, K]],
    "ExpiredText": [[X, MODE], [X, B, MODE], [X, B, MODE], [X, B, MODE]],
    "Damp": [None, ["ATTR(k, Int, 2)"], [K], [K]],
    "Gone": [None, [X], [X], None],
}
CALLS = {
    "Clip(t, 0)": Node(["t"], {"k": 0}),
    "Clip(t, int64_t{3})": Node(["t"], {"k": 3}),
    'Clip(t, 3, "slow")': Node(["t"], {"k": 3, "mode": "slow"}),
    "Clip(t, u, 0)": Node(["t", "u"], {"k": 0}),
    "Clip(t, u.GetCTensorHolder())": Node(["t", "u"], {}),
    "Clip(t, EsTensorLike(u))": Node(["t", "u"], {}),
    "Clip(t, EsTensorHolder(), 2)": Node(["t"], {"k": 2}),
    "Clip(t, nullptr)": NOT_COMPILED,
    "Listed(t, {})": Node(["t"], {"axes": []}),
    "Listed(t, {0})": Node(["t"], {"axes": [0]}),
    "Listed(t, u, {0})": Node(["t", "u"], {"axes": [0]}),
    "Listed(t, u, std::vector<int64_t>{1})": Node(["t", "u"], {"axes": [1]}),
    "Conv(t, u, {1}, {2})": Node(["t", "u"], {"pads": [1], "axes": [2]}),
    "Conv(t, u, nullptr, {1}, {2})": Node(["t", "u"], {"pads": [1], "axes": [2]}),
    "Conv(t, u, nullptr, v, {1})": Node(["t", "u", None, "v"], {"pads": [1]}),
    'Named(t, "a", "b")': Node(["t"], {"name": "a", "mode": "b"}),
    'Named(t, nullptr, "a")': Node(["t"], {"name": "a"}),
    'Named(t, 0, "a")': Node(["t", 0], {"name": "a"}),
    "Fold(t, 2)": Node(["t"], {"axis": 2}),
    "Fold(t, 2, 3)": Node(["t", 2], {"axis": 3}),
    "Knit(t, u)": Node(["t", "u"], {}),
    "Handle(t.GetCTensorHolder())": Node(["t"], {}),
    "Handle(1, t)": Node([1, "t"], {}),
    "Cut(t, 2, 3)": Node(["t"], {"k": 3}),
    "Cut(t, nullptr, 2, 3)": Node(["t"], {"k": 3}),
    "Seed(t, nullptr, 3)": Node(["t"], {"k": 3}),
    "Seed(2, &builder, 3)": Node([2], {"k": 3}),
    "Seed(t, u, nullptr, 3)": Node(["t", "u"], {"k": 3}),
    "Seed(t, u, &builder, 0)": Node(["t", "u"], {"k": 0}),
    "SeedList(t, u)": Node(["t", "u"], {}),
    "SeedList(t, u, v, nullptr, {})": Node(["t", "u", "v"], {"axes": []}),
    # A literal 0 or {} that was written for an attribute must not become a null builder.
    "Seed(t, u, 0)": NOT_COMPILED,
    "SeedList(t, u, {})": NOT_COMPILED,
    "SeedList(t, u, v, {})": NOT_COMPILED,
    "SeedList(t, u, v, {0})": NOT_COMPILED,
    "SeedExpired(t, nullptr, 0)": NOT_COMPILED,
    "SeedExpired(t, u, nullptr, 0)": Node(["t", "u"], {"k": 0}),
    "Relaxed(t, 0)": NOT_COMPILED,
    "Relaxed(t, nullptr, 0)": Node(["t"], {"k": 0}),
    # Where the old call cannot be kept, its attribute must not become an input.
    "Renamed(t, 3)": NOT_COMPILED,
    "Renamed(t, 0)": NOT_COMPILED,
    "Renamed(t, u, 3)": Node(["t", "u"], {"k": 3}),
    "Expired(t, int64_t{3})": NOT_COMPILED,
    "Expired(t, nullptr, 3)": Node(["t"], {"k": 3}),
    'ExpiredText(t, "slow")': NOT_COMPILED,
    "ExpiredText(t, 3)": Node(["t", 3], {}),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The output folder for the last release, and the warnings of that run."""
    folder = tmp_path_factory.mktemp("overloads")
    for index, date in enumerate(DATES):
        text = "".join(reg_op(name, *forms[index]) for name, forms in HISTORIES.items() if forms[index])
        protos = write_protos(folder, text)
        if index < len(DATES) - 1:
            archive(folder / "registry", protos, f"v{index}", date)
    outcome = succeed(
        protos=protos, output_dir=folder / "out", shards=1, history_registry=folder / "registry", release_version="v3"
    )
    return folder / "out", outcome.err


@each_build
def test_calls_of_every_release(built, compiler, sanitize):
    assert dict(zip(CALLS, try_calls(built[0], CALLS, compiler, sanitize), strict=True)) == CALLS


def test_what_cannot_be_kept_is_reported(built):
    generated, warnings = built
    assert [line.partition("warning: ")[2] for line in warnings.splitlines()] == [
        "calls written for release v2 cannot be kept for removed operators: Gone",
        "Damp: calls written for release v1 may change meaning: the default of attribute k changed from 2 to 1",
        "Relaxed: calls written for release v2 cannot be kept: input x changed from required to optional",
        "Renamed: calls written for release v1 cannot be kept: attribute j was removed",
    ]
    assert "@warning calls written for release v1 cannot be kept" in (generated / "es_Renamed.h").read_text()


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_reference_cases(reference_dir, tmp_path, compiler):
    cases = json.loads((reference_dir.parent / "cases/overload-cases.json").read_text())["cases"]
    by_date = defaultdict(list)
    for case in cases:
        for release in case["releases"]:
            by_date[release["release_date"], release["release_version"]] += release["operators_json"]["operators"]
    for (date, version), records in sorted(by_date.items()):
        archive(tmp_path / "registry", write_operators_json(tmp_path / "operators.json", records), version, date)
    current = [case["releases"][-1]["operators_json"]["operators"][0] for case in cases]
    protos = write_operators_json(tmp_path / "operators.json", current)
    succeed(
        protos=protos,
        output_dir=tmp_path / "out",
        shards=1,
        history_registry=tmp_path / "registry",
        release_version=version,
    )

    calls = [(op, call) for op, case in zip(current, cases, strict=True) for call in case["calls"]]
    assert len(calls) == 86
    nodes = try_calls(tmp_path / "out", [call["code"] for _, call in calls], compiler)
    for (op, call), node in zip(calls, nodes, strict=True):
        if call["must"] != "either":
            assert node == (_bound(op, call["binds"]) if call["must"] == "compile" else NOT_COMPILED), call["code"]


def _bound(op, binds):
    def value(text):
        return text if text in ("t", "u", "v") else json.loads(re.sub(r"int64_t\{|\}|(?<=\d)f|ptr", "", text))

    inputs = [value(binds.get(port["name"], "nullptr")) for port in op["inputs"]]
    while inputs and inputs[-1] is None:
        inputs.pop()
    given = [(attr, value(binds[attr["name"]])) for attr in op["attrs"] if attr["name"] in binds]
    return Node(inputs, {attr["name"]: v for attr, v in given if v != json.loads(attr.get("default_value", "null"))})
