"""In other packages this is an extension; the table of `esgen.ops` is compiled into `esgen._core`."""

from esgen._core import builtin_table as table

__all__ = ["table"]
