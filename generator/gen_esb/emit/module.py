"""What every emitter is given."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from gen_esb.schema.model import Operator

# Headers of the backends, which sit on the same include path.
_CANN_STEMS = (
    "es_c_graph_builder",
    "es_c_tensor_holder",
    "es_graph_builder",
    "es_graph_editor",
    "es_tensor_holder",
    "es_tensor_like",
)
# CANN installs libraries of these modules. At run time they can replace ours, and they have no versioned symbols.
CANN_MODULES = ("all", "cv", "math", "nn", "transformer")


@dataclass(frozen=True)
class Module:
    name: str
    operators: tuple[Operator, ...]  # Sorted by name.
    guard_prefix: str = ""
    left_out: Mapping[str, str] = field(default_factory=dict)  # The reason, by operator name.
    versioned_on_cann: bool = True  # Whether calls use the versioned symbol there too, as on the portable backend.

    @cached_property
    def stems(self) -> dict[str, str]:
        """File names by operator: `es_<Op>`, with a number added where that is taken, even if only by case."""
        taken = {*_CANN_STEMS, f"es_{self.name}_ops".lower(), f"es_{self.name}_ops_c".lower()}
        stems = {}
        for op in self.operators:
            stem, attempt = f"es_{op.name}", 1
            while not taken.isdisjoint(claimed := (stem.lower(), f"{stem.lower()}_c")):
                attempt += 1
                stem = f"es_{op.name}_{attempt}"
            taken.update(claimed)
            stems[op.name] = stem
        return stems

    def guard(self, tail: str) -> str:
        """CANN's include guards, so that two packages that both hold an operator can be included together."""
        return f"AIR_CXX_COMPILER_GRAPH_EAGER_STYLE_GRAPH_BUILDER{self.guard_prefix}{tail}"

    def case_clashes(self) -> Iterator[list[str]]:
        """Groups of operators whose names differ only in case. The first of each has its plain file name."""
        groups: dict[str, list[str]] = {}
        for op in self.operators:
            groups.setdefault(op.name.lower(), []).append(op.name)
        return (group for group in groups.values() if len(group) > 1 and self.stems[group[0]] == f"es_{group[0]}")
