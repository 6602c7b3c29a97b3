"""A bad file gives a GraphError that says why."""

import os
import random

import pytest

from esgen import DumpFormat, Graph, GraphError
from support.air import decode
from support.air_samples import convolution, loop, model, nested_model
from support.random_graphs import random_graph
from support.torch_npu import ge_ir


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"\x0a\x01a", "it holds no graph"),
        (b"\x3a\xff\xff\xff\xff\x07", "a field is cut short"),
        (b"\x3a" + b"\xff" * 11, "a number is too long"),
        (b"\x00", "no valid number"),
        (b"\x38\x01", "should be text or a message"),
        (b"\x3a\x03\x0a\x01\xff", r"the name '\\xff' is not UTF-8"),
    ],
)
def test_bytes_that_are_no_model(tmp_path, content, cause):
    (tmp_path / "bad.air").write_bytes(content)
    with pytest.raises(GraphError, match=f"bad.air: .*{cause}"):
        Graph.load(tmp_path / "bad.air")


@pytest.mark.parametrize(
    ("graphs", "cause"),
    [
        ('{ op { name: "a" input: "b:0" input_desc {} } }', "node 'a': 'b:0' names no node"),
        ('{ op { name: "a" } op { name: "b" input: "a:0" input_desc {} } }', "'a:0' names no output"),
        ('{ op { name: "a" output_desc {} } op { name: "b" input: "a:0" } }', "input 0 has no descriptor"),
        ('{ op { name: "a" input: "a" } }', "not of the form node:index"),
        ('{ op { name: "a" input: "a:99999999999" } }', "not of the form node:index"),
        ('{ op { name: "a" } op { name: "a" } }', "two nodes named 'a'"),
        ('{ name: "g" output: "a:0" }', "graph 'g': 'a:0' names no node"),
        ('{ op { name: "a" subgraph_name: "s" } }', "subgraph 's' of node 'a' is missing"),
        ('{ name: "g" } graph { name: "g" }', "already a graph named 'g'"),
        ('{ op { name: "a" subgraph_name: ["s", "s"] } } graph { name: "s" }', "another node too"),
        ('{ } graph { name: "s" op { name: "a" subgraph_name: "s" } }', "contains itself"),
        ('{ op { name: "a\\n\\033" input: "b:0" } }', r"node 'a\\x0a\\x1b'"),
    ],
)
def test_references_that_do_not_resolve(graphs, cause):
    with pytest.raises(GraphError, match=cause):
        Graph.from_bytes(model(f"graph {graphs}").SerializeToString())


def test_a_cut_file_is_refused_unless_every_graph_is_whole():
    whole = loop().to_bytes()
    graphs_end = decode(whole).ByteSize() - ge_ir().ModelDef(attr=decode(whole).attr).ByteSize()
    for size in range(graphs_end):
        with pytest.raises(GraphError):
            Graph.from_bytes(whole[:size])


def test_what_is_no_regular_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(GraphError, match="not a regular file"):
            Graph.load(path)
    with pytest.raises(FileNotFoundError, match=r"missing\.air"):
        Graph.load(tmp_path / "missing.air")


def test_limit_of_file_size(tmp_path):
    with (tmp_path / "huge.air").open("wb") as file:
        file.truncate(1 << 40)
    with pytest.raises(GraphError, match="larger than 2 GiB"):
        Graph.load(tmp_path / "huge.air")


def test_limit_of_graphs():
    with pytest.raises(GraphError, match="at most 100000 graphs"):
        Graph.from_bytes(b"\x3a\x00" * 100_001)


def test_limit_of_subgraph_nesting():
    deepest = Graph.from_bytes(nested_model(1000).SerializeToString())
    assert all("g1000" in deepest.dump_to_stream(each) for each in DumpFormat)
    with pytest.raises(GraphError, match="nest more than 1000 deep"):
        Graph.from_bytes(nested_model(1001).SerializeToString())


def field(number, payload):
    size, length = len(payload), b""
    while size >= 0x80:
        size, length = size >> 7, length + bytes([size & 0x7F | 0x80])
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


@pytest.mark.parametrize("way_down", [(2, 2, 10), (2, 5, 1, 12)], ids=["named attributes", "tensors"])
def test_limit_of_attribute_nesting(way_down):
    value = b""
    for number in way_down * 2000:
        value = field(number, value)
    with pytest.raises(GraphError, match="nest more than 100 messages deep"):
        Graph.from_bytes(field(7, field(11, field(2, value))))


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(data)), rng.randrange(len(data))
        kind = rng.random()
        if kind < 0.6:
            data[at] ^= 1 << rng.randrange(8)
        elif kind < 0.9:
            data[at] = rng.choice([0, 1, 0x7F, 0x80, 0xFF])
        else:
            data[at : at + 8] = data[other : other + rng.randint(0, 8)]
    return bytes(data)


def test_a_mutated_file_is_refused_or_saves_as_one_that_protobuf_reads():
    rng, loaded = random.Random(0), 0
    seeds = [graph.to_bytes() for graph in (convolution(), loop(), random_graph(1, size=4))]
    for _ in range(4000):
        try:
            graph = Graph.from_bytes(mutated(rng.choice(seeds), rng))
        except GraphError:
            continue
        loaded += 1
        saved = graph.to_bytes()
        assert Graph.from_bytes(saved).to_bytes() == saved
        assert decode(saved).graph[0].name == graph.name
        assert all(graph.dump_to_stream(each) for each in DumpFormat)
    assert 400 < loaded < 3600
