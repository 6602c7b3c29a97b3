"""`ge.error`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


class GeError(RuntimeError):
    """A call that GE could not carry out: its cause, GE's name for the call, and the arguments that matter."""

    def __init__(
        self,
        message: str,
        error_message: str | None = None,
        api_name: str | None = None,
        context: dict[str, object] | None = None,
    ) -> None:
        super().__init__(message)
        self.error_message, self.api_name, self.context = error_message, api_name, context or {}


@contextmanager
def as_ge_error(api_name: str, **context: object) -> Iterator[None]:
    """Where ESGen tells bad values from bad files, CANN has one kind of failure, and scripts catch that."""
    try:
        yield
    except (OSError, RuntimeError, ValueError) as error:
        arguments = [f"{name}={value}" for name, value in context.items()]
        raise GeError(
            "; ".join([f"{api_name} failed", *arguments, str(error)]), str(error), api_name, context
        ) from error
