"""YAML, JSON and plain Python data as fields that know their file, line and key."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from io import StringIO
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, cast

from gen_esb.diagnostics import InputError, Location, nearest_hint
from gen_esb.files import read_json, read_text
from gen_esb.model import Operator

if TYPE_CHECKING:
    from ruamel.yaml.nodes import Node

SPEC_VERSION = 1
MAX_YAML_LENGTH = 4 << 20

_INTEGER = re.compile(r"[-+]?[0-9]{1,40}")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_BOOLEANS = {"true": True, "false": False}


class _Unquoted(str):
    """A YAML scalar without quotes. Its reader decides what it is, so `no` and `1.10` can stay text."""


@dataclass(frozen=True, slots=True)
class _OnLine:
    value: object
    line: int


class Field:
    """A value and its place. Each accessor returns the value as one type, or raises `InputError`."""

    __slots__ = ("key", "line", "path", "value")

    def __init__(self, value: object, key: str = "", path: str = "", line: int = 0) -> None:
        if isinstance(value, _OnLine):
            line, value = value.line, value.value
        elif hasattr(value, "tolist"):  # NumPy's arrays and scalars.
            value = value.tolist()
        self.value = value
        self.key = key
        self.path = path
        self.line = line

    @property
    def location(self) -> Location | None:
        return Location(self.path, self.line) if self.path else None

    @property
    def is_null(self) -> bool:
        return self.value is None

    @property
    def is_list(self) -> bool:
        return isinstance(self.value, list | tuple | range)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.value, Mapping)

    @property
    def is_boolean(self) -> bool:
        return isinstance(self.value, bool) or (isinstance(self.value, _Unquoted) and self.value.lower() in _BOOLEANS)

    @property
    def is_text(self) -> bool:
        """Whether this is a string that cannot be read as a number or a boolean."""
        if isinstance(self.value, _Unquoted):
            return not self.is_boolean and not _NUMBER.fullmatch(self.value)
        return isinstance(self.value, str)

    def explain(self, cause: str) -> str:
        return f"{self.key}: {cause}" if self.key else cause

    def fail(self, cause: str) -> NoReturn:
        raise InputError(self.explain(cause), self.location) from None

    def text(self) -> str:
        if not isinstance(self.value, str):
            self._expected("text")
        if not self.value.isascii() and re.search("[\ud800-\udfff]", self.value):
            self.fail("the text has half of a surrogate pair, which UTF-8 cannot hold")
        return str(self.value)

    def boolean(self) -> bool:
        if not self.is_boolean:
            self._expected("true or false")
        return _BOOLEANS[str(self.value).lower()]

    def integer(self, low: int = -(2**63), high: int = 2**63 - 1) -> int:
        value = self.value
        if isinstance(value, _Unquoted) and _INTEGER.fullmatch(value):
            value = int(value)
        if isinstance(value, bool) or not isinstance(value, int | Integral):
            self._expected("an integer")
        if not low <= int(value) <= high:
            self._expected(f"an integer from {low} to {high}")
        return int(value)

    def number(self, largest: float) -> float:
        value = self.value
        if isinstance(value, _Unquoted) and _NUMBER.fullmatch(value):
            value = float(value)
        if isinstance(value, bool) or not isinstance(value, float | Real):
            self._expected("a finite number")
        if not abs(cast(float, value)) <= largest:  # Also refuses NaN, and an integer too large to convert.
            self._expected(f"a number from {-largest:.8g} to {largest:.8g}")
        return float(value)

    def items(self) -> list[Field]:
        if not isinstance(self.value, list | tuple | range):
            self._expected("a list")
        return [Field(item, f"{self.key}[{index}]", self.path, self.line) for index, item in enumerate(self.value)]

    def entries(self) -> dict[str, Field]:
        """A mapping whose keys the user chooses. Null counts as empty, as in a YAML key with nothing under it."""
        if self.value is None:
            return {}
        if not isinstance(self.value, Mapping):
            self._expected("a mapping")
        prefix = f"{self.key}." if self.key else ""
        return {str(key): Field(item, f"{prefix}{key}", self.path, self.line) for key, item in self.value.items()}

    def record(self, required: Collection[str], optional: Collection[str] = ()) -> dict[str, Field]:
        """A mapping with known keys, in any letter case. Keys set to null are left out."""
        fields: dict[str, Field] = {}
        for key, field in self.entries().items():
            if key.lower() not in required and key.lower() not in optional:
                field.fail(f"unknown key{suggest(key, [*required, *optional])}")
            if key.lower() in fields:
                field.fail("this key appears twice")
            if not field.is_null:
                fields[key.lower()] = field
        self.require(fields, required)
        return fields

    def plain(self) -> Any:
        """Lists, dicts and scalars without their places. A value that aliases share is converted once."""
        converted: dict[int, object] = {}

        def convert(value: object) -> object:
            value = value.value if isinstance(value, _OnLine) else value
            if id(value) not in converted:
                if isinstance(value, Mapping):
                    converted[id(value)] = {key: convert(item) for key, item in value.items()}
                elif isinstance(value, list | tuple):
                    converted[id(value)] = [convert(item) for item in value]
            return converted.get(id(value), value)

        return convert(self.value)

    def require(self, fields: Collection[str], keys: Iterable[str]) -> None:
        for key in keys:
            if key not in fields:
                self.fail(f"the key '{key}' is missing")

    def _expected(self, what: str) -> NoReturn:
        if self.is_list or self.is_mapping:
            found = "a list" if self.is_list else "a mapping"
        elif self.value is None:
            found = "nothing"
        elif isinstance(self.value, str) and not isinstance(self.value, _Unquoted):
            found = f"the text {self.value[:60]!r}"
        else:
            found = str(self.value)[:60]
        self.fail(f"expected {what}, found {found}")


def suggest(word: str, choices: Collection[str]) -> str:
    """The end of a message about an unknown word: the nearest choice, or all of a few."""
    listing = f"; expected one of: {', '.join(choices)}" if 0 < len(choices) <= 40 else ""
    return nearest_hint(word, choices) or listing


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


def parse_yaml(text: str, path: Path) -> Field:
    return from_node(compose_yaml(text, path), path)


def compose_yaml(text: str, path: Path) -> Node | None:
    """The syntax tree, whose nodes know their span in the text. Tags are never acted on."""
    from ruamel.yaml import YAML  # Slow to import, and JSON does without it.
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    if len(text) > MAX_YAML_LENGTH:
        raise InputError(f"larger than the limit of {MAX_YAML_LENGTH >> 20} MiB for YAML", Location(str(path)))
    try:
        root: Node | None = YAML(typ="safe", pure=True).compose(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark
        cause = f"not valid YAML: {', '.join(filter(None, [error.context, error.problem]))}"
        line = (text[mark.index - mark.column :].splitlines() or [""])[0][:200]
        if "flow" in cause and re.search(r"\w\[", line):
            cause += "; inside [...] and {...}, put quotes around a rule such as x[0]"
        raise InputError(cause, Location(str(path), mark.line + 1, mark.column + 1), line) from None
    except YAMLError as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}", Location(str(path))) from None
    except RecursionError:
        raise InputError("the YAML is nested too deeply", Location(str(path))) from None
    except (AssertionError, KeyError, OverflowError, ValueError):  # ruamel.yaml lets these two faults escape.
        raise InputError("not valid YAML: a bad %YAML version or \\U escape", Location(str(path))) from None
    return root


def from_node(root: Node | None, path: Path) -> Field:
    converted: dict[int, _OnLine | None] = {}  # Each node once, however many aliases name it.

    def fail(cause: str, node: Node) -> NoReturn:
        raise InputError(cause, Location(str(path), node.start_mark.line + 1))

    def convert(node: Node) -> _OnLine:
        if id(node) not in converted:
            converted[id(node)] = None
            converted[id(node)] = _OnLine(value_of(node), node.start_mark.line + 1)
        return converted[id(node)] or fail("this value contains itself", node)

    def value_of(node: Any) -> object:
        if node.id == "sequence":
            return [convert(item) for item in node.value]
        if node.id == "mapping":
            return mapping_of(node)
        if node.style:
            return node.value
        return None if node.tag.endswith(":null") else _Unquoted(node.value)

    def mapping_of(node: Node) -> dict[str, object]:
        own: dict[str, object] = {}
        merged: dict[str, object] = {}
        for key, value in node.value:
            if key.id != "scalar":
                fail("a key must be plain text", key)
            if key.tag.endswith(":merge"):
                for source in value.value if value.id == "sequence" else [value]:
                    mapping = convert(source).value
                    merged = (mapping if isinstance(mapping, dict) else fail("<< takes mappings", key)) | merged
            elif key.value in own:
                fail(f"the key '{key.value}' appears twice", key)
            else:
                own[key.value] = _OnLine(convert(value).value, key.start_mark.line + 1)
        return merged | own

    try:
        return Field(convert(root) if root else None, path=str(path))
    except RecursionError:
        raise InputError("the YAML is nested too deeply", Location(str(path))) from None


def dump_yaml(data: object) -> str:
    """Block style, except for tuples and `Inline` mappings, which take one line. YAML 1.1 reads it the same way."""
    from ruamel.yaml import YAML
    from ruamel.yaml.comments import CommentedMap, CommentedSeq
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    def styled(value: object) -> object:
        if isinstance(value, dict | list | tuple):
            node: Any
            if isinstance(value, dict):
                node = CommentedMap((styled(key), styled(item)) for key, item in value.items())
            else:
                node = CommentedSeq(map(styled, value))
            if isinstance(value, tuple | Inline):
                node.fa.set_flow_style()
            return node
        if isinstance(value, str) and (value.lower() in ("yes", "no", "on", "off") or not value.isprintable()):
            return DoubleQuotedScalarString(value)
        return value

    yaml = YAML()
    yaml.width = math.inf  # type: ignore[assignment]
    yaml.indent(mapping=2, sequence=4, offset=2)
    stream = StringIO()
    yaml.dump(styled(data), stream)
    return stream.getvalue()


class Inline(dict[str, object]):
    """A mapping that `dump_yaml` writes on one line."""
