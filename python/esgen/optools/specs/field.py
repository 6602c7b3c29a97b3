"""YAML, JSON and plain Python data as fields that know their file, line and key."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NoReturn, cast

from gen_esb.diagnostics import InputError, Location, nearest_hint

_INTEGER = re.compile(r"[-+]?[0-9]{1,40}")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_BOOLEANS = {"true": True, "false": False}


class Unquoted(str):
    """A YAML scalar without quotes. Its reader decides what it is, so `no` and `1.10` can stay text."""


@dataclass(frozen=True, slots=True)
class OnLine:
    value: object
    line: int


class Field:
    """A value and its place. Each accessor returns the value as one type, or raises `InputError`."""

    __slots__ = ("key", "line", "path", "value")

    def __init__(self, value: object, key: str = "", path: str = "", line: int = 0) -> None:
        if isinstance(value, OnLine):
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
        return isinstance(self.value, bool) or (isinstance(self.value, Unquoted) and self.value.lower() in _BOOLEANS)

    @property
    def is_integer(self) -> bool:
        if isinstance(self.value, Unquoted):
            return bool(_INTEGER.fullmatch(self.value))
        return isinstance(self.value, int | Integral) and not isinstance(self.value, bool)

    @property
    def is_text(self) -> bool:
        """Whether this is a string that cannot be read as a number or a boolean."""
        if isinstance(self.value, Unquoted):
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
        if not self.is_integer:
            self._expected("an integer")
        value = int(cast(int, self.value))
        if not low <= value <= high:
            self._expected(f"an integer from {low} to {high}")
        return value

    def number(self, largest: float) -> float:
        value = self.value
        if isinstance(value, Unquoted) and _NUMBER.fullmatch(value):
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
            value = value.value if isinstance(value, OnLine) else value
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
        elif isinstance(self.value, str) and not isinstance(self.value, Unquoted):
            found = f"the text {self.value[:60]!r}"
        else:
            found = str(self.value)[:60]
        self.fail(f"expected {what}, found {found}")


def suggest(word: str, choices: Collection[str]) -> str:
    """The end of a message about an unknown word: the nearest choice, or all of a few."""
    listing = f"; expected one of: {', '.join(choices)}" if 0 < len(choices) <= 40 else ""
    return nearest_hint(word, choices) or listing
