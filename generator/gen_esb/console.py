"""What `gen_esb` and `esgen` share as commands."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gen_esb.diagnostics import InputError, Location, describe


def exit_status(command: Callable[[], int]) -> int:
    """Runs the command. Bad input and failed system calls end in a message, not a traceback."""
    try:
        try:
            return command()
        finally:
            if sys.stdout:  # None when the caller closed it.
                sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough. Keep the flush at exit quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except InputError as error:
        print(error, file=sys.stderr)
    except OSError as error:
        location = None if error.filename is None else Location(str(error.filename))
        print(describe("error", error.strerror or str(error), location), file=sys.stderr)
    return 1


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and keeps nearly all of them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
