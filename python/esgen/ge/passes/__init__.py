"""`ge.passes`. As in CANN, the decorator `pattern` hides the module of its name."""

from esgen.ge.passes.base import *
from esgen.ge.passes.fuse_inspector import *
from esgen.ge.passes.pattern import *
from esgen.ge.passes.registry import *
from esgen.ge.passes.replacement import *
