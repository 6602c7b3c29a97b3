"""Reads the argument dumps that CANN writes for operator calls."""

from esgen.optools.dumpargs import Record, read_dump

__all__ = ["Record", "read_dump"]
