"""The steps of `add_es_library` that follow compiling: packing the `ge.es` plugin, and copying results out."""

from __future__ import annotations

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from gen_esb.output import check_derived, has_notice, write_atomically


def pack(package: str, *paths: str) -> None:
    """`paths` are the generated code, its library, and the wheel, already named for its version and tag."""
    generated, library, wheel = map(Path, paths)
    module = package.removeprefix("es_")
    distribution, version, tag = wheel.stem.split("-", 2)
    sources = [*sorted(generated.glob("*.py")), generated / "ge_plugin" / module / "__init__.py"]
    files = {f"{package}/{source.name}": source.read_bytes() for source in sources}
    files[f"{package}/libes_{module}.so"] = library.read_bytes()
    files[f"{package}/py.typed"] = b""

    info = f"{distribution}-{version}.dist-info"
    files[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: {distribution}\nVersion: {version}\n"
        f"Summary: The {module} operators for CANN's ge.es\nRequires-Python: >=3.7\n"
    ).encode()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: gen_esb\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    files[f"{info}/entry_points.txt"] = f"[ge.es.plugins]\n{module} = {package}:get_module\n".encode()
    files[f"{info}/RECORD"] = _record(files, f"{info}/RECORD")

    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # Dated 1980, so that equal input gives equal bytes.
            entry.external_attr = 0o100644 << 16
            writer.writestr(entry, data, zipfile.ZIP_DEFLATED)
    wheel.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(wheel, archive.getvalue())
    _remove_other_wheels(wheel)


def publish(target: str, *paths: str) -> None:
    """`paths` are the generated code, the output folder, the shared and the static library, and any wheel."""
    generated, output, shared, static, *wheels = map(Path, paths)
    headers = sorted(generated.glob("*.h"))
    folder = output / "include" / target
    for header in headers:
        check_derived(
            folder / header.name, lambda path: has_notice(path) or path.name.startswith(("esgen_", "es_log.h"))
        )
    copy_changed(headers, folder)
    current = {header.name for header in headers}
    for header in folder.glob("es_*.h"):
        if header.name not in current and has_notice(header):
            header.unlink()
    copy_changed([shared, static], output / "lib64")
    for wheel in wheels:
        copy_changed([wheel], output / "whl")
        _remove_other_wheels(output / "whl" / wheel.name)


def _record(files: Mapping[str, bytes], own_name: str) -> bytes:
    lines = []
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        lines.append(f"{name},sha256={digest},{len(data)}\n")
    return "".join([*lines, f"{own_name},,\n"]).encode()


def _remove_other_wheels(wheel: Path) -> None:
    """Two wheels of one distribution would break `pip install whl/*.whl`."""
    for other in wheel.parent.glob(f"{wheel.name.partition('-')[0]}-*.whl"):
        if other != wheel:
            other.unlink()


def copy_changed(sources: Iterable[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        data, copy = source.read_bytes(), folder / source.name
        if not copy.exists():
            write_atomically(copy, data)
            copy.chmod(source.stat().st_mode)
        elif copy.read_bytes() != data:
            write_atomically(copy, data)
