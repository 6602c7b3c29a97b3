"""Gathers the definitions of several sources and settles which one counts for each operator."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gen_esb.compatibility import Impact, changes
from gen_esb.diagnostics import InputError, Location, SeveralErrors, Warn, warn_on_stderr
from gen_esb.readers.definition import Definition, Form, Kernels, UnsupportedError
from gen_esb.readers.sources import SourceReader
from gen_esb.rules.library import with_rules
from gen_esb.schema.model import Operator

_HOW_TO_SETTLE = (
    "Name the file or folder that should win before the others, "
    "leave files out with --ignore_protos, or leave operators out with --exclude_ops."
)


@dataclass(frozen=True, slots=True)
class Skipped:
    """An operator that is left out, and why."""

    name: str
    reason: str
    location: Location


@dataclass(frozen=True, slots=True)
class Catalog:
    """The operators of some sources, and what became of the others."""

    operators: dict[str, Operator]  # Sorted by name.
    skipped: tuple[Skipped, ...]
    names: frozenset[str]  # Of every operator seen, wanted or not.
    files: tuple[Path, ...]  # Each file that was read, folder that was listed, and path that was looked for in vain.
    inactive: tuple[Skipped, ...] = ()  # Operators that stand only where a conditional leaves them out.
    definitions: Mapping[str, Sequence[tuple[int, Definition]]] = field(default_factory=dict, repr=False, compare=False)

    def why_absent(self, name: str | None = None) -> str:
        """What to append to the message that this operator, or any, is not there."""
        found = [each for each in self.inactive if name in (None, each.name)]
        return "".join(f"\n{each.location}: {each.name} is {each.reason}" for each in found[:5])

    def kernels(self, name: str) -> Kernels:
        """What the operator's Ascend C classes declare, also where a REG_OP counts as its prototype."""
        definitions = reversed(self.definitions.get(name, ()))
        return {chip: ports for _, each in definitions for chip, ports in each.read_kernels().items()}


def read_operators(
    sources: Sequence[Path],
    *,
    only: Collection[str] | None = None,
    exclude: Collection[str] = (),
    ignore: Sequence[str] = (),
    include_dirs: Sequence[Path] = (),
    defines: Mapping[str, str | None] | None = None,
    strict: bool = False,
    tolerant: bool = False,
    warn: Warn = warn_on_stderr,
) -> Catalog:
    """Reads prototypes of any form, and folders of them; an earlier source overrides a later one.

    `only` and `exclude` select operators by name, and faults in the others do not count. `ignore` holds glob
    patterns for what to leave out of folders. A macro in `defines` whose value is None is known to be undefined.
    An operator that is lost through no fault of its text causes a warning, or is an error if `strict`. With
    `tolerant`, faults and conflicts draw warnings too.
    """
    reader = SourceReader(include_dirs, defines or {}, ignore, warn)
    found: dict[str, list[tuple[int, Definition]]] = {}
    warnings: list[tuple[str, Location | None]] = []  # Held back, so that they do not bury errors.
    for priority, source in enumerate(sources):
        others = len(reader.losses) + len(reader.rule_files)
        definitions = reader.read(source)
        has_nothing = not definitions and others == len(reader.losses) + len(reader.rule_files)
        if has_nothing and len(sources) > 1 and source.is_dir():
            warnings.append(("no prototypes here", Location(str(source))))
        for definition in definitions:
            found.setdefault(definition.name, []).append((priority, definition))

    operators, skipped = {}, []
    errors = [*reader.faults, *reader.losses] if strict else [] if tolerant else [*reader.faults]
    warnings += [(each.cause, each.location) for each in reader.faults + reader.losses]
    conflicts: list[str] = []
    for name in sorted((found.keys() if only is None else found.keys() & only) - set(exclude)):
        winner = _choose(found[name], None if tolerant else conflicts, warnings)
        if isinstance(winner.result, Operator):
            operators[name] = winner.result
        elif tolerant or (isinstance(winner.result, UnsupportedError) and not strict):
            skipped.append(Skipped(name, winner.result.cause, winner.result.location or winner.location))
        else:
            errors.append(winner.result)
    if conflicts:
        errors.append(InputError("\n".join(["operators have conflicting definitions:", *conflicts, _HOW_TO_SETTLE])))
    if errors:
        raise SeveralErrors(errors)
    inactive = [Skipped(name, *why) for name, why in sorted(reader.inactive.items()) if name not in found]
    operators, rule_files, unused_rules = with_rules(operators, {*found, *reader.inactive}, reader.rule_files)
    if unused_rules and strict:
        raise SeveralErrors(unused_rules)
    warnings += [(each.cause, each.location) for each in unused_rules]
    for cause, location in [*warnings, *_case_mismatches(found, operators)]:
        warn(cause, location)
    for skip in skipped:
        warn(f"{skip.name} is skipped: {skip.reason}", skip.location)
    return Catalog(operators, tuple(skipped), frozenset(found), (*reader.files, *rule_files), tuple(inactive), found)


def _case_mismatches(
    found: Mapping[str, list[tuple[int, Definition]]], wanted: Collection[str]
) -> Iterator[tuple[str, Location]]:
    """CANN has pairs of REG_OPs that differ only in case, but a class beside such a REG_OP is meant to be its own."""
    best = {name: min([each for _, each in group], key=lambda each: each.form) for name, group in found.items()}
    first: dict[str, Definition] = {}
    for definition in sorted(best.values(), key=lambda each: each.form):
        twin = first.setdefault(definition.name.lower(), definition)
        if twin.form is not definition.form and (definition.name in wanted or twin.name in wanted):
            cause = f"{definition.name} differs only in case from {twin.name} at {twin.location}"
            yield f"{cause}; to GE they are two operators", definition.location


def _choose(
    candidates: list[tuple[int, Definition]], conflicts: list[str] | None, warnings: list[tuple[str, Location | None]]
) -> Definition:
    """Without a list for `conflicts`, the first of two rivals wins."""
    (priority, winner), *others = sorted(candidates, key=lambda candidate: (candidate[1].form, candidate[0]))
    if not isinstance(winner.result, Operator):
        return winner
    for other_priority, other in others:
        is_guarded = bool(winner.guard) and other.guard == winner.guard
        is_rival = other.form is winner.form and other_priority == priority and not is_guarded
        if not isinstance(other.result, Operator):
            if is_rival and conflicts is not None:
                return other
        elif difference := _difference(winner.result, other.result):
            if is_rival and conflicts is not None:
                conflicts.append(f"  {winner.name}: {difference}\n    {winner.location}\n    {other.location}")
            else:
                what = "OpDef" if other.form in (Form.OP_DEF, Form.AICPU_OP_DEF) else "definition"
                cause = f"this {what} of {other.name} gives way to {winner.location}; here, {difference}"
                warnings.append((cause, other.location))
    return winner


def _difference(first: Operator, second: Operator) -> str:
    found = [change.description for change in changes(first, second) if change.impact > Impact.TYPES]
    return "".join(found[:1]) + (f" (and {len(found) - 1} more)" if len(found) > 1 else "")
