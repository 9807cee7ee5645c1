"""The log's format: JSON Lines, with one record on each line.

Users keep these files, so a field may be added but never changed.
docs/reference/stored.md describes them.
"""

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


Record: TypeAlias = Start | Cut | Round | Feedback | Change
decode = msgspec.json.Decoder(Record).decode
UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError)


def as_path(path: object, name: str = "path") -> Path:
    """Check the name of a file."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path) or not str(path):
        raise InputError(f"{name} must be the name of a file, not {path!r:.60}")
    return Path(path)


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Open a file, or say why not."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    with file:
        yield file
