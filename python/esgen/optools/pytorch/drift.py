"""Where an entry of op_plugin_functions.yaml no longer matches its prototype."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from esgen.optools.pytorch.binding import Argument, Binding
from esgen.optools.pytorch.entry import gen_opapi_of, short_form, versions_in
from esgen.optools.pytorch.op_plugin import FunctionsFile
from esgen.optools.specs.field import Field
from gen_esb.diagnostics import Location
from gen_esb.schema.model import Attr, to_float32

_SCHEMA = re.compile(r"[\w.]+\((.*)\) *-> *(.+)")
_PARAMETER = re.compile(r"(\S+) +(\w+)(?:=(.+))?")
_UP_TO_A_COMMA = re.compile(r"""(?:"[^"]*"|'[^']*'|\[[^\]]*\]|[^,])+""")
_MAX_SCHEMA_LENGTH = 10_000


class Drift(NamedTuple):
    location: Location | None
    description: str


class _Parameter(NamedTuple):
    type: str
    default: str | None


def find_drift(bindings: Iterable[Binding], path: str | PathLike[str]) -> list[Drift]:
    """Entries may be written by hand: what counts is their meaning, not their layout."""
    file = FunctionsFile.read(Path(path))
    drift = []
    for binding in bindings:
        entries = [entry.source for entry in file.entries(binding.name) if entry.section == "custom"]
        if not entries:
            drift.append(Drift(Location(str(path)), f"{binding.name}: there is no entry under 'custom'"))
        for entry in entries:
            for place, description in _compare(binding, entry, file.all_versions):
                drift.append(Drift(place.location, f"{binding.name}: {description}"))
    return drift


def _compare(binding: Binding, entry: Field, all_versions: list[str]) -> Iterator[tuple[Field, str]]:
    keys = entry.entries()
    func = keys["func"]
    parameters, returns = _parse_schema(func)
    first = binding.inputs[0].name
    renamed = {} if first in parameters else {"self": first}  # PyTorch's usual name for the first tensor.
    parameters = {renamed.get(name, name): parameter for name, parameter in parameters.items()}

    for argument in binding.arguments:
        if description := _compare_argument(argument, parameters.get(argument.name)):
            yield func, description
    for name in sorted(parameters.keys() - {argument.name for argument in binding.arguments}):
        yield func, f"the prototype has no '{name}'"
    if returns != len(binding.returned):
        yield func, f"the number of results is {returns}, and in the prototype {len(binding.returned)}"

    if binding.versions:
        wanted = versions_in(binding.versions, all_versions)
        found = versions_in(keys["op_api"], all_versions) if "op_api" in keys else []
        if found != wanted:
            yield keys.get("op_api", func), f"op_api covers [{', '.join(found)}], and the spec [{', '.join(wanted)}]"
    if "gen_opapi" in keys:
        yield from _compare_gen_opapi(binding, keys["gen_opapi"], list(parameters), renamed)


def _parse_schema(func: Field) -> tuple[dict[str, _Parameter], int]:
    """The parameters, and the number of new tensors returned."""
    schema = _SCHEMA.fullmatch(func.text().strip()) if len(func.text()) <= _MAX_SCHEMA_LENGTH else None
    if schema is None:
        func.fail("cannot parse this schema")
    parameters = {}
    for text in map(str.strip, _UP_TO_A_COMMA.findall(schema[1])):
        if text != "*":
            match = _PARAMETER.fullmatch(text) or func.fail(f"cannot parse the argument '{text}'")
            parameters[match[2]] = _Parameter(match[1], match[3])
    return parameters, len(re.findall(r"\bTensor\b(?!\()", schema[2]))


def _compare_argument(argument: Argument, found: _Parameter | None) -> str | None:
    if found is None:
        return f"the schema lacks '{argument}'"
    if _plain_type(found.type) != _plain_type(argument.type):
        return f"'{argument.name}' is {found.type}, and in the prototype {argument.type}"
    if isinstance(argument.member, Attr) and _value(found.default, found.type) != _value(argument.default, found.type):
        defaults = [default or "none" for default in (found.default, argument.default)]
        return f"the default of '{argument.name}' is {defaults[0]}, and in the prototype {defaults[1]}"
    return None


def _plain_type(text: str) -> str:
    return re.sub(r"\[\d+\]", "[]", re.sub(r"\(\w+!\)", "(a!)", text)).replace("SymInt", "int")


def _value(literal: str | None, torch_type: str) -> object:
    if literal is None:
        return None
    if torch_type == "float" and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", literal):
        return to_float32(float(literal))
    return literal[1:-1] if torch_type == "str" else literal.replace(" ", "")


def _compare_gen_opapi(
    binding: Binding, source: Field, parameters: list[str], renamed: Mapping[str, str]
) -> Iterator[tuple[Field, str]]:
    keys = source.entries()
    source.require(keys, ["exec"])
    new_params = {name: code.text() for name, code in keys.get("new_params", Field(None)).entries().items()}
    results = {name: block.entries() for name, block in keys.items() if block.is_mapping and name != "new_params"}

    def meaning(name: str) -> str:
        """The argument or result behind a name, such as `mode` for a `mode_ptr` that is made from it."""
        words = [renamed.get(word, word) for word in re.findall(r"\w+", new_params.get(name, name))]
        fallback = dict(zip(results, binding.result_names, strict=False)).get(name, name)
        return next((word for word in words if word in parameters), fallback)

    function, *passed = map(str.strip, keys["exec"].text().split(","))
    if function != binding.aclnn_function:
        yield keys["exec"], f"exec calls {function}, not {binding.aclnn_function}"
    found = list(map(meaning, passed or [*parameters, *results]))
    wanted = [argument.name for argument in binding.arguments] + binding.result_names
    if found != wanted:
        yield keys["exec"], f"exec passes ({', '.join(found)}), and the prototype takes ({', '.join(wanted)})"

    generated = Field(gen_opapi_of(binding)).plain()
    for name, (found_name, block) in zip(binding.result_names, results.items(), strict=False):
        for key, code in generated.get(name, {}).items():
            text = block[key].text() if key in block else "missing"
            if re.sub(r"\w+", lambda word: renamed.get(word[0], word[0]), short_form(text)) != code:
                yield block.get(key, source), f"the {key} of {found_name} is {text}, and by the spec's rule {code}"
