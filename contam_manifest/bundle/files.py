"""Reading small files, and writing files and folders that appear whole and replace nothing."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from contam_manifest.data.paths import is_inside, resolved
from contam_manifest.errors import InputError, RunError


def read_small(path: Path, what: str, limit: int = 1 << 20) -> bytes:
    """Read a file that the user named."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read {what} ({error.strerror}). Check the path.") from None
    if len(content) > limit:
        raise InputError(f"{path}: {what} can have {limit} bytes at most. Check the path.")
    return content


def require_free(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and is never replaced. Move it away, or name another file.")


def require_empty(out: Path) -> None:
    """Check that `create_folder` can put a folder here."""
    target = resolved(out)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{out} exists, and is never replaced. Name a new folder with --out.")
    if target == Path.cwd() or os.path.ismount(target):
        raise InputError(f"{out}: a new folder cannot take this one's place. Name a folder inside it.")


def require_outside(path: Path, bundle: Path) -> None:
    if is_inside(resolved(path), bundle):
        raise InputError(f"{path} is inside the bundle, which an extra file would break. Name another place.")


def create_file(path: Path, content: bytes, mode: int = 0o666) -> None:
    with staging(path) as staged:
        _write(staged, content, mode)
        try:
            # Unlike a rename, a link fails where the name is taken.
            os.link(staged, path)
        except OSError:
            require_free(path)
            staged.rename(path)  # This file system has no hard links.


def create_folder(path: Path, files: Mapping[str, bytes]) -> None:
    """Write files, by relative POSIX path, as a new folder or in place of an empty one."""
    with staging(path) as staged:
        staged.mkdir()
        for name, content in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            _write(staged / name, content)
        try:
            # Each fails on a folder that holds anything, so of two racing runs exactly one succeeds.
            if path.is_dir():
                path.rmdir()
            staged.rename(path)
        except OSError:
            require_free(path)
            raise


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """Yield a free name on the same file system as `path`, and remove whatever is left under it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
            yield Path(folder) / "staged"
    except OSError as error:
        raise RunError(
            f"{path}: cannot write it ({error.strerror}). Nothing was left there. "
            "Make room or name another place, and run the command again."
        ) from None


def _write(path: Path, content: bytes, mode: int = 0o666) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
