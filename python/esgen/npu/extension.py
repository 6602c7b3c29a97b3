"""The way to `esgen._cann`, which loads CANN's libraries and so is imported on first use."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["CannError", "cann", "require_extension"]

_NAME = "esgen._cann"


class CannError(RuntimeError):
    """A call into CANN that failed: its name, the code that it returned, and CANN's own explanation, if any."""

    def __init__(self, call: str, code: int, text: str) -> None:
        super().__init__(call, code, text)
        self.call, self.code, self.text = call, code, text

    def __str__(self) -> str:
        # ACL's codes are listed in decimal, while GE's are bit fields.
        code = self.code if self.code < 1 << 24 else f"0x{self.code:08X}"
        return f"{self.call} failed with code {code}" + (f": {self.text}" if self.text else "")


def require_extension() -> None:
    if find_spec(_NAME) is None:
        raise RuntimeError("ESGen was built without CANN. Source CANN's set_env.sh, then install ESGen from source.")


def _load() -> ModuleType:
    require_extension()
    try:
        return import_module(_NAME)
    except ImportError as error:
        advice = 'Source CANN\'s set_env.sh before starting Python. Session(device="cpu") needs no CANN.'
        raise RuntimeError(f"cannot load CANN: {error}. {advice}") from None


if TYPE_CHECKING:
    from esgen import _cann as cann
else:

    class _Extension:
        def __getattr__(self, name: str) -> object:
            if name.startswith("_"):  # Tools that inspect modules ask for such names.
                raise AttributeError(name)
            value = vars(self)[name] = getattr(_load(), name)
            return value

    cann = _Extension()
