"""An operator's entry in op_plugin_functions.yaml."""

from __future__ import annotations

import re
from collections.abc import Sequence

from esgen.optools.pytorch.binding import Binding
from esgen.optools.pytorch.translation import cpp_helpers
from esgen.optools.specs.field import Field


def entry_of(binding: Binding, all_versions: Sequence[str]) -> dict[str, object]:
    return {
        "func": binding.schema,
        "op_api": _op_api(binding.versions, all_versions) if binding.versions else "all_version",
        "gen_opapi": gen_opapi_of(binding),
    }


def gen_opapi_of(binding: Binding) -> dict[str, object]:
    used = frozenset[str]().union(*(rule.shape.helpers for rule in binding.rules.values()))
    new_params = {f"esgen_{name}": code for name, code in cpp_helpers().items() if name in used}
    passed = [argument.name for argument in binding.arguments]
    for index, argument in enumerate(binding.arguments):
        if argument.type == "str":  # aclnn takes char *, and op-plugin converts no strings.
            passed[index] = f"esgen_{argument.name}_ptr"
            new_params[passed[index]] = f"const_cast<char *>({argument.name}.data())"

    block: dict[str, object] = {"new_params": new_params} if new_params else {}
    for name, port in zip(binding.result_names, binding.returned, strict=True):
        if rule := binding.rules.get(port.name):
            block[name] = {"size": short_form(rule.shape.cpp), "dtype": short_form(rule.dtype.cpp)}
    return block | {"exec": ", ".join([binding.aclnn_function, *passed, *binding.result_names])}


def short_form(expression: str) -> str:
    """op-plugin reads a tensor's name as its sizes or its scalar type."""
    return re.sub(r"^(\w+(\[0\])?)\.(sizes|scalar_type)\(\)$", r"\1", expression)


def versions_in(source: Field, all_versions: Sequence[str]) -> list[str]:
    """Reads op-plugin's forms: `all_version`, an inclusive `[first, last]` or `[first, newest]`, or `a, b, c`."""

    def position(text: str) -> int:
        version = f"v{text.strip().lower().removeprefix('v')}"
        if version not in all_versions:
            source.fail(f"'{text.strip()}' is not in op-plugin's all_version: {', '.join(all_versions)}")
        return all_versions.index(version)

    if not source.is_list:
        if source.text().lower() == "all_version":
            return list(all_versions)
        return [all_versions[index] for index in sorted(set(map(position, source.text().split(","))))]
    ends = [end.text() for end in source.items()]
    if len(ends) != 2:
        source.fail("a range is [first, last] or [first, newest]")
    last = len(all_versions) if ends[1].lower() == "newest" else position(ends[1])
    return list(all_versions[position(ends[0]) : last + 1]) or source.fail("the range is empty")


def _op_api(source: Field, all_versions: Sequence[str]) -> object:
    versions = versions_in(source, all_versions)
    if source.is_list and source.items()[1].text().lower() == "newest":
        return (versions[0], "newest")
    if not source.is_list and source.text().lower() == "all_version":
        return "all_version"
    # op-plugin's gen_opapi step ignores the end of a range, and then fails on each later version.
    return ", ".join(versions)
