"""Spec files: loading one, and what the top level of every kind holds."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from esgen.optools.specs.field import Field, suggest
from esgen.optools.specs.yaml_text import parse_yaml
from gen_esb.diagnostics import InputError, Location
from gen_esb.files import read_json, read_text
from gen_esb.schema.model import Operator

SPEC_VERSION = 1


def spec_entries(document: Field) -> list[Field]:
    """The operators of a spec file. A file without `version` is version 1, now and in later releases."""
    if not document.is_mapping:
        document.fail("a spec is a mapping whose key 'ops' lists the operators")
    for key, version in document.entries().items():  # First, since a later version may have other keys.
        if key.lower() == "version" and version.integer(1) > SPEC_VERSION:
            version.fail(f"this ESGen reads specs up to version {SPEC_VERSION}; upgrade it")
    entries = document.record(["ops"], ["version"])["ops"]
    return entries.items() or entries.fail("the list is empty")


def find_operator(name: Field, operators: Mapping[str, Operator]) -> Operator:
    if name.text() not in operators:
        name.fail(f"no prototype declares '{name.text()}'{suggest(name.text(), operators)}")
    return operators[name.text()]


def load(path: Path) -> Field:
    """Reads JSON from a `.json` file, and YAML from any other."""
    return load_json(path) if path.suffix.lower() == ".json" else parse_yaml(read_text(path), path)


def load_json(path: Path) -> Field:
    def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        mapping: dict[str, object] = {}
        for key, value in pairs:
            if key in mapping:
                raise InputError(f"the key '{key}' appears twice in one object", Location(str(path)))
            mapping[key] = value
        return mapping

    return Field(read_json(path, without_repeats), path=str(path))
