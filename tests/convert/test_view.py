"""`esgen view`, and the picture that a notebook shows."""

import http.client
import itertools
import signal
import subprocess
import sys
from urllib.parse import urlsplit
from xml.etree import ElementTree

import onnx
import pytest
from playwright.sync_api import sync_playwright

from esgen import Graph, GraphBuilder, GraphError, ops
from esgen.convert.pictures.netron_model import netron_model
from support.air_samples import convolution, loop, model, nested_model
from support.native import require
from support.random_graphs import random_graph

SVG = "{http://www.w3.org/2000/svg}"


def to_viewable_onnx(graph):
    return onnx.load_from_string(netron_model(graph).SerializeToString())


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("view")
    convolution().save_to_air(folder / 'a"<b>.air')
    (folder / "private.json").write_text("{}")
    command = [sys.executable, "-m", "esgen", "view", 'a"<b>.air', "--no-browser"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[1]
        finally:
            process.send_signal(signal.SIGTERM)


def get(url, path):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", path.replace("~", urlsplit(url).path))
    response = connection.getresponse()
    return response, response.read()


def test_the_server_gives_the_page_and_the_model(url):
    assert urlsplit(url).hostname == "127.0.0.1"
    response, page = get(url, "~")
    assert response.getheader("Content-Security-Policy").startswith("default-src 'self' data: blob:;")
    assert b'content="a&quot;&lt;b&gt;.air"' in page
    assert get(url, "~onnx.js")[0].status == 200
    assert onnx.load_from_string(get(url, "~model.onnx")[1]).graph.name == "net"


@pytest.mark.parametrize("path", ["/", "/model.onnx", "~private.json", "~../onnx/backend/test/x.json", "~server.py"])
def test_the_server_gives_nothing_else(url, path):
    assert get(url, path)[0].status == 404


@pytest.mark.slow
def test_netron_draws_the_graph_and_asks_no_other_host(url):
    flags = [
        "--disable-gpu",
        "--disable-quic",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    requests, complaints = [], []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=require("chromium"), args=flags) as browser,
    ):
        page = browser.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(url)
        page.locator("#origin").get_by_text("Conv2D", exact=True).click()
        page.locator("#sidebar").get_by_text("1, 1, 2, 2").wait_for()
        drawn = page.locator("#origin").text_content()
    assert all(label in drawn for label in ("Relu", "filter", "4\u00d73\u00d73\u00d73", "?\u00d73\u00d78\u00d78"))
    assert all(request.startswith(url) for request in requests)
    assert complaints == []


def test_the_model_has_attributes_and_known_shapes():
    graph = to_viewable_onnx(convolution()).graph
    assert onnx.helper.printable_value_info(graph.input[0]) == "%image[FLOAT, ?x3x8x8]"
    assert onnx.numpy_helper.to_array(graph.initializer[0])[3, 2, 2, 2] == 107
    assert [node.op_type for node in graph.node] == ["Conv2D", "Relu"]
    attrs = {each.name: onnx.helper.get_attribute_value(each) for each in graph.node[0].attribute}
    assert attrs == {"data_format": b"NCHW", "pads": [0] * 4, "strides": [1, 1, 2, 2]}
    assert graph.node[0].metadata_props[0].value == "['x', 'filter']"
    assert onnx.helper.printable_value_info(graph.output[0]) == "%Relu_2[FLOAT, ?x4x3x3]"
    assert graph.output[0].doc_string == "float32[-1, 4, 3, 3] NCHW"


def test_what_is_unknown_does_not_pass_for_a_scalar():
    builder = GraphBuilder()
    graph = builder.build_and_reset([ops.Relu(builder.create_input(0))])
    assert not to_viewable_onnx(graph).graph.output[0].HasField("type")
    assert "float" not in graph._repr_svg_() + str(graph)


def test_subgraphs_are_attributes_of_their_node():
    (node,) = to_viewable_onnx(loop()).graph.node
    assert [(each.g.name, each.g.node[0].op_type) for each in node.attribute] == [("test", "Less"), ("step", "Add")]
    to_viewable_onnx(Graph.from_bytes(nested_model(30).SerializeToString()))
    with pytest.raises(GraphError, match="too deep to view"):
        to_viewable_onnx(Graph.from_bytes(nested_model(31).SerializeToString()))


@pytest.mark.parametrize("seed", range(10))
def test_every_edge_in_the_model_has_a_producer(seed):
    graph = to_viewable_onnx(random_graph(seed)).graph
    made = [each.name for each in (*graph.input, *graph.initializer)]
    made += [name for node in graph.node for name in node.output]
    assert len(set(made)) == len(made)
    assert {name for node in graph.node for name in node.input} | {each.name for each in graph.output} <= set(made)


def boxes(panel):
    rectangles = panel.findall(f"{SVG}g/{SVG}rect")
    return [[float(each.get(key)) for key in ("x", "y", "width", "height")] for each in rectangles]


def test_the_picture_shows_nodes_from_top_to_bottom():
    (panel,) = ElementTree.fromstring(convolution()._repr_svg_()).findall(f"{SVG}g")
    texts = [each.text for each in panel.iter(f"{SVG}text")]
    assert texts[:7] == ["net", "Data", "image", "float32[-1, 3, 8, 8] NCHW", "Const", "kernel", "float32[4, 3, 3, 3]"]
    assert "float32[-1, 4, 3, 3] NCHW" in texts
    assert "strides = [1, 1, 2, 2]" in "".join(panel.itertext())
    tops = [y for _, y, _, _ in boxes(panel)]
    assert tops[0] == tops[1] < tops[2] < tops[3] < tops[4]


@pytest.mark.parametrize("seed", range(10))
def test_the_picture_has_every_node_and_edge_and_no_overlap(seed):
    graph = random_graph(seed)
    picture = ElementTree.fromstring(graph._repr_svg_().encode())
    nodes, panels = graph.get_all_nodes(), picture.findall(f"{SVG}g")
    edges = sum(len(node.control_inputs) + sum(slot.source is not None for slot in node.inputs) for node in nodes)
    assert (sum(len(boxes(panel)) for panel in panels), len(list(picture.iter(f"{SVG}path")))) == (len(nodes), edges)
    for panel in panels:
        for (x, y, width, height), (u, v, other_width, other_height) in itertools.combinations(boxes(panel), 2):
            assert x + width <= u or u + other_width <= x or y + height <= v or v + other_height <= y


def test_pictures_of_odd_graphs():
    cycle = model('graph { op { name: "<script>" input: "<script>:0" input_desc {} output_desc {} } }')
    assert "&lt;script&gt;" in Graph.from_bytes(cycle.SerializeToString())._repr_svg_()
    assert ElementTree.fromstring(Graph("empty")._repr_svg_()).find(f"{SVG}g/{SVG}text").text == "empty"
    builder = GraphBuilder()
    assert builder.build_and_reset([ops.Relu(each) for each in builder.create_inputs(250)])._repr_svg_() is None
