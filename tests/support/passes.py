"""Graphs and passes from lambdas."""

import inspect

from esgen import GraphBuilder, passes


def graph_of(body, name="g", shape=(3, 3)):
    """`body` gets an input for each of its parameters, and returns a tensor or a list of them."""
    builder = GraphBuilder(name)
    count = len(inspect.signature(body).parameters)
    result = body(*(builder.create_input(index, name=f"in{index}", shape=shape) for index in range(count)))
    return builder.build_and_reset(result if isinstance(result, list) else [result])


def rule(pattern, replacement, *, meets=None, name="Rule", **config):
    members = {
        "patterns": lambda self: [graph_of(pattern, "pattern", None)],
        "replacement": lambda self, match: graph_of(replacement, "replacement", None),
    }
    if meets:
        members["meet_requirements"] = lambda self, match: meets(match)
    return type(name, (passes.PatternFusionPass,), members)(passes.PatternMatcherConfig(**config))


def by_hand(body, name="ByHand"):
    return type(name, (passes.FusionBasePass,), {"run": lambda self, graph, context: body(graph, context)})()


def types_of(graph):
    return [node.type for node in graph.nodes if node.type not in ("Data", "NetOutput")]


def chain(function, x, count):
    for _ in range(count):
        x = function(x)
    return x
