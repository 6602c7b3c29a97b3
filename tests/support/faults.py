"""Runs gen_esb in a child process that is killed, or finds its disk full, at a chosen point."""

import errno
import os
import resource
import signal
import sys
from itertools import count

from support.codegen import gen_esb

KILLED = -signal.SIGKILL
_CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir"}


def start(prepare, arguments):
    if child := os.fork():
        return child
    status = 99
    try:
        prepare()
        status = gen_esb(*arguments).status
    finally:
        os._exit(status)


def wait(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def run_killed_at(step, arguments):
    """Dies just before its `step`-th change to the disk. Returns KILLED, or the status if it makes fewer."""
    return _run_until(step, lambda: os.kill(os.getpid(), signal.SIGKILL), arguments)


def run_failing_at(step, arguments):
    """Its `step`-th change to the disk fails for lack of space."""

    def fail():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return _run_until(step, fail, arguments)


def run_with_file_limit(size, arguments):
    """No file can grow past `size` bytes, so a write fails half-way."""
    return wait(start(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)), arguments))


def run_together(requests):
    return [wait(child) for child in [start(lambda: None, arguments) for arguments in requests]]


def _run_until(step, fault, arguments):
    steps = count()

    def hook(event, details):
        if (event in _CHANGES or (event == "open" and details[2] & os.O_CREAT)) and next(steps) == step:
            fault()

    return wait(start(lambda: sys.addaudithook(hook), arguments))
