"""When CANN's resources are freed: once, and after their last user, in whatever order they are closed."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import RLock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing_extensions import Self


class Shared:
    """Clean-up that waits for its last user. A `with` block is a user."""

    def __init__(self) -> None:
        self.cleanup = ExitStack()
        self._lock = RLock()  # The garbage collector may let go of a resource while this thread holds the lock.
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self.cleanup.close()


class Library(Shared):
    """A library that is initialised once for the whole process."""

    def __init__(self) -> None:
        super().__init__()
        self._started = False

    @contextmanager
    def starting(self) -> Iterator[bool]:
        """Tells a user whether to initialise the library, and holds back other threads meanwhile."""
        with self._lock:
            yield not self._started
            if not self._started:
                self._started = True
                self.cleanup.callback(setattr, self, "_started", False)


ACL = Library()
GE = Library()


class Resource:
    """Something that a user opens. It is released by `close`, by the garbage collector, or at exit."""

    _shared: Shared
    _let_go: weakref.finalize[..., Resource]

    def close(self) -> None:
        """Frees it as soon as nothing that was made from it is open, and no thread is using it."""
        self._let_go()

    @property
    def closed(self) -> bool:
        return not self._let_go.alive

    def __enter__(self) -> Self:
        with self._use():
            return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError(f"a {type(self).__name__} cannot be copied")

    @contextmanager
    def _opening(self) -> Iterator[ExitStack]:
        """Collects the clean-up, which must not refer to `self`. It runs at once if opening fails."""
        self._shared = shared = Shared()
        self._process = os.getpid()
        with shared:
            yield shared.cleanup
            shared.__enter__()
            self._let_go = weakref.finalize(self, _leave, shared, self._process)

    def _use(self) -> ExitStack:
        """Keeps the resource from being freed until the result is exited."""
        if os.getpid() != self._process:
            raise RuntimeError(f"this {type(self).__name__} belongs to the parent process")
        with ExitStack() as use:
            use.enter_context(self._shared)  # First, so that a close on another thread cannot come in between.
            if self.closed:
                raise RuntimeError(f"this {type(self).__name__} is closed")
            return use.pop_all()


def _leave(shared: Shared, process: int) -> None:
    if os.getpid() == process:  # What a forked child inherits is not the child's to free.
        shared.__exit__()
