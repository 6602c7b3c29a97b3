"""How an operator changed between two definitions, and whether code written for the old one still works."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum

from gen_esb.schema.model import Attr, Operator, Port, PortKind, Subgraph, format_default

_Member = Port | Attr | Subgraph


class Impact(IntEnum):
    """From the least to the most harmful."""

    TYPES = 1  # Only the text of a port's data types differs; no signature does.
    EXTENDED = 2  # An optional input or an optional attribute was appended.
    DEFAULT = 3  # Old calls compile, but graphs do not store defaults, so they and saved graphs change meaning.
    BROKEN = 4


@dataclass(frozen=True, slots=True)
class Change:
    impact: Impact
    description: str


class Verdict(Enum):
    """What happened to an operator between two releases, the worst first."""

    REMOVED = "removed"
    BROKEN = "broken"
    DEFAULT_CHANGED = "default_changed"
    EXTENDED = "extended"
    TYPES_CHANGED = "types_changed"
    ADDED = "added"


_VERDICTS = {
    Impact.BROKEN: Verdict.BROKEN,
    Impact.DEFAULT: Verdict.DEFAULT_CHANGED,
    Impact.EXTENDED: Verdict.EXTENDED,
    Impact.TYPES: Verdict.TYPES_CHANGED,
}


def compare(old: Mapping[str, Operator], new: Mapping[str, Operator]) -> dict[Verdict, dict[str, list[Change]]]:
    """Each operator that differs, with all its changes, under the verdict of its worst change."""
    report: dict[Verdict, dict[str, list[Change]]] = {verdict: {} for verdict in Verdict}
    for name in sorted(old.keys() | new.keys()):
        if name not in old or name not in new:
            report[Verdict.ADDED if name in new else Verdict.REMOVED][name] = []
        elif found := changes(old[name], new[name]):
            report[_VERDICTS[max(change.impact for change in found)]][name] = found
    return report


def changes(old: Operator, new: Operator) -> list[Change]:
    if old == new:
        return []
    return [
        *_compare("input", old.inputs, new.inputs),
        *_compare("output", old.outputs, new.outputs),
        *_compare("attribute", old.attrs, new.attrs),
        *_compare("subgraph", old.subgraphs, new.subgraphs),
    ]


def is_compatible(old: Operator, new: Operator) -> bool:
    """Whether every call written for `old` can be kept compiling."""
    return all(change.impact < Impact.BROKEN for change in changes(old, new))


def _compare(noun: str, old: Sequence[_Member], new: Sequence[_Member]) -> Iterator[Change]:
    before, after = ({member.name: member for member in members} for members in (old, new))
    for name, member in before.items():
        if name in after:
            yield from _compare_member(f"{noun} {name}", member, after[name])
        else:
            yield Change(Impact.BROKEN, f"{noun} {name} was removed")
    kept = [name for name in after if name in before]
    if kept != [name for name in before if name in after]:
        yield Change(Impact.BROKEN, f"the {noun}s were reordered to {', '.join(kept)}")
    last_kept = max((position for position, member in enumerate(new) if member.name in before), default=-1)
    for position, member in enumerate(new):
        if member.name not in before:
            kind = _kind(member)
            if position < last_kept:
                yield Change(Impact.BROKEN, f"{kind} {noun} {member.name} was inserted before {kept[-1]}")
            else:
                impact = Impact.EXTENDED if kind == PortKind.OPTIONAL.value else Impact.BROKEN
                yield Change(impact, f"{kind} {noun} {member.name} was added")


def _compare_member(subject: str, old: _Member, new: _Member) -> Iterator[Change]:
    if _kind(old) != _kind(new):
        yield Change(Impact.BROKEN, f"{subject} changed from {_kind(old)} to {_kind(new)}")
    if isinstance(old, Port) and isinstance(new, Port) and old.dtype != new.dtype:
        yield Change(Impact.TYPES, f"the types of {subject} changed from {old.dtype or '?'} to {new.dtype or '?'}")
    if isinstance(old, Attr) and isinstance(new, Attr):
        if old.type is not new.type:
            yield Change(Impact.BROKEN, f"{subject} changed from {old.type.value} to {new.type.value}")
        elif not old.required and not new.required and old != new:
            defaults = f"from {format_default(old)} to {format_default(new)}"
            yield Change(Impact.DEFAULT, f"the default of {subject} changed {defaults}")


def _kind(member: _Member) -> str:
    if isinstance(member, Port):
        return member.kind.value
    if isinstance(member, Attr):
        return "required" if member.required else "optional"
    return "dynamic" if member.dynamic else "static"
