"""What the C and the C++ headers have in common."""

from __future__ import annotations

from gen_esb.emit.module import Module
from gen_esb.emit.rendering import render
from gen_esb.signatures.literals import block_comment


def complete(headers: dict[str, str], module: Module, suffix: str, guard_tail: str) -> dict[str, str]:
    """Adds the header that includes all of `headers`, and the plain names of operators that differ only in case."""
    aggregate = render(
        "c/aggregate.h.j2",
        guard=module.guard(f"_{module.name}{guard_tail}"),
        headers=headers,
        notes=[block_comment(f"{name} is left out: {reason}.") for name, reason in sorted(module.left_out.items())],
    )
    files = {**headers, f"es_{module.name}_ops{suffix}": aggregate}
    for names in module.case_clashes():
        # Their plain names get the same text, so nothing is lost on a disk that keeps only one of the files.
        text = headers[f"es_{names[0]}{suffix}"]
        text += "".join(f'#include "{module.stems[name]}{suffix}"\n' for name in names[1:])
        files.update({f"es_{name}{suffix}": text for name in names})
    return files
