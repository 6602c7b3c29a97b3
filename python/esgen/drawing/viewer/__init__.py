"""Shows a graph in Netron."""

from importlib.util import find_spec

for _package in ("netron", "onnx"):
    if find_spec(_package) is None:
        raise ModuleNotFoundError(f"viewing a graph needs {_package}: pip install 'esgen[view]'", name=_package)

from esgen.drawing.viewer.model import to_viewable_onnx  # noqa: E402
from esgen.drawing.viewer.server import NetronServer  # noqa: E402

__all__ = ["NetronServer", "to_viewable_onnx"]
