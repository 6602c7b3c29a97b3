"""Saving replaces a file whole or not at all, and writes only what GE can load."""

import os
import signal
import stat
import subprocess
import sys

import pytest

from esgen import Graph, GraphError
from gen_esb.output import replacing, write_atomically
from support.air_samples import convolution, names_in

SAVE_UNDER_A_SIZE_LIMIT = """
import resource, signal, sys
from esgen import GraphBuilder
builder = GraphBuilder()
graph = builder.build_and_reset(builder.create_inputs(1000))
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
graph.save_to_air(sys.argv[1])
"""


@pytest.mark.parametrize(("on_limit", "status"), [("SIG_IGN", 1), ("SIG_DFL", -signal.SIGXFSZ)], ids=["error", "kill"])
def test_failing_half_way_leaves_the_old_file(tmp_path, on_limit, status):
    path = tmp_path / "model.air"
    convolution().save_to_air(path)
    command = [sys.executable, "-B", "-c", SAVE_UNDER_A_SIZE_LIMIT, path, on_limit]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status
    assert path.read_bytes() == convolution().to_bytes()
    if status == 1:
        assert f"cannot write {path}: File too large" in done.stderr
    assert len(names_in(tmp_path)) == (1 if status == 1 else 2)
    convolution().save_to_air(tmp_path / "next.air")
    assert names_in(tmp_path) == ["model.air", "next.air"]


def test_the_temporary_file_of_a_running_writer_is_left_alone(tmp_path):
    with replacing(tmp_path / "slow") as file:
        convolution().save_to_air(tmp_path / "model.air")
        write_atomically(tmp_path / "quick", b"")
        file.write(b"whole")
    assert (tmp_path / "slow").read_bytes() == b"whole"


def test_missing_folders_are_created(tmp_path):
    convolution().save_to_air(tmp_path / "a b/c/model")
    assert Graph.load(tmp_path / "a b/c/model").name == "net"


def test_a_link_and_the_permissions_stay(tmp_path):
    (tmp_path / "target.air").touch(0o400)
    (tmp_path / "link.air").symlink_to("target.air")
    convolution().save_to_air(tmp_path / "link.air")
    assert (tmp_path / "link.air").is_symlink()
    assert stat.S_IMODE((tmp_path / "target.air").stat().st_mode) == 0o400
    assert Graph.load(tmp_path / "target.air").name == "net"


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        convolution().save_to_air(tmp_path / "pipe")
        assert pipe.read() == convolution().to_bytes()


def test_paths_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(IsADirectoryError):
        convolution().save_to_air(tmp_path)
    with pytest.raises(NotADirectoryError):
        convolution().save_to_air(tmp_path / "file/model.air")
    with pytest.raises(ValueError, match="character"):
        convolution().save_to_air(f"{tmp_path}/file\0.air")
    assert names_in(tmp_path) == ["file"]


@pytest.mark.parametrize(
    ("attrs", "cause"),
    [
        ({"_ir_attr_names": ["a"]}, "the format reserves it"),
        ({"location": "elsewhere", "length": 4}, "they name a file"),
        ({"\udcff": 1}, "is not UTF-8"),
    ],
)
def test_what_would_not_load_again_is_not_saved(tmp_path, attrs, cause):
    graph = convolution()
    for name, value in attrs.items():
        graph.find_node_by_name("kernel").set_attr(name, value)
    with pytest.raises(GraphError, match=cause):
        graph.save_to_air(tmp_path / "model.air")
    assert names_in(tmp_path) == []
