import os
import resource
import signal

import pytest

from gen_esb.diagnostics import InputError
from gen_esb.files import MAX_TEXT_BYTES, read_bytes, read_text
from gen_esb.output import write_atomically


def test_a_write_that_fails_half_way_leaves_the_old_file_whole(tmp_path):
    path = tmp_path / "graph.air"
    path.write_bytes(b"old")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(InputError, match=r"graph\.air: error: cannot write"):
            write_atomically(path, bytes(2 << 20))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_chunks_are_written_in_order_or_not_at_all(tmp_path):
    def failing():
        yield b"new"
        raise ValueError

    write_atomically(tmp_path / "file", [b"a", memoryview(b"bc")])
    with pytest.raises(ValueError):
        write_atomically(tmp_path / "file", failing())
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"abc"]


def test_links_and_permissions_are_kept(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"old")
    target.chmod(0o600)
    link.symlink_to(target)
    write_atomically(link, b"new", durable=True)
    assert (link.is_symlink(), target.read_bytes(), target.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"data")
        assert (reader.read(), pipe.is_fifo()) == (b"data", True)


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "huge.h").open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit of 128 MiB"):
        read_text(tmp_path / "huge.h")


def test_a_file_at_the_limit_is_read_whole(tmp_path):
    with (tmp_path / "large.h").open("wb") as file:
        file.truncate(MAX_TEXT_BYTES)
    assert len(read_bytes(tmp_path / "large.h")) == MAX_TEXT_BYTES
