"""What a pass is told, and the statuses that it may answer with."""

from __future__ import annotations

from collections.abc import Mapping

SUCCESS = 0
NOT_CHANGED = 1343242304
FAILED = 0xFFFFFFFF


class PassContext:
    """The running pass's name and options, and a place for why it fails."""

    def __init__(self, pass_name: str = "", options: Mapping[str, str] | None = None) -> None:
        self._pass_name = pass_name
        self._options = dict(options or {})
        self._error_message = ""

    def get_pass_name(self) -> str:
        """The name under which the pass is registered, or else that of its class."""
        return self._pass_name

    def set_pass_name(self, name: str) -> None:
        """Changes the name that new nodes record."""
        self._pass_name = name

    def get_error_message(self) -> str:
        """Empty unless one was set."""
        return self._error_message

    def set_error_message(self, message: str) -> None:
        """Says why the pass is about to fail."""
        self._error_message = message

    def get_option_value(self, key: str) -> str:
        """Raises RuntimeError for an option that was not given, as GE does."""
        if key not in self._options:
            raise RuntimeError(f"there is no option {key!r}")
        return self._options[key]
