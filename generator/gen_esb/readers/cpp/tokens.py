"""C++'s preprocessing tokens, from text and back."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

TOKEN = re.compile(
    r'(?:u8|[uUL])?R"(?P<fence>[^\s()\\"]{0,16})\((?s:.*?)\)(?P=fence)"'
    r'|(?:u8|[uUL])?"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
    r"|[uUL]?'(?:[^'\\\n]|\\.[^'\n]{0,8})'"
    r"|\.?[0-9](?:[eEpP][+-]|[\w.]|'(?=\w))*"
    r"|\w+|\#\#|::|\.\.\.|->\*?|\.\*|&&|\|\||\+\+|--|(?:<<|>>|[-+*/%&|^<>=!])=|<<|>>|\S"
)
# Matches at every place: at the end of the text, without a token.
SPACED_TOKEN = re.compile(rf"(?P<space>(?:\s+|/\*(?s:.*?)\*/|//[^\n]*)*)(?P<token>{TOKEN.pattern})?")


class Token(NamedTuple):
    """An empty `text` stands where an argument or a macro came to nothing, and only carries its space."""

    text: str
    spaced: bool = False  # White space precedes it.
    final: bool = False  # It is never expanded, even if it names a macro.


def scan(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    matches = SPACED_TOKEN.finditer(text, start, len(text) if end is None else end)
    return [Token(match["token"], bool(match["space"])) for match in matches if match["token"]]


def is_literal(text: str) -> bool:
    """Whether the token is a string or a character."""
    return len(text) > 1 and text[-1] in "\"'"


def spell(tokens: Iterable[Token]) -> tuple[str, str]:
    """Text that scans to the same tokens; and that text with NULs in its literals, as `Source.code` has them."""
    text, code, previous = [], [], ""
    for token, spaced, _ in tokens:
        space = " " if spaced or (previous and _would_join(previous, token)) else ""
        text += [space, token]
        opening = token.index(token[-1]) + 1 if is_literal(token) else 0
        code += [space, token[:opening].ljust(len(token) - 1, "\0") + token[-1] if opening else token]
        previous = token
    return "".join(text), "".join(code)


def _would_join(left: str, right: str) -> bool:
    match = TOKEN.match(left + right)
    return match is None or match.end() != len(left) or left + right[:1] in ("//", "/*", "..")


def stringify(tokens: Iterable[Token]) -> str:
    """What `#` makes of a macro's argument."""
    pieces = [
        " " * spaced + (text.replace("\\", "\\\\").replace('"', '\\"') if is_literal(text) else text)
        for text, spaced in _with_spaces_merged(tokens)
    ]
    return '"' + "".join(pieces).lstrip(" ").replace("\n", "\\n") + '"'


def _with_spaces_merged(tokens: Iterable[Token]) -> Iterable[tuple[str, bool]]:
    space = False
    for text, spaced, _ in tokens:
        space |= spaced
        if text:
            yield text, space
            space = False
