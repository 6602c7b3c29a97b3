"""How a command ends: with a message and a status, never with a traceback for the user's mistake."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable

from gen_esb.diagnostics import InputError, Location, describe


def exit_status(command: Callable[[], int]) -> int:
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
