"""Run with `esgen run test_swish.py`, which lets swish.py import `ge`."""

import unittest

from swish import FuseSwish

from esgen import GraphBuilder, passes
from esgen.ops import Sigmoid, Swish
from esgen.testing import assert_same_graph, assert_same_results


def graph_of(body):
    builder = GraphBuilder("model")
    return builder.build_and_reset(body(builder.create_input(0, shape=[4, 8])))


class FuseSwishTest(unittest.TestCase):
    def test_it_fuses_both_orders(self):
        graph = graph_of(lambda x: [x * Sigmoid(x), Sigmoid(x) * x])
        assert_same_results(graph, FuseSwish)
        passes.run(graph, FuseSwish)
        assert_same_graph(graph, graph_of(lambda x: [Swish(x), Swish(x)]))

    def test_it_keeps_a_sigmoid_that_has_another_use(self):
        report = passes.run(graph_of(lambda x: [gate := Sigmoid(x), x * gate]), FuseSwish)
        assert not report.replaced
        assert report.skipped[0].reason == "consumer"


if __name__ == "__main__":
    unittest.main()
