"""Where ESGen's `cmake/`, `csrc/` and `ops/` folders are."""

from pathlib import Path


def share_dir() -> Path:
    package = Path(__file__).resolve().parent
    installed = package / "share"
    return installed if (installed / "csrc").is_dir() else package.parents[1]
