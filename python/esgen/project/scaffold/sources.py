"""What `esgen new --from` starts from: files that are copied, and Ascend C sources that stay where they are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

from gen_esb.diagnostics import InputError, Location
from gen_esb.files import read_bytes
from gen_esb.readers import read_operators
from gen_esb.readers.cpp.headers import SOURCE_SUFFIXES
from gen_esb.schema.model import Operator
from gen_esb.shape_functions.sources import SourceTree


class ReadOptions(TypedDict, total=False):
    """The arguments of `read_operators` that `esgen_add_library` has keywords for."""

    exclude: Sequence[str]
    ignore: Sequence[str]
    include_dirs: Sequence[Path]
    defines: Mapping[str, str | None]


@dataclass(frozen=True, slots=True)
class Sources:
    """A copy of a shape function would soon differ from the one that GE runs. So folders and C++ are used in place."""

    operators: dict[str, Operator]
    copies: dict[str, bytes]  # By file name.
    in_place: list[Path]
    include_dirs: list[Path]
    has_shape_functions: bool


def read_sources(paths: Sequence[Path], options: ReadOptions) -> Sources:
    """Reads the operators as the project will, so that nothing is written that would not build."""
    in_place = [path for path in paths if path.is_dir() or path.suffix.lower() in SOURCE_SUFFIXES]
    copies = _copies([path for path in paths if path not in in_place], options)
    operators = read_operators([*copies.values(), *in_place], **options).operators
    if not operators:
        raise InputError("no operators found; nothing was written", Location(str(paths[0])))
    tree = SourceTree(in_place, options.get("ignore", ()))
    shape_files = [file.path for file in tree.shape_files(operators)]
    include_dirs = _include_dirs(tree, shape_files, in_place, options.get("include_dirs", ()))
    contents = {name: read_bytes(path) for name, path in copies.items()}
    return Sources(operators, contents, in_place, include_dirs, bool(shape_files))


def _copies(files: Sequence[Path], options: ReadOptions) -> dict[str, Path]:
    """The files by name. They must give the same operators when they lie in a folder by themselves."""
    read = partial(read_operators, warn=lambda cause, location: None, **options)
    by_name: dict[str, Path] = {}
    for path in files:
        if (first := by_name.setdefault(path.name, path)).resolve() != path.resolve():
            raise InputError(f"has the same name as {first}; nothing was written", Location(str(path)))
    with TemporaryDirectory() as protos:
        for name, path in by_name.items():
            Path(protos, name).write_bytes(read_bytes(path))
        copied = read([Path(protos)], tolerant=True).operators
    for path in (path for path in files if path.suffix.lower() != ".rules"):
        wanted = read([path]).operators
        if not wanted or any(copied.get(name) != operator for name, operator in wanted.items()):
            cause = "its operators cannot be read from this file alone, or another file declares them differently"
            raise InputError(f"{cause if wanted else 'no operators found'}; nothing was written", Location(str(path)))
    read([path for path in files if path.suffix.lower() != ".rules"], strict=True)
    return by_name


def _include_dirs(
    tree: SourceTree, shape_files: Sequence[str], places: Sequence[Path], given: Sequence[Path]
) -> list[Path]:
    """Projects keep common headers outside their operators' folders. This looks for those in the whole repository."""
    repositories = cache(lambda: SourceTree([*dict.fromkeys(map(_repository_of, places))]))
    folders = [*map(str, given)]
    for path in shape_files:
        missing: list[str] = []
        found = [*folders, *tree.include_dirs(path, folders, missing.append)]
        if missing:
            folders += repositories().include_dirs(path, found)
    return [*map(Path, folders)]


def _repository_of(place: Path) -> Path:
    """Without git, the folder above counts only if it is part of the project. It may hold unrelated downloads."""
    folder = place.resolve() if place.is_dir() else place.resolve().parent
    is_subfolder = folder.name.lower() == "op_host" or (folder.parent / "CMakeLists.txt").is_file()
    roots = (each for each in [folder, *folder.parents] if (each / ".git").exists())
    return next(roots, folder.parent if is_subfolder else folder)
