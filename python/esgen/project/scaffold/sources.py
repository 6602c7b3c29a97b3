"""What `esgen new --from` starts from: files that are copied, and Ascend C sources that stay where they are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from gen_esb.diagnostics import InputError, Location
from gen_esb.files import read_bytes
from gen_esb.readers import read_operators
from gen_esb.readers.cpp.headers import SOURCE_SUFFIXES
from gen_esb.schema.model import Operator
from gen_esb.shape_functions.sources import SourceTree


@dataclass(frozen=True, slots=True)
class Sources:
    """A copy of a shape function would soon differ from the one that GE runs. So folders and C++ are used in place."""

    operators: dict[str, Operator]
    copies: dict[str, bytes]  # By file name.
    in_place: list[Path]
    include_dirs: list[Path]
    has_shape_functions: bool


def read_sources(paths: Sequence[Path]) -> Sources:
    """Reads the operators as the project will, so that nothing is written that would not build."""
    in_place = [path for path in paths if path.is_dir() or path.suffix.lower() in SOURCE_SUFFIXES]
    copies = _copies([path for path in paths if path not in in_place])
    operators = read_operators([*copies.values(), *in_place]).operators
    if not operators:
        raise InputError("no operators found; nothing was written", Location(str(paths[0])))
    tree = SourceTree(in_place)
    shape_files = [file.path for file in tree.shape_files(operators)]
    include_dirs = _outside_include_dirs(tree, shape_files, in_place)
    contents = {name: read_bytes(path) for name, path in copies.items()}
    return Sources(operators, contents, in_place, include_dirs, bool(shape_files))


def _copies(files: Sequence[Path]) -> dict[str, Path]:
    """The files by name. They must give the same operators when they lie in a folder by themselves."""
    by_name: dict[str, Path] = {}
    for path in files:
        if (first := by_name.setdefault(path.name, path)).resolve() != path.resolve():
            raise InputError(f"has the same name as {first}; nothing was written", Location(str(path)))
    with TemporaryDirectory() as protos:
        for name, path in by_name.items():
            Path(protos, name).write_bytes(read_bytes(path))
        copied = read_operators([Path(protos)], tolerant=True, warn=lambda cause, location: None).operators
    for path in (path for path in files if path.suffix.lower() != ".rules"):
        wanted = read_operators([path], warn=lambda cause, location: None).operators
        if not wanted or any(copied.get(name) != operator for name, operator in wanted.items()):
            cause = "its operators cannot be read from this file alone, or another file declares them differently"
            raise InputError(f"{cause if wanted else 'no operators found'}; nothing was written", Location(str(path)))
    if files:
        read_operators(files, strict=True, warn=lambda cause, location: None)
    return by_name


def _outside_include_dirs(tree: SourceTree, shape_files: Sequence[str], places: Sequence[Path]) -> list[Path]:
    """Projects keep common headers beside their operators' folders. This looks for those in the whole repository."""
    missing: list[str] = []
    for path in shape_files:
        tree.include_dirs(path, (), missing.append)
    if not missing:
        return []
    repositories = SourceTree([*dict.fromkeys(map(_repository_of, places))])
    folders: list[str] = []
    for path in shape_files:
        absent: list[str] = []
        found = [*folders, *tree.include_dirs(path, folders, absent.append)]
        if absent:
            folders += repositories.include_dirs(path, found)
    return [*map(Path, folders)]


def _repository_of(place: Path) -> Path:
    """Without git, the folder above the one that was named, or above that of the file."""
    folder = place.resolve() if place.is_dir() else place.resolve().parent
    return next((each for each in [folder, *folder.parents] if (each / ".git").exists()), folder.parent)
