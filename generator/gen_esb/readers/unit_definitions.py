"""What one translation unit defines, and what it may have lost."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from gen_esb.diagnostics import InputError, Location, Warn
from gen_esb.readers.cpp.constants import Constants
from gen_esb.readers.cpp.unit import Segment, Unit
from gen_esb.readers.definition import Definition
from gen_esb.readers.reg_op import read_reg_ops

_NAMED_OPERATOR = re.compile(r"\b(?:REG_OP|OP_ADD)\s*\(\s*(\w+)\s*[,)]")
_MACRO_CALL = re.compile(r"\n[ \t]*([A-Z][A-Z0-9_]+)[ \t]*\(")
# CANN and other libraries have macros that stand alone and register other things.
_OTHER_MACROS = re.compile(
    r"^(?:REG_OP$|OP_ADD$|ACL_|ASCENDC_|IMPL|INFER|VERIFY|PYBIND|TORCH|TEST|REG(?:ISTER)?_(?!(?:.*_)?OP(?:DEF)?$))"
    r"|TILING|_(?:REG|REGISTER|IMPL)$"
)


def could_define_operators(macro: str) -> bool:
    """Judges a macro that stands alone by its name, when its definition was not found."""
    return macro.isupper() and not _OTHER_MACROS.search(macro)


class UnitReader:
    def __init__(self, unit: Unit, warn: Warn) -> None:
        self._unit = unit
        self._warn = warn
        self._constants = Constants(unit)

    def read(self, *, own: bool) -> Iterator[Definition | InputError]:
        """Those of the file itself, or those of the headers that it includes. An error on its own tells of a loss."""
        unit = self._unit
        groups = [list(group) for is_own, group in groupby(unit.segments(), self._is_own) if is_own == own]
        spans = [(group[0][0], group[-1][1]) for group in groups]
        for start, end in spans:
            yield from read_reg_ops(self._constants, start, end, self._warn)
        if "OP_ADD" in unit.code:
            from gen_esb.readers.op_def import read_op_defs  # Headers do not pay for the import.

            yield from read_op_defs(self._constants, spans, self._warn)

    def _is_own(self, span: tuple[int, int, Segment]) -> bool:
        return span[2].owner is self._unit.main

    def unexpanded_macros(self) -> Iterator[InputError]:
        """The first macro of the file that stands where an operator could, and could not be expanded."""
        unit = self._unit
        yield from [InputError(f"operators may be lost: {each.cause}", each.location) for each in unit.failures[:1]]
        if not unit.missing or not any(map(could_define_operators, _MACRO_CALL.findall(unit.code))):
            return
        for offset, name in self._constants.scopes.bare_calls:
            if could_define_operators(name) and unit.segment_at(offset).owner is unit.main:
                yield unit.error(f"the macro {name} may define operators, but {unit.missing[0]}", offset)
                return

    def inactive(self) -> Iterator[tuple[str, tuple[str, Location]]]:
        """The operators that a conditional leaves out, with the reason and its place."""
        for each in self._unit.inactive:
            for match in _NAMED_OPERATOR.finditer(each.source.code, each.start, each.end):
                line = " ".join(each.source.code[each.directive : each.start].partition("\n")[0].split())[:120]
                if line != "#if 0":
                    reason = f"left out by `{line}`; choose the branch with --define"
                    yield match[1], (reason, each.source.location(each.directive))
