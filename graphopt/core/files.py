"""Names of files, and how both packages write one: whole, flushed, and only over its own kind."""

import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from .errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

PRIVATE = 0o600  # For files that hold visitors' features.


def checked_path(path: object, name: str = "path") -> Path:
    """Return the name of a file or a folder."""
    if isinstance(path, str | os.PathLike):
        text = os.fspath(path)
        if isinstance(text, str) and text and "\0" not in text:
            return Path(text)
    raise InputError(f"{name} must be the name of a file or folder, not {path!r:.60}")


def write_file(
    path: Path,
    content: bytes,
    *,
    kind: str,
    is_kind: Callable[[Path], bool],
    private: bool = False,
) -> None:
    """Write all of a file or none of it, and flush it with its folder.

    Parameters
    ----------
    kind, is_kind
        What is written, such as "a saved result", and a test of whether an existing file is one
        too. Any other file that has contents is left alone.
    private
        Let no one else read a new file. A file that is replaced keeps its mode, less the rights
        of other users.
    """
    target = Path(os.path.realpath(path))  # A link goes on pointing at the file.
    try:
        mode = None
        if target.exists():
            found = target.stat()
            if not stat.S_ISREG(found.st_mode) or (found.st_size and not is_kind(target)):
                raise InputError(f"{path} exists and is not {kind}; choose another name")
            mode = stat.S_IMODE(found.st_mode) & (0o770 if private else 0o777)
        _replace(target, content, PRIVATE if private else 0o666, mode)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def flush_folder(folder: Path) -> None:
    """Make a folder's new and renamed entries survive a power cut, where the system can."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _replace(path: Path, content: bytes, new_mode: int, old_mode: int | None) -> None:
    draft = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, new_mode)) as file:
            if old_mode is not None:
                draft.chmod(old_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    flush_folder(path.parent)
