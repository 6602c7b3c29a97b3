"""Compares a module with its history: which operators need overloads, and what cannot stay compatible."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gen_esb.compatibility import Impact, changes, is_compatible
from gen_esb.diagnostics import Warn
from gen_esb.history import overloads
from gen_esb.history.window import Snapshot
from gen_esb.schema.model import Operator
from gen_esb.signatures.cpp import OverloadSet


class _Form(NamedTuple):
    op: Operator
    version: str
    in_window: bool


def plan_module(operators: Sequence[Operator], snapshots: Sequence[Snapshot], warn: Warn) -> dict[str, OverloadSet]:
    """Plans for the operators that have changed."""
    names = {op.name for op in operators}
    plans = {}
    for op in operators:
        forms = [
            _Form(snapshot.operators[op.name], snapshot.version, snapshot.in_window)
            for snapshot in snapshots
            if op.name in snapshot.operators
        ]
        if any(form.op != op for form in forms):
            plans[op.name] = _plan([*forms, _Form(op, "", True)], names)
            for warning in plans[op.name].warnings:
                warn(f"{op.name}: {warning}", op.location)
    return plans


def report_removed(known: Collection[str], snapshots: Sequence[Snapshot], warn: Warn) -> None:
    last_seen = {name: snapshot.version for snapshot in snapshots if snapshot.in_window for name in snapshot.names}
    removed: dict[str, list[str]] = {}
    for name in sorted(last_seen.keys() - known):
        removed.setdefault(last_seen[name], []).append(name)
    for version, names in removed.items():
        warn(f"calls written for release {version} cannot be kept for removed operators: {', '.join(names)}", None)


def _plan(forms: list[_Form], names: Collection[str]) -> OverloadSet:
    chain, others = _split(forms)
    kept = [form for form in chain if form.in_window]
    planned = overloads.plan([form.op for form in kept], names)
    warnings = _warnings(kept, others)

    retired = overloads.plan([form.op for form in chain], names) if len(kept) < len(chain) else []
    while others:
        chain, others = _split(others)
        retired += overloads.plan([form.op for form in chain], names)
    planned = [overloads.guard_moved_builder(overload, [form.op for form in forms]) for overload in planned]
    return OverloadSet([overloads.refuse_old_numbers(overload, retired) for overload in reversed(planned)], warnings)


def _split(forms: list[_Form]) -> tuple[list[_Form], list[_Form]]:
    """The forms that lead to the last one by compatible steps, and the others; both oldest first."""
    chain, others = [forms[-1]], []
    for form in reversed(forms[:-1]):
        if is_compatible(form.op, chain[-1].op):
            chain.append(form)
        else:
            others.append(form)
    return chain[::-1], others[::-1]


def _warnings(kept: list[_Form], others: list[_Form]) -> list[str]:
    found: dict[str, str] = {}  # By cause, so that only the last release with that cause is named.
    for form in others:
        if form.in_window:
            # A form can fit the current one and still clash with a release between them.
            clashes = (changes(form.op, later.op) for later in reversed(kept))
            broken = ([change.description for change in step if change.impact is Impact.BROKEN] for step in clashes)
            cause = "; ".join(next((step for step in broken if step), ["it does not fit the releases after it"]))
            found[cause] = f"calls written for release {form.version} cannot be kept: {cause}"
    for form in kept:
        for change in changes(form.op, kept[-1].op):
            if change.impact is Impact.DEFAULT:
                found[change.description] = (
                    f"calls written for release {form.version} may change meaning: {change.description}"
                )
    return list(found.values())
