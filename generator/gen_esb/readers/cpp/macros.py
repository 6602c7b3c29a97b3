"""The macros of a translation unit, as they stood at each point of it."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass

from gen_esb.readers.cpp.expressions import TOO_DEEP, Budget, evaluate, tokenize
from gen_esb.readers.cpp.source import MAX_NESTING
from gen_esb.readers.cpp.values import INT64, EvaluationError, Number, as_number


@dataclass(frozen=True, slots=True)
class Macro:
    body: str
    takes_arguments: bool = False
    certain: bool = True  # False after a #define or #undef under a condition that could not be decided.


class Macros:
    """Time counts the changes made, since definitions are read after the whole unit has been preprocessed."""

    def __init__(self) -> None:
        self.time = 0
        self.budget = Budget()
        self._history: dict[str, list[tuple[int, Macro | None]]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._history

    def set(self, name: str, macro: Macro | None) -> None:
        self.time += 1
        self._history.setdefault(name, []).append((self.time, macro))

    def get(self, name: str, time: int) -> Macro | None:
        history = self._history.get(name)
        changes = bisect_right(history, time, key=lambda change: change[0]) if history else 0
        macro = history[changes - 1][1] if history and changes else None
        if macro and not macro.certain:
            raise EvaluationError(f"the macro {name} depends on a condition that takes a compiler")
        return macro

    def expand(self, tokens: list[str], time: int) -> list[str]:
        if self._history.keys().isdisjoint(tokens):
            return tokens
        expanded = []
        pending: list[tuple[str, tuple[str, ...]]] = [(token, ()) for token in reversed(tokens)]
        while pending:
            token, parents = pending.pop()
            macro = None if token in parents else self.get(token, time)
            if macro is None or macro.takes_arguments:
                expanded.append(token)
                continue
            self.budget.spend(len(macro.body))
            if len(parents) == MAX_NESTING:
                raise EvaluationError(TOO_DEEP)
            parents = (*parents, token)
            pending += [(item, parents) for item in reversed(tokenize(macro.body))]
        return expanded

    def holds(self, condition: str) -> bool:
        """Decides the condition of an #if, in which an unknown name is 0."""
        pending = tokenize(condition)[::-1]
        tokens = []
        while pending:
            token = pending.pop()
            if token == "defined" and pending:
                operand = pending.pop()
                if operand == "(" and pending[-2:-1] == [")"]:
                    operand = pending.pop()
                    pending.pop()
                token = "0" if self.get(operand, self.time) is None else "1"
            tokens.append(token)
        widened = [token + "l" if token.isdigit() else token for token in self.expand(tokens, self.time)]
        return as_number(evaluate(widened, lambda name, _: Number(int(name == "true"), INT64))).value != 0
