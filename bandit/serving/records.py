"""The log's format, and how it is read: JSON Lines, with one record on each line.

Users keep these files, so a field may be added but never changed. docs/stored.md describes them.
"""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO, TypeAlias

import msgspec
from msgspec import Meta, Struct

from graphopt import InputError

VERSION = 1
LARGEST = 1e100  # Of a feature or a reward, so that squares stay finite.

PathLike: TypeAlias = str | os.PathLike[str]
Name: TypeAlias = str | int  # Of an action. As the key of an object, it is written as text.
Category: TypeAlias = str | int | bool
Context: TypeAlias = dict[str, str | int | float | bool | None]
Declared: TypeAlias = dict[str, list[Category] | None]  # None is a number.
Chance: TypeAlias = Annotated[float, Meta(ge=0.0, le=1.0)]
Rewards: TypeAlias = dict[str, Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]]


class Edges(Struct):
    """A graph. An edge is its tail's position, its head's, and its probability."""

    nodes: list[str]
    edges: list[tuple[int, int, Chance]]


class Start(Struct, tag="start", gc=False):
    """An agent begins to write to this file. A session is one agent in one process."""

    version: int
    session: str
    time: float
    actions: list[Name]
    features: Declared


class Cut(Struct, tag="cut", gc=False):
    """The line above was found unfinished."""


class Event(Struct, gc=False):
    """Something that changed an agent. ``n`` counts them within the session."""

    session: str
    n: int
    time: float


class Round(Event, tag="decision"):
    """A decision. ``chances`` has each action's chance of being seen, where that is above 0."""

    id: str
    context: Context
    available: list[Name] | None
    action: Name
    probability: Chance | None
    chances: dict[str, Chance] | None


class Feedback(Event, tag="feedback"):
    """Some of the rewards that a decision revealed."""

    id: str
    rewards: Rewards


class Change(Event, tag="actions"):
    """Actions were added or removed, and perhaps the graph replaced."""

    before: list[Name]
    actions: list[Name]
    graph: Edges | None


class _Header(Struct):
    version: int


Record: TypeAlias = Start | Cut | Round | Feedback | Change
decode = msgspec.json.Decoder(Record).decode
UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError)
_OPENING = b'{"type":"start"'


def read(path: Path) -> Iterator[tuple[int, int, Record]]:
    """Yield each record after its line's number and offset. A `Cut` stands for a line cut short."""
    with reading(path) as file:
        check_opening(file, path)
        offset = file.tell()
        lines = enumerate(file, 1)
        for number, line in lines:
            try:
                record = decode(line)
            except UNREADABLE as error:
                if line.strip():
                    _check_version(line, path)
                    marker = next(lines, (0, b""))[1] if line.endswith(b"\n") else None
                    if marker is not None and not _marks_cut(marker):
                        raise InputError(
                            f"{path}, line {number}: the log is damaged ({error}); "
                            "mend or delete that line"
                        ) from None
                    yield number, offset, Cut()
                    offset += len(marker or b"")
            else:
                if type(record) is Start:
                    _check_version(line, path)
                if type(record) is not Cut:  # Otherwise the line above lacked only its end.
                    yield number, offset, record
            if not line.endswith(b"\n"):
                return  # Whatever a live writer has added since is the rest of this line.
            offset += len(line)


def check_opening(file: BinaryIO, path: Path) -> None:
    """Refuse a file that is not a log of a known version, and go to its first record."""
    line = file.readline(2**24)
    bare = line.removeprefix(codecs.BOM_UTF8)
    file.seek(len(line) - len(bare))
    _check_version(bare, path)
    if not _OPENING.startswith(b"".join(bare[:64].split())[: len(_OPENING)]):
        try:
            if type(decode(bare)) is Start:  # Its keys are in another order.
                return
        except UNREADABLE:
            pass
        raise InputError(f"{path} is not an agent's log: it does not begin with a start record")


def cut_message(path: Path, lines: list[int]) -> str:
    """Report lines that a kill or a full disk left unfinished."""
    where = f"line {lines[0]}" + f" and {len(lines) - 1} more" * (len(lines) > 1)
    return f"{path}: {where} was cut short in writing, and is skipped; the rest is whole"


def as_path(path: object, name: str = "path") -> Path:
    """Check the name of a file."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path) or not str(path):
        raise InputError(f"{name} must be the name of a file, not {path!r:.60}")
    return Path(path)


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    """Open a file, or say why not."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    with file:
        yield file


def _marks_cut(line: bytes) -> bool:
    """Whether this is the mark of a cut, or such a mark that was itself cut."""
    text = b"".join(line.split())
    return bool(text) and b'{"type":"cut"}'.startswith(text)


def _check_version(line: bytes, path: Path) -> None:
    try:
        version = msgspec.json.decode(line, type=_Header).version
    except UNREADABLE:
        return
    if version != VERSION and b'"start"' in line:
        advice = "upgrade graphopt" if version > VERSION else "the log is damaged"
        raise InputError(
            f"{path} is a log of version {version}, but this release reads {VERSION}; {advice}"
        )
