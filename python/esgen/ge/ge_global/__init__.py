"""`ge.ge_global`."""

from esgen.ge.ge_global.geapi import GeApi

__all__ = ["GeApi"]
