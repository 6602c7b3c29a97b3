"""op_plugin_functions.yaml, edited as text so that all but our own keys stay byte for byte."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from esgen.optools.pytorch.binding import Binding
from esgen.optools.pytorch.entry import entry_of
from esgen.optools.specs.field import Field
from esgen.optools.specs.yaml_text import compose_yaml, dump_yaml, from_node
from gen_esb.diagnostics import InputError, Location

_BYTE_ORDER_MARK = "\ufeff"
_SECTIONS = ("official", "custom", "symint", "quant", "autograd")  # op-plugin needs each, even if empty.
_EMPTY_FILE = f"all_version: [{', '.join(f'v2.{minor}' for minor in range(1, 16))}]\n" + "".join(
    f"\n{section}: []\n" for section in _SECTIONS
)


@dataclass(frozen=True, slots=True)
class YamlEntry:
    section: str
    index: int
    source: Field


class FunctionsFile:
    def __init__(self, text: str, path: Path) -> None:
        self.text = text.removeprefix(_BYTE_ORDER_MARK)  # libyaml does not count it in a node's span.
        self.prefix = text[: len(text) - len(self.text)]
        self.root: Any = compose_yaml(self.text, path)
        self.document = from_node(self.root, path)
        sections = self.document.entries()
        self.document.require(sections, ["all_version", "custom"])
        self.all_versions = [version.text() for version in sections["all_version"].items()]
        self._entries: dict[str, list[YamlEntry]] = {}
        for section in _SECTIONS:
            items = sections[section].items() if section in sections and not sections[section].is_null else []
            for index, item in enumerate(items):
                item.require(item.entries(), ["func"])
                name = item.entries()["func"].text().partition("(")[0].strip()
                self._entries.setdefault(name, []).append(YamlEntry(section, index, item))

    @classmethod
    def read(cls, path: Path) -> FunctionsFile:
        try:
            return cls(path.read_bytes().decode(), path)  # Not as text, which would change the line ends.
        except OSError as error:
            raise InputError(f"cannot read: {error.strerror}", Location(str(path))) from None
        except UnicodeDecodeError:
            raise InputError("not UTF-8 text; save it as UTF-8", Location(str(path))) from None

    def entries(self, name: str) -> list[YamlEntry]:
        return self._entries.get(name, [])


@dataclass(frozen=True, slots=True)
class _Edit:
    start: int
    end: int
    text: str


def merge_entries(bindings: Iterable[Binding], path: str | PathLike[str]) -> str:
    """The file's text with the bindings' entries added or brought up to date. The file need not exist."""
    path = Path(path)
    file = FunctionsFile.read(path) if path.exists() else FunctionsFile(_EMPTY_FILE, path)
    custom_key, custom = _pairs(file.root).get("custom") or file.document.fail("'custom' must be a key of its own")
    expected: Any = file.document.plain()
    entries = expected["custom"] = expected["custom"] or []
    edits: list[_Edit] = []
    added = []
    for binding in bindings:
        binding.require_plain_aclnn_function()
        binding.require_rules()
        wanted = entry_of(binding, file.all_versions)
        if entry := _entry_to_update(file, binding):
            current = entries[entry.index]
            if binding.versions is None and "op_api" in current:
                del wanted["op_api"]
            changed = {key: value for key, value in wanted.items() if Field(value).plain() != current.get(key)}
            edits += _update(file.text, custom.value[entry.index], changed)
            current.update(Field(changed).plain())
        else:
            added.append(wanted)
    if added:
        edits += _append(file.text, custom_key, custom, added)
        entries += Field(added).plain()
    if not edits:
        return file.prefix + file.text

    text = file.prefix + _apply(file.text, edits)
    try:
        intact = FunctionsFile(text, path).document.plain() == expected
    except InputError:
        intact = False
    if not intact:
        raise InputError("cannot edit 'custom' safely; write it in block style, without aliases", Location(str(path)))
    return text


def _entry_to_update(file: FunctionsFile, binding: Binding) -> YamlEntry | None:
    entries = file.entries(binding.name)
    for entry in entries:
        if entry.section != "custom":
            entry.source.fail(f"{binding.name} is already under '{entry.section}'; give the operator another name")
        if entry is not entries[0]:
            entry.source.fail(f"{binding.name} has several entries; keep one, or give the operator another name")
        block = entry.source.entries().get("gen_opapi")
        if block is None:
            entry.source.fail(f"{binding.name} has C++ written by hand; remove that and this entry to generate it")
        block.require(block.entries(), ["exec"])
        function = block.entries()["exec"].text().partition(",")[0].strip()
        if function != binding.aclnn_function:
            entry.source.fail(f"{binding.name} is taken by {function}; remove this entry, or choose another name")
    return entries[0] if entries else None


def _pairs(mapping: Any) -> dict[str, tuple[Any, Any]]:
    return {key.value: (key, value) for key, value in mapping.value}


def _update(text: str, entry: Any, values: dict[str, object]) -> Iterator[_Edit]:
    pairs = _pairs(entry)
    indent = " " * entry.value[0][0].start_mark.column
    for name, value in values.items():
        lines = textwrap.indent(dump_yaml({name: value}).rstrip("\n"), indent)
        if name in pairs:
            key, old = pairs[name]
            start, end = key.start_mark.index, _end(text, old)
            comments = "".join(f"{comment}\n{indent}" for comment in _comments(text, start, end, old))
            yield _Edit(start, end, comments + lines.lstrip())
        else:
            end = _line_end(text, _end(text, entry))
            yield _Edit(end, end, f"\n{lines}")


def _append(text: str, key: Any, section: Any, entries: list[dict[str, object]]) -> Iterator[_Edit]:
    blocks = "\n".join(textwrap.dedent(dump_yaml([entry])) for entry in entries).rstrip("\n")
    if section.id == "sequence" and section.value:
        end = _line_end(text, _end(text, section))
        yield _Edit(end, end, "\n\n" + textwrap.indent(blocks, " " * section.start_mark.column))
        return
    end = key.end_mark.index
    if section.id == "sequence" or section.value:  # `[]` or `null`, which gives way.
        end = section.end_mark.index
        yield _Edit(key.end_mark.index, end, ":")
    end = _line_end(text, end)
    yield _Edit(end, end, "\n" + textwrap.indent(blocks, "  "))


def _end(text: str, node: Any) -> int:
    """Where the node's own text ends. A block's end mark lies after the comments that follow it."""
    while node.id != "scalar" and not node.flow_style:
        node = node.value[-1][1] if node.id == "mapping" else node.value[-1]
    end: int = node.end_mark.index
    while text[end - 1].isspace():
        end -= 1
    return end


def _line_end(text: str, index: int) -> int:
    line_break = re.compile("[\r\n]").search(text, index)
    return line_break.start() if line_break else len(text)


def _comments(text: str, start: int, end: int, node: Any) -> list[str]:
    """The comments between the scalars of a node."""
    spans, nodes, seen = [(end, end)], [node], set()
    while nodes:
        if id(node := nodes.pop()) in seen:
            continue
        seen.add(id(node))
        if node.id == "scalar":
            spans.append((node.start_mark.index, node.end_mark.index))
        else:
            nodes += [child for item in node.value for child in (item if node.id == "mapping" else [item])]
    comments = []
    for span_start, span_end in sorted(spans):
        comments += re.findall("#[^\r\n]*", text[start : min(span_start, end)])
        start = max(start, span_end)
    return comments


def _apply(text: str, edits: list[_Edit]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    parts, position = [], 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        parts += [text[position : edit.start], edit.text.replace("\n", newline)]
        position = edit.end
    return "".join([*parts, text[position:]])
