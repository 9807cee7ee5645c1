"""The log's format: JSON Lines, with one record on each line.

Users keep these files, so a field may be added but never changed.
docs/reference/stored.md describes them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO, TypeAlias

import msgspec
from msgspec import Meta, Struct

from graphopt import InputError
from graphopt.core.scalars import LARGEST_DATUM

VERSION = 1

Name: TypeAlias = str | int  # Of an action. As the key of an object, it is written as text.
Category: TypeAlias = str | int | bool
Context: TypeAlias = dict[str, str | int | float | bool | None]
Declared: TypeAlias = dict[str, list[Category] | None]  # None is a number.
Chance: TypeAlias = Annotated[float, Meta(ge=0.0, le=1.0)]
Rewards: TypeAlias = dict[str, Annotated[float, Meta(ge=-LARGEST_DATUM, le=LARGEST_DATUM)]]


class Edges(Struct):
    """A graph. An edge is its tail's position, its head's, and its probability."""

    nodes: list[str]
    edges: list[tuple[int, int, Chance]]


class Start(Struct, tag="start", gc=False):
    """An agent begins to write to this file. A session is one agent in one process.

    ``log`` is the file's name, by which it is known for a piece of that log after a rotation.
    ``previous`` names the piece before this one, so that a lost one is missed.
    """

    version: int
    session: str
    time: float
    actions: list[Name]
    features: Declared
    log: str | None = None
    previous: str | None = None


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


class Feedback(Event, tag="feedback", omit_defaults=True):
    """Some of the rewards that a decision revealed, as they were given.

    ``restart`` says that they made the policy start afresh. ``decision`` is there if this file may
    not have it, so that the rewards can be learnt from this file alone.
    """

    id: str
    rewards: Rewards
    restart: bool = False
    decision: Round | None = None


class Change(Event, tag="actions"):
    """Actions were added or removed, and perhaps the graph replaced."""

    before: list[Name]
    actions: list[Name]
    graph: Edges | None


Record: TypeAlias = Start | Cut | Round | Feedback | Change
decode = msgspec.json.Decoder(Record).decode
UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError)


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Open a file, or say why not."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    with file:
        yield file
