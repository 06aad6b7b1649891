"""Keeping a manifest's paths inside its folder, and replacing files whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO

from contam_manifest.errors import InputError


def below(folder: Path, relative: str) -> Path:
    """Return `folder / relative`, or raise InputError if it leads, by any link, outside the folder."""
    if PureWindowsPath(relative).anchor or "\\" in relative or "\0" in relative:
        raise InputError(
            f"the path {relative!r} must be relative to the manifest's folder, with / between its parts."
        )
    path = folder / relative
    if not is_inside(resolved(path), folder):
        raise InputError(
            f"the path '{relative}' leads outside {folder.absolute()}, itself or by a link, so it is not "
            "read. Move or copy the data below that folder."
        )
    return path


def resolved(path: Path) -> Path:
    try:
        return path.resolve()
    except RuntimeError:
        raise InputError(f"{path}: its links go in a circle. Remove one, or name another path.") from None


def is_inside(path: Path, folder: Path) -> bool:
    """Return whether a path is a folder or lies below it, with links resolved."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that takes the place of `path` only once it is whole. A new one has mode 0600."""
    path = path.resolve()
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
