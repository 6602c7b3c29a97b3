"""Macros, and their expansion as GCC and Clang do it: parameters, `#`, `##`, variadics and rescanning."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from gen_esb.diagnostics import InputError
from gen_esb.readers.cpp.source import Source
from gen_esb.readers.cpp.tokens import Token, scan, stringify
from gen_esb.readers.cpp.values import EvaluationError

MAX_ARGUMENT_NESTING = 100

# CANN's own macros, which stay in the text for the readers: how many parameters each has, and how many of its
# first arguments it takes by their spelling, without expanding them.
CANN_MACROS = {
    **dict.fromkeys(("REG_OP", "OP_END_FACTORY_REG"), (1, 0)),
    **dict.fromkeys(("INPUT", "OPTIONAL_INPUT", "DYNAMIC_INPUT", "OUTPUT", "DYNAMIC_OUTPUT", "REQUIRED_ATTR"), (2, 2)),
    **dict.fromkeys(("GRAPH", "DYNAMIC_GRAPH"), (1, 1)),
    "ATTR": (3, 2),
    "DATATYPE": (2, 1),
    "OP_ADD": (2, 0),
}
SPELLED_ARGUMENTS = {name: spelled for name, (_, spelled) in CANN_MACROS.items() if spelled}
_NOTHING = Token("")


class BudgetError(EvaluationError):
    """The unit has used up its budget."""


class Budget:
    """Characters of work for one unit. Macros, includes, constants and loops can multiply a short text without end."""

    _BASE = 2_000_000
    _PER_CHARACTER = 32

    def __init__(self) -> None:
        self.spent = 0
        self._limit = self._BASE

    def allow_for(self, text: str) -> None:
        self._limit += self._PER_CHARACTER * len(text)

    def spend(self, characters: int) -> None:
        self.spent += characters
        if self.spent > self._limit:
            raise BudgetError(
                f"macros, includes, constants and loops expand past the limit of {self._limit:,} characters"
            )


@dataclass(frozen=True, slots=True)
class Macro:
    body: Sequence[Token] = ()
    parameters: Sequence[str] | None = None  # None for a macro that is used without parentheses.
    variadic: bool = False  # The last parameter takes all further arguments.
    source: Source | None = None
    doubt: InputError | None = None  # Set if it was defined or undefined under a condition that is not decided.


def parse_macro(tokens: list[Token], source: Source | None = None) -> Macro:
    """From what follows the name in a #define."""
    if not tokens or tokens[0] != Token("("):
        return Macro(tokens, source=source)
    texts = [token.text for token in tokens]
    end = texts.index(")") if ")" in texts else 0
    parameters = "".join(texts[1:end]).split(",") if end > 1 else []
    variadic = bool(parameters) and parameters[-1].endswith("...")
    if variadic:
        parameters[-1] = parameters[-1].removesuffix("...") or "__VA_ARGS__"
    if not end or not all(name.isidentifier() for name in parameters):
        raise EvaluationError("its parameters are not a list of names")
    return Macro(tokens[end + 1 :], parameters, variadic, source)


def is_canns(name: str, macro: Macro) -> bool:
    """Whether this is CANN's definition of one of its macros, or a stub of it, and not another macro of that name."""
    if name not in CANN_MACROS or macro.parameters is None or any(token.text in CANN_MACROS for token in macro.body):
        return False
    if name == "OP_ADD":
        return len(macro.parameters) - macro.variadic <= 1
    return len(macro.parameters) == CANN_MACROS[name][0] or macro.variadic


class Rest(Protocol):
    """The text after the tokens that are being expanded, into which a macro's arguments may reach."""

    def opens_call(self) -> bool:
        """Whether a parenthesis comes next."""

    def take(self) -> Token | None:
        """The next token."""


class Expansion:
    """One expansion, with all that it sets off."""

    def __init__(
        self,
        macros: dict[str, Macro],
        budget: Budget,
        built_in: Callable[[str], str | None],
        *,
        condition: bool = False,
    ) -> None:
        """`built_in` gives the value of a macro such as `__LINE__`. In a `condition`, what is in doubt is kept."""
        self.doubt: InputError | None = None  # That of any macro that was used.
        self._macros = macros
        self._budget = budget
        self._built_in = built_in
        self._condition = condition
        self._open: set[str] = set()  # The macros whose replacements are being read. They do not expand again.
        self._nesting = 0

    def expand(self, tokens: Sequence[Token], rest: Rest | None = None) -> list[Token]:
        self._nesting += 1
        if self._nesting > MAX_ARGUMENT_NESTING:
            raise EvaluationError(f"macro arguments nest deeper than the limit of {MAX_ARGUMENT_NESTING}")
        stream, result = _Stream(tokens, self._open, rest), []
        while token := stream.next():
            macro = None if token.final else self._macros.get(token.text)
            if macro is None or (self._condition and macro.doubt):
                result += [token] if token.final else self._not_a_macro(token, stream)
            elif macro.parameters is not None and not stream.opens_call():
                result.append(token)
            else:
                self.doubt = self.doubt or macro.doubt
                body = self._replacement(token.text, macro, stream) or [_NOTHING]
                self._budget.spend(sum([len(item.text) + 8 for item in body]))
                stream.push(token.text, [Token(body[0].text, token.spaced, body[0].final), *body[1:]])
        self._nesting -= 1
        return result

    def _not_a_macro(self, token: Token, stream: _Stream) -> list[Token]:
        name = token.text
        if name in SPELLED_ARGUMENTS and stream.opens_call():
            return [token, *stream.spelled_arguments(SPELLED_ARGUMENTS[name])]
        if self._condition and name == "defined":
            operand = stream.spelled_arguments(1) if stream.opens_call() else [stream.next_word() or _NOTHING]
            return [token, *[item._replace(final=True) for item in operand]]
        if name.startswith("__") and (value := self._built_in(name)):
            return [Token(value, token.spaced)]
        return [token]

    def _replacement(self, name: str, macro: Macro, stream: _Stream) -> list[Token]:
        arguments: dict[str, list[Token]] = {}
        omitted = False
        if macro.parameters is not None:
            wanted = len(macro.parameters)
            given = stream.arguments(name, wanted if macro.variadic else None)
            if given == [[]] and wanted == macro.variadic:
                given = []
            if omitted := macro.variadic and len(given) == wanted - 1:
                given.append([])
            if len(given) != wanted:
                raise EvaluationError(f"the macro {name} takes {wanted} arguments, and is given {len(given)}")
            self._budget.spend(8 * sum(map(len, given)))
            arguments = dict(zip(macro.parameters, given, strict=True))
        expanded = cache(lambda parameter: self.expand(arguments[parameter])) if arguments else arguments.__getitem__
        return _Call(macro, arguments, expanded, omitted, self._budget).substitute(macro.body)


class _Stream:
    """The tokens still to be read. A macro's name among them marks the end of its replacement."""

    def __init__(self, tokens: Sequence[Token], open_macros: set[str], rest: Rest | None) -> None:
        self._pending: list[Token | str] = list(reversed(tokens))
        self._open = open_macros
        self._rest = rest

    def push(self, macro: str, replacement: list[Token]) -> None:
        self._open.add(macro)
        self._pending += [macro, *reversed(replacement)]

    def next(self) -> Token | None:
        while self._pending:
            item = self._pending.pop()
            if isinstance(item, Token):
                return Token(item.text, item.spaced, True) if item.text in self._open else item
            self._open.discard(item)
        return None

    def next_word(self) -> Token | None:
        """The next token that is not empty, from the rest of the text if need be."""
        space = False
        while token := self.next() or (self._rest.take() if self._rest else None):
            if token.text:
                return token._replace(spaced=True) if space else token
            space |= token.spaced
        return None

    def opens_call(self) -> bool:
        for item in reversed(self._pending):
            if isinstance(item, Token) and item.text:
                return item.text == "("
        return self._rest is not None and self._rest.opens_call()

    def arguments(self, macro: str, at_most: int | None) -> list[list[Token]]:
        self.next_word()
        arguments: list[list[Token]] = [[]]
        depth = 0
        while token := self.next_word():
            depth += (token.text == "(") - (token.text == ")")
            if depth < 0:
                return arguments
            if token.text == "," and depth == 0 and len(arguments) != at_most:
                arguments.append([])
            else:
                arguments[-1].append(token)
        raise EvaluationError(f"the parenthesis after the macro {macro} is never closed")

    def spelled_arguments(self, count: int) -> list[Token]:
        """A parenthesis and the first arguments in it, made safe from expansion."""
        tokens, depth = [], 0
        while count and (token := self.next_word()):
            tokens.append(token._replace(final=True))
            depth += (token.text == "(") - (token.text == ")")
            count = count - (token.text == "," and depth == 1) if depth else 0
        return tokens


@dataclass(frozen=True, slots=True)
class _Call:
    macro: Macro
    arguments: dict[str, list[Token]]
    expanded: Callable[[str], list[Token]]
    omitted: bool  # Nothing was given for the variadic parameter, not even a comma.
    budget: Budget

    def substitute(self, body: Sequence[Token]) -> list[Token]:
        result: list[Token] = []
        index, pasting = 0, False
        while index < len(body):
            token = body[index]
            if token.text == "##" and result:
                index, pasting = index + 1, True
                continue
            if token.text == "#" and index + 1 < len(body) and self._is_parameter(body[index + 1].text):
                operand, index = self._operand(body, index + 1, spelled=True)
                operand = [Token(stringify(operand))]
            else:
                operand, index = self._operand(body, index, spelled=pasting)
            first, *others = operand or [_NOTHING]
            if not pasting:
                result.append(Token(first.text, token.spaced, first.final))
            elif result[-1].text == "," and token.text == self._variadic:  # GNU's `, ## __VA_ARGS__`
                result[-1:] = [_NOTHING] if self.omitted else [result[-1], first]
            else:
                result[-1] = _paste(result[-1], first)
            result += others
            self.budget.spend(len(others))
            pasting = False
        return result

    @property
    def _variadic(self) -> str | None:
        return self.macro.parameters[-1] if self.macro.parameters and self.macro.variadic else None

    def _is_parameter(self, name: str) -> bool:
        return name in self.arguments or (name == "__VA_OPT__" and self.macro.variadic)

    def _operand(self, body: Sequence[Token], index: int, *, spelled: bool) -> tuple[list[Token], int]:
        """What stands for the token at `index`, and where the body goes on."""
        name, after = body[index].text, index + 1
        if name in self.arguments:
            spelled = spelled or (after < len(body) and body[after].text == "##")
            return self.arguments[name] if spelled else self.expanded(name), after
        if name != "__VA_OPT__" or self._variadic is None:
            return [body[index]], after
        depth = 0
        for end in range(after, len(body)):
            depth += (body[end].text == "(") - (body[end].text == ")")
            if body[end].text == "__VA_OPT__" or body[after].text != "(":
                break
            if depth == 0:
                is_given = any(token.text for token in self.expanded(self._variadic))
                return self.substitute(body[after + 1 : end]) if is_given else [], end + 1
        raise EvaluationError("__VA_OPT__ needs a pair of parentheses, without another __VA_OPT__ in it")


def _paste(left: Token, right: Token) -> Token:
    if not left.text or not right.text:
        return (left if left.text else right)._replace(spaced=left.spaced)
    if scan(text := left.text + right.text) != [Token(text)]:
        raise EvaluationError(f"pasting {left.text[:40]} and {right.text[:40]} does not give one token")
    return Token(text, left.spaced)
