"""The rewrites that GE's own matcher made, and the right ones where GE is at fault."""

import json
import warnings

import pytest

from esgen import Graph, passes
from esgen.testing import assert_same_graph, assert_same_results

# Where GE is at fault: how many replacements are right, or None for an error; and what the warning says.
RIGHT = {
    "attrs_other_type": (0, "wrongly match"),
    "cycle_direct": (0, "with a cycle"),
    "decompose_same_tensor": (1, "share a tensor"),
    "input_twice_two_ports": (0, "wrongly match"),
    "optional_other_port": (0, "wrongly match"),
    "pattern_is_input": (None, None),
    "rematch_forever": (1, "without end"),
    "stream_labels_differ": (2, "fail the whole pass"),
    "subgraph_in_replacement": (2, "two subgraphs"),
}


def pass_for(folder, config, offered):
    class Hooks:
        def meet_requirements(self, subject, context):
            nodes = subject.get_matched_nodes() if isinstance(subject, passes.MatchResult) else [subject]
            wanted = config["subgraphs"] or nodes[0].graph.name == "before"
            offered.extend([[node.name for node in nodes]] * wanted)
            return wanted

        def replacement(self, subject, context):
            return Graph.load(folder / "replacement.air")

    if "decompose" in config:
        return type("TestPass", (Hooks, passes.DecomposePass), {"op_types": [config["decompose"]]})()
    members = {"patterns": lambda self: [Graph.load(folder / "pattern.air")]}
    options = passes.PatternMatcherConfig(config["const_value_match"], config["ir_attr_match"])
    return type("TestPass", (Hooks, passes.PatternFusionPass), members)(options)


def apply(folder, case):
    graph, offered = Graph.load(folder / "before.air"), []
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", passes.PassWarning)
            return graph, passes.run(graph, pass_for(folder, case["config"], offered)), offered, False
    except passes.PassError as error:
        return graph, error.report, offered, True


def listing(graph):
    return [(node.name, node.type, {k: repr(v) for k, v in node.all_attrs.items()}) for node in graph.nodes]


def cases(reference_dir, faulty):
    found = json.loads((reference_dir / "passes/cases.json").read_text())
    return [(reference_dir / "passes" / case["name"], case) for case in found if ("upstream_fault" in case) == faulty]


def test_the_graphs_are_ges_down_to_names_order_and_attributes(reference_dir, subtests):
    for folder, case in cases(reference_dir, faulty=False):
        with subtests.test(case["name"]):
            graph, report, offered, failed = apply(folder, case)
            expected = Graph.load(folder / "after.air")
            assert (failed, len(report.replaced)) == (case["status"] == "FAILED", case["replaced"])
            assert offered == case["matches_offered"]
            assert_same_graph(graph, expected)
            assert listing(graph) == listing(expected)
            assert bool(report.warnings) == ("only in the log" in case.get("note", ""))


def test_where_ge_is_at_fault_the_graph_is_right_and_a_warning_says_so(reference_dir, subtests):
    for folder, case in cases(reference_dir, faulty=True):
        with subtests.test(case["name"]):
            if case["name"] not in RIGHT:
                pytest.skip("the right result is not known here")
            count, warning = RIGHT[case["name"]]
            graph, report, _, failed = apply(folder, case)
            assert (failed, len(report.replaced)) == (count is None, count or 0)
            assert count is None or any(warning in text for text in report.warnings)
            before = Graph.load(folder / "before.air")
            if count:
                assert_same_results(before, Graph.from_bytes(graph.to_bytes()))
            else:
                assert listing(graph) == listing(before)
                assert_same_graph(graph, before)
