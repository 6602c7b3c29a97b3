"""Shares a large job with a second processor core. Threads cannot, since only one of them runs Python at a time."""

from __future__ import annotations

import marshal
import os
import signal
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")
_U = TypeVar("_U")


def both(here: Callable[[], _T], there: Callable[[], _U], *, worthwhile: bool) -> tuple[_T, _U]:
    """Both results. That of `there` must be plain data, and `there` must be safe to run again.

    It runs in a forked process, if that is `worthwhile` and possible. If that fails, it runs here after all, where
    its error can be raised.
    """
    if not worthwhile or not _may_fork():
        return here(), there()
    with open(os.memfd_create("result"), "w+b") as channel:  # noqa: PTH123
        try:
            child = os.fork()
        except OSError:
            return here(), there()
        if child == 0:
            try:
                marshal.dump((there(),), channel)  # type: ignore[arg-type]
                channel.flush()
            finally:
                os._exit(0)
        try:
            first = here()
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise
        finally:
            os.waitpid(child, 0)
        channel.seek(0)
        try:
            (second,) = marshal.loads(channel.read())
        except (EOFError, ValueError):
            second = there()
        return first, second


def _may_fork() -> bool:
    """Only Linux, where a process without other threads forks safely, and only if we learn of the child's end."""
    try:
        is_alone = len(os.listdir("/proc/self/task")) == 1  # noqa: PTH208
    except OSError:
        return False
    has_means = hasattr(os, "memfd_create") and signal.getsignal(signal.SIGCHLD) == signal.SIG_DFL
    return is_alone and has_means and len(os.sched_getaffinity(0)) > 1
