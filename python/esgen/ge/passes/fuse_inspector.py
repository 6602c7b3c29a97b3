"""`ge.passes.fuse_inspector`."""

from esgen.passes import FuseCheckResult, can_fuse, report_fuse
