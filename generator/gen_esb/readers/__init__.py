"""Reads operator prototypes from text: REG_OP headers, Ascend C OpDef classes and history registries."""

from gen_esb.readers.catalog import Catalog, Skipped, read_operators

__all__ = ["Catalog", "Skipped", "read_operators"]
