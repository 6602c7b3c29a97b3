"""Finds the comment that documents a definition."""

from __future__ import annotations

import re

from gen_esb.diagnostics import Warn
from gen_esb.readers.cpp.unit import Unit

_BLOCK_MARGIN = re.compile(r"\n[ \t]*\*+ ?")
_LINE_MARGIN = re.compile(r"^//[/!]* ?")
_FILE_BANNER = re.compile(r"\s*(?:Copyright|[\\@]file)\b")


def doc_comment(unit: Unit, offset: int, warn: Warn) -> str:
    """The text of the comment before `offset`, with no code between them; directives may intervene."""
    source = unit.segment_at(offset).source
    comments = [span for span in _comments_before(unit, offset) if _starts_line(source.code, span[0])]
    if not comments:
        return ""
    blocks = [span for span in comments if source.text.startswith(("/**", "/*!"), span[0])]
    start, end = (blocks or comments)[-1]
    if source.text.startswith("/*", start):
        text = _BLOCK_MARGIN.sub("\n", source.text[start + 2 : end - 2].lstrip("*!").rstrip("*"))
    else:
        lines = [source.text[start:end]]
        for earlier_start, earlier_end in reversed(comments[:-1]):
            if source.text.count("\n", earlier_end, start) != 1 or not source.text.startswith("//", earlier_start):
                break
            start = earlier_start
            lines.append(source.text[start:earlier_end])
        text = "\n".join(_LINE_MARGIN.sub("", line) for line in reversed(lines))
    if "\ufffd" in text:
        warn("this comment is not UTF-8, so it is left out of the documentation", source.location(start))
        return ""
    return "" if _FILE_BANNER.match(text) else "\n".join([line.rstrip() for line in text.strip().split("\n")])


def _comments_before(unit: Unit, offset: int) -> list[tuple[int, int]]:
    """Their spans in the file. What a macro defines takes the comment before the macro."""
    ((own_start, _, own),) = unit.segments(offset, offset + 1)
    end = offset if own.copied else own_start
    start = _end_of_previous_code(unit.code, end)
    comments = []
    for first, last, segment in unit.segments(start, end):
        if segment.copied and segment.source is own.source:
            shift = segment.offset - first
            comments += own.source.comments_between(max(start, first) + shift, min(end, last) + shift)
    return comments


def _end_of_previous_code(code: str, offset: int) -> int:
    window = 2048
    while not (before := code[max(offset - window, 0) : offset].rstrip()) and window < offset:
        window *= 4
    return max(offset - window, 0) + len(before)


def _starts_line(code: str, offset: int) -> bool:
    """A comment after code or a directive, such as `#endif  // GUARD`, is about that."""
    return not code[max(offset - 80, 0) : offset].rpartition("\n")[2].strip()
