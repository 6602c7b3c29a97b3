"""Keeps the number of ONNX Runtime's threads level, and survives `fork`."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from threading import RLock
from typing import Any
from weakref import WeakKeyDictionary, WeakSet


class PooledSessions:
    """Each of these sessions has a pool of threads, so only the last few that were used stay loaded.

    ONNX Runtime can share one pool, but then forces it on every other user in the process.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self._by_owner: WeakKeyDictionary[object, Any] = WeakKeyDictionary()
        self._alive: WeakSet[Any] = WeakSet()  # With those that are evicted, but still running.
        self._lock = RLock()
        os.register_at_fork(before=self._hold, after_in_parent=self._release, after_in_child=self._abandon)

    def get(self, owner: object, load: Callable[[], Any]) -> Any:
        """The session of `owner`. It is freed with its owner at the latest."""
        with self._lock:
            session = self._by_owner.pop(owner, None) or load()
            self._alive.add(session)
            self._by_owner[owner] = session
            for oldest in list(self._by_owner)[: -self._most]:
                del self._by_owner[oldest]
            return session

    def _hold(self) -> None:
        self._lock.acquire()

    def _release(self) -> None:
        self._lock.release()

    def _abandon(self) -> None:
        # The threads did not come along. Freeing a session would wait for them for ever, also as Python exits.
        for session in self._alive:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))
        self._by_owner.clear()
        self._alive.clear()
        self._lock = RLock()
