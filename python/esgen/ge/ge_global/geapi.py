"""`ge.ge_global.geapi`."""

from collections.abc import Mapping
from typing import ClassVar


class GeApi:
    """GE takes options once for the process, and ESGen with each Session; this keeps them meanwhile."""

    options: ClassVar[dict[str, str]] = {}

    @classmethod
    def ge_initialize(cls, config: Mapping[str, str]) -> int:
        """Gives these options to the sessions that follow, and returns 0."""
        if not isinstance(config, Mapping):
            raise TypeError(f"parameter 'config' must be a dict, not {type(config).__name__}")
        cls.options.update(config)
        return 0

    @classmethod
    def ge_finalize(cls) -> int:
        """Forgets the options, and returns 0."""
        cls.options.clear()
        return 0
