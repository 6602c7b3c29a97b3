"""What the meaning of each operator was confirmed against: tests/cpu/confirmed.tsv, and the page that is made from it.

`python -m support.confirmed`, run in tests/, updates both. With ESGEN_OPS_SOURCE_DIR it counts the replays anew.
With `--check` it only compares the table with what the tests do.
"""

import csv
import os
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from esgen import Graph, Session
from esgen.onnx import lowered_operators
from gen_esb.rules.library import built_in_files
from support import ROOT
from support.golden import replay_all
from support.golden_cases import find_suites

TABLE = ROOT / "tests/cpu/confirmed.tsv"
PAGE = ROOT / "docs/reference/operators.md"
REFERENCES = ("PyTorch", "NumPy", "Documentation only")

# These modules compute what to expect. The others state it by hand, or are not about meanings.
_COMPUTING = (
    "attention caches elementwise experts fused_layers images layers "
    "quantization rearranging reductions shapes_and_indexing storage training"
)
_STATED_BY_HAND = re.compile(r"Hcom\w+|Const|Constant|NoOp|Cmo|FileConstant|RefData")
_INTRODUCTION = """# Operators

The CPU runs {total} operators, and {ruled:,} have a [rule](rules.md) that checks a call and infers its results.
None has been compared with an NPU. The tests compare each that the CPU runs with:

| Compared with | Meaning |
|---|---|
| PyTorch | PyTorch's operator, or a formula in PyTorch's operators and their gradients |
| NumPy | The formula of CANN's documentation or kernel, written again in NumPy |
| Documentation only | Results worked out from CANN's documentation or source |

A number in brackets counts the operator's cases from Huawei's system tests that were also replayed against Huawei's
golden script: {cases:,} cases of {replayed} operators, of which none differs. Large cases have shorter axes.
To replay them, put checkouts of ops-math, ops-nn and ops-cv in one folder. Some scripts need TensorFlow.

```sh
ESGEN_OPS_SOURCE_DIR=checkouts pytest tests/cpu/test_golden.py
```

<!-- tests/support/confirmed.py writes this page. -->

## On the CPU

{unruled}

| Family | Compared with | Operators |
|---|---|---|
"""
_RULES_ONLY = """
## With a rule only

These are checked and inferred wherever their prototypes come from. To run one, [give it a meaning](running.md).

| Rules | Operators |
|---|---|
"""


class Confirmed(NamedTuple):
    reference: str
    cases: int


def read_table():
    with TABLE.open() as file:
        return {
            row["operator"]: Confirmed(row["reference"], int(row["golden_cases"]))
            for row in csv.DictReader(file, delimiter="\t")
        }


class _Watcher:
    """A pytest plugin that notes which operators each passing test runs, and whether it asks PyTorch."""

    def __init__(self):
        self.as_outputs, self.inside = defaultdict(set), defaultdict(set)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        from torch.overrides import TorchFunctionMode

        outputs, nodes, calls, run = set(), set(), [], Session.run

        class Counting(TorchFunctionMode):
            def __torch_function__(self, function, types, args=(), kwargs=None):
                calls.append(function)
                return function(*args, **kwargs or {})

        def watched(session, graph, *arguments, **options):
            results = run(session, graph, *arguments, **options)
            if isinstance(graph, Graph):
                outputs.update(node.type for node, _ in graph.outputs)
                nodes.update(node.type for node in graph.nodes)
            return results

        with Counting(), mock.patch.object(Session, "run", watched):
            yield
        for found, names in [(self.as_outputs, outputs), (self.inside, nodes)]:
            for name in names:
                found[name].add("PyTorch" if calls else "NumPy")


def references_in_tests():
    """Runs the tests. One that has an operator's result as an output counts before one that only uses it."""
    watcher = _Watcher()
    if pytest.main(["-q", *(str(ROOT / f"tests/cpu/test_{name}.py") for name in _COMPUTING.split())], [watcher]):
        raise SystemExit("the tests must pass first")
    found = {name: watcher.as_outputs[name] or watcher.inside[name] for name in declared_operators()}
    return {
        name: REFERENCES[-1]
        if _STATED_BY_HAND.fullmatch(name)
        else min(each, key=REFERENCES.index, default=REFERENCES[-1])
        for name, each in found.items()
    }


def page(table):
    rows = []
    for header in sorted(ROOT.glob("ops/*.h")):
        names = re.findall(r"^REG_OP\((\w+)\)", header.read_text(), re.MULTILINE)
        for reference in REFERENCES:
            chosen = sorted(name for name in names if table[name].reference == reference)
            cells = [f"{name} ({table[name].cases})" if table[name].cases else name for name in chosen]
            rows += [f"| [{header.stem}](../ops/{header.name}) | {reference} | {', '.join(cells)} |\n"] * bool(cells)
    counts = [each.cases for each in table.values() if each.cases]
    rules = {file.path: sorted(file.rules) for file in built_in_files()}
    ruled = {name for names in rules.values() for name in names}
    lacking = ", ".join(name for name in table if name not in ruled)
    unruled = f"Each has a rule, except {lacking}." if lacking else "Each has a rule."
    rows.append(_RULES_ONLY)
    for path, names in rules.items():
        if cells := [name for name in names if name not in table and name != "Variable"]:
            rows.append(f"| [{path.stem}](../ops/{path.name}) | {', '.join(cells)} |\n")
    figures = {"total": len(table), "ruled": len(ruled), "cases": sum(counts), "replayed": len(counts)}
    return _INTRODUCTION.format(unruled=unruled, **figures) + "".join(rows)


def declared_operators():
    headers = "".join(header.read_text() for header in ROOT.glob("ops/*.h"))
    return [name for name in lowered_operators() if f"REG_OP({name})" in headers]


def _main(checks):
    earlier, references = read_table(), references_in_tests()
    if checks:
        wrong = {
            name: found for name, found in references.items() if name not in earlier or earlier[name].reference != found
        }
        raise SystemExit(f"the table must say {wrong}" if wrong else 0)
    suites = find_suites(Path(folder)) if (folder := os.environ.get("ESGEN_OPS_SOURCE_DIR")) else {}
    table = {}
    for name, reference in references.items():
        cases = earlier[name].cases if name in earlier else 0
        if name.lower() in suites:
            counts, differences = replay_all(suites[name.lower()], name)
            print(name, dict(counts), *differences, sep="\t")
            cases = 0 if differences else counts["replayed"]
        table[name] = Confirmed(reference, cases)
    rows = [("operator", "reference", "golden_cases"), *((name, *each) for name, each in table.items())]
    TABLE.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    PAGE.write_text(page(table))


if __name__ == "__main__":
    _main(checks="--check" in sys.argv)
