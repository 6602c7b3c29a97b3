"""GE's options for switching the steps of its preparation off. Each step has the name of GE's pass."""

from __future__ import annotations

from collections.abc import Mapping

_FOLDING, _DEAD_CODE = "ge.oo.constantFolding", "ge.oo.deadCodeElimination"
_SWITCHED_BY = {
    "ConstantFoldingPass": _FOLDING,
    "DimensionComputePass": _FOLDING,
    "ReplaceWithEmptyConstPass": _FOLDING,
    "CondRemovePass": _DEAD_CODE,
}
_ONLY_AT_O3 = {"CastRemovePass", "IdentityPass", "NoUseReshapeRemovePass", "PrunePass", "UnchangedTransposeRemovePass"}
_NOT_IN_TRAINING = {"AssertPass", "DropOutPass"}
_VALUES = {
    "ge.oo.level": ("O3", "O1"),
    _FOLDING: ("true", "false"),
    _DEAD_CODE: ("true", "false"),
    "input_format": ("ND", "NCHW", "NHWC", "NCDHW", "NDHWC"),
}


class Options:
    """Raises ValueError for a value that GE would refuse."""

    def __init__(self, options: Mapping[str, str]) -> None:
        self._values = {key: options.get(key, allowed[0]) for key, allowed in _VALUES.items()}
        for key, value in self._values.items():
            if value not in _VALUES[key]:
                raise ValueError(f"the option {key} must be {' or '.join(_VALUES[key])}, not {value!r}")
        pairs = (each.partition(":") for each in options.get("ge.optimizationSwitch", "").split(";"))
        self._switches = {name: value == "on" for name, _, value in pairs if value in ("on", "off")}
        self._is_o3 = self._values["ge.oo.level"] == "O3"
        self.is_training = options.get("ge.graphRunMode") == "1"
        self.input_format = self._values["input_format"]
        self.saves_memory = options.get("ge.exec.memoryOptimizationPolicy") == "MemoryPriority"
        default_order = "1" if self._is_o3 and not self.is_training else ""
        self.sorts_depth_first = (options.get("ge.topoSortingMode") or default_order) == "1"

    def runs(self, step: str) -> bool:
        """Whether GE runs its pass of this name."""
        if self.is_training and step in _NOT_IN_TRAINING:
            return False
        if step in self._switches:
            return self._switches[step]
        if step in _SWITCHED_BY:
            return self._values[_SWITCHED_BY[step]] == "true"
        return self._is_o3 or step not in _ONLY_AT_O3
