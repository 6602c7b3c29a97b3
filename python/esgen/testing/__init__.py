"""Assertions about graphs, for the tests of passes and of code that builds graphs."""

from esgen.testing.results import NotVerifiedError, Verdict, Verification, assert_same_results, verify
from esgen.testing.structure import assert_same_graph, graph_differences

__all__ = [
    "NotVerifiedError",
    "Verdict",
    "Verification",
    "assert_same_graph",
    "assert_same_results",
    "graph_differences",
    "verify",
]
