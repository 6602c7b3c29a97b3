"""`ge.session`."""

from esgen.ge.session.session import Session

__all__ = ["Session"]
