"""The namespaces, classes and blocks of a unit, with the names that each declares, and C++'s rules for finding them."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from gen_esb.readers.cpp.source import MAX_NESTING, closing_parenthesis
from gen_esb.readers.cpp.values import EvaluationError

MAX_SCOPE_NESTING = 200

_LONGEST_HEAD = 400
_PUNCTUATION = re.compile(r"[;{}(=]")
_IN_INITIALISER = re.compile(r"[;,{}()]")
_NOISE = re.compile(r"\[\[[^\[\]]*\]\]|\b(?:public|protected|private)\s*:(?!:)")
_NAMESPACE = re.compile(r"(\binline\s+)?\bnamespace\b\s*([\w\s:]*)\Z")
_CLASS = re.compile(r"\b(?:class|struct|union)\s+(?:\w+\s+)??(\w+)\s*(?:final\s*)?(?::(?!:)([\w\s:,<>]*))?\Z")
_ENUM = re.compile(r"\benum\b\s*(?:(class|struct)\b\s*)?(\w*)\s*(?::([\w\s:]*))?\Z")
_LINKAGE = re.compile(r'\bextern\s*"\0*"\s*\Z')
_MEMBER_OF = re.compile(r"(\w+)\s*::\s*~?\w+\s*\Z")
_USING = re.compile(r"\busing\s+(namespace\s+)?([\w\s:]+)\Z")
_TYPEDEF = re.compile(r"\btypedef\s([\w\s:<>*]+[\s>*])(\w+)\s*\Z")
_VARIABLE = re.compile(r"\s*([\w\s:<>*&,]*[\s>*&])?((?:\w+::)*\w+)\s*(\[\w*\]\s*)?\Z")
_ENUMERATOR = re.compile(r"\s*(\w+)\s*(=)?")
_ENDS_STATEMENT = re.compile(r"\s*;")
_GOES_ON = re.compile(r"\s*[.{:]")
_CONST = re.compile(r"\bconst(?:expr)?\b")
_NOT_A_TYPE = re.compile(r"\b(?:return|else|do|try|case|goto|throw|delete|class|struct|operator|noexcept|override)\b")


@dataclass(frozen=True, slots=True)
class Variable:
    """A variable or an enumerator. One that is not constant only hides others of its name."""

    position: int
    start: int  # Of the initialiser, which is empty for an enumerator that counts from zero.
    end: int
    type_name: str = "auto"
    is_array: bool = False
    is_constant: bool = True
    increment: int = 0  # How far an enumerator comes after the last one that has a value.


@dataclass(frozen=True, slots=True)
class Alias:
    """Another name for a type, a namespace, or what a using-declaration names."""

    position: int
    target: str
    is_type: bool = False


@dataclass(eq=False, slots=True)
class Scope:
    parent: Scope | None
    name: str = ""
    position: int = 0
    is_class: bool = False  # Its members are visible before their declarations.
    is_namespace: bool = False
    underlying: str = ""  # An enumeration's type.
    names: dict[str, list[Entity]] = field(default_factory=dict)
    also: list[Alias | Scope] = field(default_factory=list)  # Bases, inner unnamed scopes, using-directives.

    def declare(self, name: str, entity: Entity) -> None:
        self.names.setdefault(name, []).append(entity)


Entity = Variable | Alias | Scope


class Scopes:
    def __init__(self, code: str) -> None:
        self._code = code
        self.outermost = self._scope = Scope(None, is_namespace=True)
        self.bare_calls: list[tuple[int, str]] = []  # `NAME(...)` on its own: a macro that was not expanded.
        self._starts, self._scopes = [0], [self._scope]
        self._enclosing: list[Scope] = []
        self._targets: dict[Alias, list[Entity]] = {}
        self._failure: EvaluationError | None = None  # It matters only if a name is looked for.
        try:
            self._scan()
        except EvaluationError as error:
            self._failure = error

    def at(self, offset: int) -> Scope:
        return self._scopes[bisect_right(self._starts, offset) - 1]

    def end_of(self, block: Scope) -> int:
        """Where the braces of a block close."""
        after = max(index for index, scope in enumerate(self._scopes) if scope is block) + 1
        return self._starts[after] if after < len(self._starts) else len(self._code)

    def find(self, name: str, offset: int, depth: int = 0) -> list[Entity]:
        """All that a name, perhaps qualified, stands for where it is used. A type alias is not followed."""
        if self._failure:
            raise EvaluationError(str(self._failure))
        if depth > MAX_NESTING:
            raise EvaluationError(f"names refer to one another deeper than the limit of {MAX_NESTING}")
        first, *others = "".join(name.split()).split("::")
        found: list[Entity] = [] if first else [self.outermost]
        scope: Scope | None = self.at(offset)
        while scope and not found:
            found, scope = list(self._members(scope, first, offset, depth, set())), scope.parent
        for part in others:
            scopes = [inner for entity in found for inner in self._as_scopes(entity, depth)]
            found = [member for inner in scopes for member in self._members(inner, part, offset, depth, set())]
        return found

    def _members(self, scope: Scope, name: str, offset: int, depth: int, seen: set[Scope]) -> Iterator[Entity]:
        pending = [scope]
        while pending:
            if (scope := pending.pop()) in seen:
                continue
            seen.add(scope)
            visible = [each for each in scope.names.get(name, ()) if scope.is_class or each.position < offset]
            for entity in visible:
                is_followed = isinstance(entity, Alias) and not entity.is_type
                yield from self._target(entity, depth) if isinstance(entity, Alias) and is_followed else [entity]
            if not visible:
                others = [other for other in scope.also if other.position < offset]
                pending += [inner for other in others for inner in self._as_scopes(other, depth)]

    def _as_scopes(self, entity: Entity, depth: int) -> list[Scope]:
        found = self._target(entity, depth) if isinstance(entity, Alias) else [entity]
        return [each for each in found if isinstance(each, Scope)]

    def _target(self, alias: Alias, depth: int) -> list[Entity]:
        if alias not in self._targets:
            self._targets[alias] = self.find(alias.target, alias.position, depth + 1)
        return self._targets[alias]

    def _scan(self) -> None:
        code, start, position, function = self._code, 0, 0, ""
        while match := _PUNCTUATION.search(code, position):
            symbol, at, position = match[0], match.start(), match.end()
            head = _NOISE.sub(" ", code[start:at].strip()[-_LONGEST_HEAD:])
            head = " ".join(head.split())
            if symbol == "(":
                position = self._call(head, at)
                function = function or head
            elif symbol == "=":
                position = self._assignment(head, at)
            elif symbol == "{":
                position, function = self._brace(head, at, function), ""
            else:
                function = ""
                if symbol == ";":
                    self._statement(head, at)
                elif self._enclosing:
                    self._switch(self._enclosing.pop(), position)
            start = position

    def _switch(self, scope: Scope, position: int) -> None:
        self._scope = scope
        self._starts.append(position)
        self._scopes.append(scope)

    def _enter(self, scope: Scope, position: int) -> int:
        if len(self._enclosing) == MAX_SCOPE_NESTING:
            raise EvaluationError(f"braces nest deeper than the limit of {MAX_SCOPE_NESTING}")
        self._enclosing.append(self._scope)
        self._switch(scope, position)
        return position

    def _call(self, head: str, at: int) -> int:
        closer = closing_parenthesis(self._code, at + 1, len(self._code))
        if closer is None:
            return at + 1
        if _CONST.search(head) and _ENDS_STATEMENT.match(self._code, closer + 1) and "vector" not in head:
            self._variable(head, at, at, closer + 1)
        elif self._scope.is_namespace and head.isidentifier() and not _GOES_ON.match(self._code, closer + 1):
            self.bare_calls.append((self._code.rindex(head, 0, at), head))
        return closer + 1

    def _assignment(self, head: str, at: int) -> int:
        if "operator" in head or head.startswith("template"):
            return at + 1
        end = self._end_of_initialiser(at + 1)
        if alias := _USING.search(head) or _NAMESPACE.search(head):
            self._scope.declare(alias[2].strip(), Alias(at, self._code[at + 1 : end], alias.re is _USING))
            return end
        type_name = self._variable(head, at, at + 1, end)
        while type_name and self._code.startswith(",", end) and (more := _ENUMERATOR.match(self._code, end + 1)):
            end = self._end_of_initialiser(more.end())
            self._variable(f"{type_name} {more[1]}", more.start(1), more.end(), end)
        return end

    def _end_of_initialiser(self, start: int) -> int:
        depth = 0
        for symbol in _IN_INITIALISER.finditer(self._code, start):
            depth += (symbol[0] in "({") - (symbol[0] in ")}")
            if depth < 0 or (depth == 0 and symbol[0] in ",;"):
                return symbol.start()
        return len(self._code)

    def _variable(self, head: str, at: int, start: int, end: int) -> str | None:
        """Declares it and returns its type, if `head` is a type and a name."""
        match = _VARIABLE.match(head)
        if match is None or not match[1] or _NOT_A_TYPE.search(head) or match[2] == "const":
            return None
        owner, _, name = match[2].rpartition("::")
        variable = Variable(at, start, end, match[1], bool(match[3]), start < end and bool(_CONST.search(match[1])))
        for scope in self._scopes_named(owner, at) if owner else [self._scope]:
            scope.declare(name, variable)
        return match[1]

    def _scopes_named(self, name: str, offset: int) -> list[Scope]:
        return [scope for entity in self.find(name, offset) for scope in self._as_scopes(entity, 0)]

    def _statement(self, head: str, at: int) -> None:
        if using := _USING.search(head):
            alias = Alias(at, using[2])
            if using[1]:
                self._scope.also.append(alias)
            else:
                self._scope.declare(using[2].rpartition("::")[2].strip(), alias)
        elif typedef := _TYPEDEF.search(head):
            self._scope.declare(typedef[2], Alias(at, typedef[1], is_type=True))
        elif not _CONST.search(head):  # A constant without a value has it elsewhere.
            self._variable(head, at, at, at)

    def _brace(self, head: str, at: int, function: str) -> int:
        """`function` is what stood before the statement's first parenthesis."""
        if namespace := _NAMESPACE.search(head):
            return self._enter(self._namespace(namespace[2], at, is_inline=bool(namespace[1])), at + 1)
        if enum := _ENUM.search(head):
            return self._enumeration(enum, at)
        if _LINKAGE.search(head):
            return self._enter(self._scope, at + 1)
        if match := _CLASS.search(head):
            scope = Scope(self._scope, match[1], at, is_class=True)
            scope.also += [Alias(at, base.split()[-1]) for base in (match[2] or "").split(",") if base.strip()]
            self._scope.declare(match[1], scope)
            return self._enter(scope, at + 1)
        is_local = not (self._scope.is_namespace or self._scope.is_class or function)
        if (
            (is_local or _CONST.search(head))
            and (match := _VARIABLE.match(head))
            and match[1]
            and not _NOT_A_TYPE.search(head)
        ):
            end = self._end_of_initialiser(at) if match[1].strip() != "const" else at
            if end > at and self._variable(head, at, at, end):
                return end
        member = _MEMBER_OF.search(function)
        owners = self._scopes_named(member[1], at) if member else []
        return self._enter(Scope(owners[0] if owners else self._scope, position=at), at + 1)

    def _namespace(self, path: str, at: int, *, is_inline: bool) -> Scope:
        scope = self._scope
        for name in "".join(path.split()).split("::"):
            inner = next((each for each in scope.names.get(name, ()) if isinstance(each, Scope)), None)
            if inner is None:
                inner = Scope(scope, name, at, is_namespace=True)
                scope.declare(name, inner)
                if is_inline or not name:
                    scope.also.append(inner)
            scope = inner
        return scope

    def _enumeration(self, head: re.Match[str], at: int) -> int:
        scope = Scope(self._scope, head[2], at, underlying=head[3] or "int")
        self._scope.declare(head[2], scope)
        outer, position, increment = self._scope, self._enter(scope, at + 1), -1
        start = end = position
        while match := _ENUMERATOR.match(self._code, position):
            position, increment = self._end_of_initialiser(match.end()), increment + 1
            if match[2]:
                start, end, increment = match.end(), position, 0
            enumerator = Variable(match.start(1), start, end, head[3] or "auto", increment=increment)
            for home in [scope] if head[1] else [scope, outer]:
                home.declare(match[1], enumerator)
            if not self._code.startswith(",", position):
                break
            position += 1
        return position
