"""`ge.session`."""

from esgen.ge.error import GeError
from esgen.ge.session.session import Session

__all__ = ["GeError", "Session"]
