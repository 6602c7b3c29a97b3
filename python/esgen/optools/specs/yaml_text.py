"""YAML to fields and plain data to YAML, with PyYAML, which op-plugin reads its file with too."""

from __future__ import annotations

import re
import sys
import unicodedata
from pathlib import Path
from typing import Any, NoReturn

import yaml
from yaml.composer import Composer
from yaml.nodes import Node

from esgen.optools.specs.field import Field, OnLine, Unquoted
from gen_esb.diagnostics import InputError, Location

MAX_YAML_LENGTH = 4 << 20

_FALSE_SPACE = r"[^\S \t\n]|[\u200b-\u200d\u2060\ufeff]"  # Looks like a space or like nothing, and is text to YAML.
_MISPLACED_SPACE = re.compile(rf"(?:^-?|[:,]| )(?:{_FALSE_SPACE})|(?:{_FALSE_SPACE})$")


class Inline(dict[str, object]):
    """A mapping that `dump_yaml` writes on one line."""


def parse_yaml(text: str, path: Path) -> Field:
    return from_node(compose_yaml(text, path), path)


def compose_yaml(text: str, path: Path) -> Node | None:
    """The syntax tree, whose nodes know their span in the text. Tags are never acted on."""
    if len(text) > MAX_YAML_LENGTH:
        raise InputError(f"larger than the limit of {MAX_YAML_LENGTH >> 20} MiB for YAML", Location(str(path)))
    try:
        return _Composer(text).get_single_node()
    except yaml.MarkedYAMLError as error:
        mark: Any = error.problem_mark
        cause = f"not valid YAML: {', '.join(filter(None, [error.context, error.problem]))}"
        line = (text[mark.index - mark.column :].splitlines() or [""])[0][:200]
        before = text[: mark.index - mark.column].rstrip().rpartition("\n")[2]
        if odd := re.search(rf"\t|{_FALSE_SPACE}", line + before):
            cause += f"; {_use_a_space(odd[0])}"
        elif "flow" in cause and re.search(r"\w\[", line):
            cause += "; inside [...] and {...}, put quotes around a rule such as x[0]"
        raise InputError(cause, Location(str(path), mark.line + 1, mark.column + 1), line) from None
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}", Location(str(path))) from None
    except RecursionError:
        raise InputError("the YAML is nested too deeply", Location(str(path))) from None


def _use_a_space(character: str) -> str:
    name = "a tab" if character == "\t" else f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
    return f"{name} stands here, where YAML takes only plain spaces"


class _Composer(Composer, yaml.resolver.Resolver):
    """Composes libyaml's events in Python, because the composer in C overflows its stack on deep nesting."""

    def __init__(self, text: str) -> None:
        Composer.__init__(self)
        yaml.resolver.Resolver.__init__(self)
        parser = (yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader)(text)
        self.check_event, self.peek_event, self.get_event = parser.check_event, parser.peek_event, parser.get_event


def from_node(root: Node | None, path: Path) -> Field:
    converted: dict[int, OnLine | None] = {}  # Each node once, however many aliases name it.

    def fail(cause: str, node: Node) -> NoReturn:
        raise InputError(cause, Location(str(path), node.start_mark.line + 1))

    def check_spaces(node: Any) -> None:
        if not node.style and not node.value.isascii() and (odd := _MISPLACED_SPACE.search(node.value)):
            fail(_use_a_space(odd[0][-1]), node)

    def convert(node: Node) -> OnLine:
        if id(node) not in converted:
            converted[id(node)] = None
            converted[id(node)] = OnLine(value_of(node), node.start_mark.line + 1)
        return converted[id(node)] or fail("this value contains itself", node)

    def value_of(node: Any) -> object:
        if node.id == "sequence":
            return [convert(item) for item in node.value]
        if node.id == "mapping":
            return mapping_of(node)
        if node.style:
            return node.value
        check_spaces(node)
        return None if node.tag.endswith(":null") else Unquoted(node.value)

    def mapping_of(node: Node) -> dict[str, object]:
        own: dict[str, object] = {}
        merged: dict[str, object] = {}
        for key, value in node.value:
            if key.id != "scalar":
                fail("a key must be plain text", key)
            check_spaces(key)
            if key.tag.endswith(":merge"):
                for source in value.value if value.id == "sequence" else [value]:
                    mapping = convert(source).value
                    merged = (mapping if isinstance(mapping, dict) else fail("<< takes mappings", key)) | merged
            elif key.value in own:
                fail(f"the key '{key.value}' appears twice", key)
            else:
                own[key.value] = OnLine(convert(value).value, key.start_mark.line + 1)
        return merged | own

    try:
        return Field(convert(root) if root else None, path=str(path))
    except RecursionError:
        raise InputError("the YAML is nested too deeply", Location(str(path))) from None


def dump_yaml(data: object) -> str:
    """Block style, except for tuples and `Inline` mappings, which take one line."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)  # A list's dashes go further in than its key.

    def represent_data(self, data: object) -> Node:
        if isinstance(data, dict):
            return self.represent_mapping("tag:yaml.org,2002:map", data, flow_style=isinstance(data, Inline))
        if isinstance(data, list | tuple):
            return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=isinstance(data, tuple))
        if isinstance(data, str) and not data.isprintable():  # Other styles would spread it over lines.
            return self.represent_scalar("tag:yaml.org,2002:str", data, style='"')
        return super().represent_data(data)
