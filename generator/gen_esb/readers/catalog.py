"""Gathers the definitions of several sources and settles which one counts for each operator."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gen_esb.compatibility import Impact, changes
from gen_esb.diagnostics import InputError, Location, SeveralErrors, Warn, warn_on_stderr
from gen_esb.readers.definition import Definition, Form, UnsupportedError
from gen_esb.readers.sources import SourceReader
from gen_esb.schema.model import Operator
from gen_esb.schema.rules.library import with_rules

_HOW_TO_SETTLE = (
    "Name the file or folder that should win as an earlier --protos, "
    "leave files out with --ignore_protos, or leave operators out with --exclude_ops."
)


@dataclass(frozen=True, slots=True)
class Skipped:
    name: str
    reason: str
    location: Location


@dataclass(frozen=True, slots=True)
class Catalog:
    operators: dict[str, Operator]  # Sorted by name.
    skipped: tuple[Skipped, ...]
    names: frozenset[str]  # Of every operator seen, wanted or not.
    files: tuple[Path, ...]  # Every file read.


def read_operators(
    sources: Sequence[Path],
    *,
    only: Collection[str] | None = None,
    exclude: Collection[str] = (),
    ignore: Sequence[str] = (),
    include_dirs: Sequence[Path] = (),
    defines: Mapping[str, str] | None = None,
    strict: bool = False,
    warn: Warn = warn_on_stderr,
) -> Catalog:
    """Reads headers, Ascend C sources, registries and folders of them; an earlier source overrides a later one.

    `only` and `exclude` select operators by name, and faults in the others do not count. `ignore` holds glob
    patterns for what to leave out of folders. An operator that is valid but unsupported is skipped with a warning,
    or is an error if `strict`.
    """
    reader = SourceReader(include_dirs, defines or {}, ignore, warn)
    found: dict[str, list[tuple[int, Definition]]] = {}
    warnings: list[tuple[str, Location]] = []  # Held back, so that they do not bury errors.
    for priority, source in enumerate(sources):
        definitions = reader.read(source)
        if not definitions and len(sources) > 1 and source.is_dir():
            warnings.append(("no prototypes here; compiled libraries are not read", Location(str(source))))
        for definition in definitions:
            found.setdefault(definition.name, []).append((priority, definition))

    operators, skipped, errors = {}, [], []
    conflicts: list[str] = []
    for name in sorted((found.keys() if only is None else found.keys() & only) - set(exclude)):
        winner = _choose(found[name], conflicts, warnings)
        if isinstance(winner.result, Operator):
            operators[name] = winner.result
        elif isinstance(winner.result, UnsupportedError) and not strict:
            skipped.append(Skipped(name, winner.result.cause, winner.result.location or winner.location))
        else:
            errors.append(winner.result)
    if conflicts:
        errors.append(InputError("\n".join(["operators have conflicting definitions:", *conflicts, _HOW_TO_SETTLE])))
    if errors:
        raise SeveralErrors(errors)
    for cause, location in warnings:
        warn(cause, location)
    for skip in skipped:
        warn(f"{skip.name} is skipped: {skip.reason}", skip.location)
    operators, rule_files = with_rules(operators, found)
    return Catalog(operators, tuple(skipped), frozenset(found), (*reader.files, *rule_files))


def _choose(
    candidates: list[tuple[int, Definition]], conflicts: list[str], warnings: list[tuple[str, Location]]
) -> Definition:
    (priority, winner), *others = sorted(candidates, key=lambda candidate: (candidate[1].form, candidate[0]))
    if not isinstance(winner.result, Operator):
        return winner
    for other_priority, other in others:
        is_guarded = bool(winner.guard) and other.guard == winner.guard
        is_rival = other.form is winner.form and other_priority == priority and not is_guarded
        if not isinstance(other.result, Operator):
            if is_rival:
                return other
        elif difference := _difference(winner.result, other.result):
            if is_rival:
                conflicts.append(f"  {winner.name}: {difference}\n    {winner.location}\n    {other.location}")
            else:
                what = "definition" if other.form is Form.PROTOTYPE else "OpDef"
                cause = f"this {what} of {other.name} gives way to {winner.location}; here, {difference}"
                warnings.append((cause, other.location))
    return winner


def _difference(first: Operator, second: Operator) -> str:
    found = [change.description for change in changes(first, second) if change.impact > Impact.TYPES]
    return "".join(found[:1]) + (f" (and {len(found) - 1} more)" if len(found) > 1 else "")
