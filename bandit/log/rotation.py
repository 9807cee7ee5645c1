"""The pieces into which a log was rotated, and how far each has been read."""

import gzip
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from graphopt import InputError

from .reader import read
from .records import UNREADABLE, Start, decode

_CHECKED = 512  # Bytes before a bookmark, which must be unchanged for it to hold.


class Bookmark(NamedTuple):
    """The beginning of a line, and a checksum of what comes just before it."""

    line: int
    offset: int
    checksum: int


def checksum(file: BinaryIO, offset: int) -> int | None:
    """Return the checksum of a bookmark at this offset, unless no line begins there."""
    start = file.seek(max(0, offset - _CHECKED))
    before = file.read(offset - start)
    return zlib.crc32(before) if before.endswith(b"\n") else None


def piece_id(start: Start | None) -> str | None:
    """Name a piece by its first start record, which stays when the file is renamed or copied."""
    return None if start is None else f"{start.session}@{start.time}"


def piece_time(piece: str) -> float:
    """Return when a piece was begun, from its `piece_id`."""
    return float(piece.rpartition("@")[2])


def first_start(path: Path) -> Start | None:
    """Return a log's first start record, or ``None`` for any other file."""
    with suppress(InputError):
        if path.is_file():
            return next((record for _, record in read(path) if type(record) is Start), None)
    return None


def pieces(log: Path | None, sessions: Collection[str]) -> list[Path]:
    """Return a log's pieces, oldest first, and then the log itself if it is there.

    A piece lies beside the log, and its name begins the same way, as ``log.jsonl.1`` and
    ``log-may.jsonl`` do. It was written under the log's name, or has that name and a suffix.
    One that does not say under what name may also have been begun by one of ``sessions``.
    """
    if log is None:
        return []
    stem, found = log.name.partition(".")[0], {}
    with suppress(OSError):
        siblings = [path for path in log.parent.iterdir() if path.name.startswith(stem)]
        for path in sorted(filter(Path.is_file, siblings), key=lambda path: path.stat().st_size):
            if (start := first_start(path)) is None:
                continue
            is_named = start.log == log.name or (path.stem == log.name and start.log != path.name)
            if is_named or (start.log is None and start.session in sessions):
                found[piece_id(start)] = start.time, path  # Of two copies, the longer stays.
    found.pop(piece_id(first_start(log)), None)
    older = [path for _, path in sorted(found.values())]
    return [*older, log] if log.exists() else older


def gzipped_starts(log: Path) -> dict[Path, Start]:
    """Return the first record of each piece that was gzipped, as logrotate may do."""
    starts = {}
    for path in log.parent.glob("*.gz"):
        if path.name.startswith(log.name.partition(".")[0]):
            with suppress(OSError, EOFError, zlib.error, *UNREADABLE), gzip.open(path) as file:
                if type(start := decode(file.readline())) is Start and start.log == log.name:
                    starts[path] = start
    return starts
