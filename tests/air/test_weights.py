"""Above 2 GiB, constants go to files beside the .air file."""

import fcntl
import os
import shutil
import sys

import numpy as np
import pytest

from esgen import Graph, GraphBuilder, GraphError, Tensor
from support.air import decode, ops_by_name
from support.air_samples import convolution, names_in
from support.native import run

BLOCK = 16 << 20


def large_graph(fill):
    """Over 2 GiB to save, but its constants share their 16 MiB."""
    builder, block = GraphBuilder("large"), Tensor(np.full(BLOCK, fill, np.uint8))
    small = builder.create_const([1, 2]).set_name("small")
    return builder.build_and_reset([small, *(builder.create_const(block) for _ in range(129))])


def last_constant(path):
    return Graph.load(path).outputs[-1].node.get_attr("value").numpy()


def test_large_constants_move_out_and_come_back(tmp_path):
    large_graph(7).save_to_air(tmp_path / "model.air")
    saved = ops_by_name(tmp_path / "model.air")
    moved = saved["Const_129"].attr
    assert (moved["length"].i, moved["value"].t.data) == (BLOCK, b"")
    assert (tmp_path / moved["location"].s.decode()).read_bytes() == b"\x07" * BLOCK
    assert len(saved["small"].attr["value"].t.data) == 16
    assert len(names_in(tmp_path / "air_weight")) == 1

    assert (last_constant(tmp_path / "model.air") == 7).all()
    Graph.load(tmp_path / "model.air").save_to_air(tmp_path / "other/model.air")
    assert (tmp_path / "other/model.air").read_bytes() == (tmp_path / "model.air").read_bytes()


def test_a_later_save_leaves_the_weights_of_an_earlier_one(tmp_path):
    large_graph(1).save_to_air(tmp_path / "model.air")
    (tmp_path / "model.air").rename(tmp_path / "first.air")
    large_graph(2).save_to_air(tmp_path / "model.air")
    assert (last_constant(tmp_path / "first.air")[0], last_constant(tmp_path / "model.air")[0]) == (1, 2)


def weights_in(folder):
    return sorted(path.read_bytes()[0] for path in (folder / "air_weight").iterdir())


def test_a_save_removes_only_weights_that_the_replaced_file_alone_named(tmp_path):
    large_graph(1).save_to_air(tmp_path / "model.air")
    shutil.copy(tmp_path / "model.air", tmp_path / "backup")
    (tmp_path / "air_weight/0123456789abcdef").write_bytes(b"\x09 is the user's")
    (tmp_path / "notes.txt").write_text("no model")
    for fill in 2, 3:
        large_graph(fill).save_to_air(tmp_path / "model.air")
    assert weights_in(tmp_path) == [1, 3, 9]
    (tmp_path / "backup").unlink()  # As if it were zipped, or moved away for a while.
    convolution().save_to_air(tmp_path / "model.air")
    assert weights_in(tmp_path) == [1, 9]


def test_nothing_is_removed_while_another_save_or_load_is_under_way(tmp_path):
    large_graph(1).save_to_air(tmp_path / "model.air")
    folder = os.open(tmp_path / "air_weight", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_SH)
    large_graph(2).save_to_air(tmp_path / "model.air")
    os.close(folder)
    assert weights_in(tmp_path) == [1, 2]


def test_weights_lie_beside_the_file_that_a_link_leads_to(tmp_path):
    (tmp_path / "latest.air").symlink_to("v1/model.air")
    for fill in 1, 2:  # At first the link leads nowhere.
        large_graph(fill).save_to_air(tmp_path / "latest.air")
        assert last_constant(tmp_path / "latest.air")[0] == last_constant(tmp_path / "v1/model.air")[0] == fill
    assert (names_in(tmp_path), weights_in(tmp_path / "v1")) == (["latest.air", "v1"], [2])


def test_weights_beside_a_link_are_still_found_and_kept(tmp_path):
    large_graph(1).save_to_air(tmp_path / "latest.air")
    (tmp_path / "v1").mkdir()
    (tmp_path / "latest.air").rename(tmp_path / "v1/model.air")
    (tmp_path / "latest.air").symlink_to("v1/model.air")
    large_graph(2).save_to_air(tmp_path / "other.air")
    assert last_constant(tmp_path / "latest.air")[0] == 1


def test_a_file_of_the_same_name_but_other_bytes_is_neither_used_nor_changed(tmp_path):
    large_graph(1).save_to_air(tmp_path / "model.air")
    (weights,) = (tmp_path / "air_weight").iterdir()
    weights.write_bytes(b"\x09" * BLOCK)
    large_graph(1).save_to_air(tmp_path / "model.air")
    assert last_constant(tmp_path / "model.air")[0] == 1
    assert weights.read_bytes()[0] == 9


def test_weights_that_cannot_be_written_leave_the_old_file(tmp_path):
    convolution().save_to_air(tmp_path / "model.air")
    (tmp_path / "air_weight").touch()
    with pytest.raises(NotADirectoryError):
        large_graph(1).save_to_air(tmp_path / "model.air")
    assert Graph.load(tmp_path / "model.air").name == "net"
    assert names_in(tmp_path) == ["air_weight", "model.air"]


def test_bytes_in_memory_have_no_weights_beside_them(tmp_path):
    with pytest.raises(GraphError, match="over the limit of 2 GiB: save it to a file"):
        large_graph(1).to_bytes()
    with pytest.raises(GraphError, match="load the graph from its file"):
        Graph.from_bytes(with_weights_at(tmp_path, "weights").read_bytes())


def with_weights_at(folder, location, length=432):
    source = decode(convolution())
    attrs = source.graph[0].op[1].attr
    (folder / "weights").write_bytes(attrs["value"].t.data)
    attrs["value"].t.data, attrs["location"].s, attrs["length"].i = b"", os.fsencode(location), length
    (folder / "model.air").write_bytes(source.SerializeToString())
    return folder / "model.air"


def test_weights_are_read_at_any_file_size(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Graph.load(with_weights_at(tmp_path, "./weights").name).to_bytes() == convolution().to_bytes()


@pytest.mark.parametrize("location", ["../model_2/outside", "a/../../model_2/outside", "link", "folder/outside", None])
def test_weights_outside_the_folder_are_refused(tmp_path, location):
    folder, outside = tmp_path / "model", tmp_path / "model_2/outside"
    folder.mkdir()
    outside.parent.mkdir()
    outside.write_bytes(bytes(432))
    (folder / "link").symlink_to(outside)
    (folder / "folder").symlink_to(outside.parent)
    with pytest.raises(GraphError, match=r"node 'kernel': the weights at .* lie outside the folder"):
        Graph.load(with_weights_at(folder, location or outside))


@pytest.mark.parametrize("length", [431, 1 << 50, -1])
def test_weights_of_another_length_are_refused(tmp_path, length):
    with pytest.raises(GraphError, match=f"have 432 bytes instead of {length}"):
        Graph.load(with_weights_at(tmp_path, "weights", length))


def test_missing_weights(tmp_path):
    with pytest.raises(FileNotFoundError, match="lost"):
        Graph.load(with_weights_at(tmp_path, "lost"))


def test_saving_does_not_copy_a_constant(tmp_path):
    script = """
import re, sys
import numpy as np
from esgen import GraphBuilder
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
builder = GraphBuilder()
graph = builder.build_and_reset([builder.create_const(np.broadcast_to(np.uint8(1), [64 << 20]))])
before = peak()
graph.save_to_air(sys.argv[1])
print(peak() - before)
"""
    assert int(run(sys.executable, "-c", script, tmp_path / "model.air").stdout) < 8 << 10
    assert (tmp_path / "model.air").stat().st_size > 64 << 20
