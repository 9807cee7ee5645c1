"""Ordinary tables with a row for each round, and learning from them."""

import math
import random
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import graphopt
from graphopt import InputError, Table
from graphopt.core.names import is_frame
from graphopt.core.scalars import datum, listed

from ..arguments import located
from ..policies.decisions import Decision
from ..policies.ids import IDS
from .actions import key_of
from .features import as_row, frame_rows, is_missing
from .learner import Learner
from .replay import Replayed

Kinds: TypeAlias = Mapping[str, list[Any] | None]  # What each column may hold. None is a number.
Row: TypeAlias = dict[str, Any]

_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none"}


def replay_table(learner: Learner, table: Any, action: str, reward: str) -> Replayed:
    """Learn from one row for each round. Columns that are not features are ignored."""
    features, policy = learner.features.declared, learner.policy
    if action == reward or {action, reward} & {*features}:
        raise InputError(f"action={action!r}, reward={reward!r} and the features must all differ")
    kinds: Kinds = {action: [*learner.actions.names, *learner.retired], reward: None, **features}
    played, skipped, digest = [], 0, ""
    for place, row in rows(table, kinds):
        with located(place):
            key, value = outcome(row, action, reward)
            at = 0 if key in learner.retired else learner.actions.find(key)
            vector = learner.encode({name: row[name] for name in features})[1]
        digest = extend_digest(digest, key, value)
        skipped += value is not None and key in learner.retired
        played.append((place, vector, at, None if key in learner.retired else value))
    if isinstance(policy, IDS):  # It would take a table that is sorted by reward for a change.
        random.Random(0).shuffle(played)
    for place, vector, at, value in played:
        with located(place):
            recalls = hasattr(policy, "recall")
            decision = policy.recall(vector, at) if recalls else Decision(at, context=vector)
            if value is not None:
                policy.learn(decision, {at: value})
    learner.tables |= {digest}
    return Replayed(len(played), sum(value is not None for *_, value in played), skipped)


def outcome(row: Row, action: str, reward: str) -> tuple[str, float | None]:
    """Return a row's action, and its reward if it has one."""
    if row[action] is None:
        raise InputError("the action is missing")
    return key_of(row[action]), None if row[reward] is None else datum(row[reward], "the reward")


def extend_digest(digest: str, action: str, reward: float | None) -> str:
    """Extend the digest of a table's first rows, by which they are known again, by one more."""
    return f"{zlib.crc32(repr((digest, action, reward)).encode()):08x}"


def rows(table: Any, kinds: Kinds, others: bool = False) -> Iterator[tuple[str, Row]]:
    """Yield each row after its place, with ``None`` for what is missing.

    Text is read as ``kinds`` says. With ``others`` the remaining columns come too, and in a file
    those that hold only numbers are numbers.
    """
    if isinstance(table, Path | Table):
        file = "" if isinstance(table, Table) else f"{table}, "
        table = table if isinstance(table, Table) else read_rounds(table)
        folded = {_spelling(name).casefold() for name in table.columns}  # As `Table` matches them.
        _refuse_lacking([n for n in kinds if _spelling(n).casefold() not in folded], table.columns)
        places = [f"{file}line {line}" for line in table.lines]
        taken = {name.casefold() for name in kinds}
        rest = [name for name in table.columns if others and name.casefold() not in taken]
        columns = {name: _any_column(table, name) for name in rest}
        columns |= {name: _column(table, name, options) for name, options in kinds.items()}
    else:
        given = given_rows(table)
        names = {name: None for row in given for name in row}
        if given:
            _refuse_lacking([name for name in kinds if name not in names], names)
        places = [f"row {i} (counted from 0)" for i in range(len(given))]
        columns = {name: [row.get(name) for row in given] for name in (names if others else kinds)}
        for name in columns.keys() & kinds.keys():
            columns[name] = _parsed(columns[name], kinds[name])
    for i, place in enumerate(places):
        cells = ((name, column[i]) for name, column in columns.items())
        yield place, {name: None if is_missing(cell) else cell for name, cell in cells}


def read_rounds(path: Path) -> Table:
    """Read a file. Its last row is a round like any other: totals would name no action."""
    return graphopt.read_table(path, totals=False)


def given_rows(table: Any) -> list[dict[Any, Any]]:
    """Return the rows of a frame, or of a list."""
    if is_frame(table):
        return frame_rows(table)
    if not isinstance(table, Iterable) or isinstance(table, Mapping | bytes):
        raise InputError(f"a table must be a file, a frame or a list of rows, not {table!r:.60}")
    with located("a row of the table"):
        return list(map(as_row, table))


def _refuse_lacking(lacking: list[str], columns: Iterable[Any]) -> None:
    if lacking:
        raise InputError(
            f"the table has no column {lacking[0]!r}, only {listed(list(map(repr, columns)))}. "
            "Each feature needs one, and action= and reward= (--action-column, --reward-column) "
            "name those two"
        )


def _column(table: Table, name: str, options: list[Any] | None) -> list[Any]:
    if options is None:
        return list(table.numbers([name], missing=True)[:, 0].tolist())
    return _parsed(table.text(name, missing=True), options)


def _any_column(table: Table, name: str) -> list[Any]:
    with suppress(InputError):
        return _column(table, name, None)
    return [cell or None for cell in table.text(name, missing=True)]


def _parsed(cells: list[Any], options: list[Any] | None) -> list[Any]:
    """Return the option or the number that each text spells, NaN for a hole, or else the cell."""
    texts = {_spelling(str(option)): option for option in options or ()}
    wholes = {option: option for option in options or () if not isinstance(option, str)}

    def parse(cell: str) -> Any:
        if (text := _spelling(cell)) in texts:
            return texts[text]
        with suppress(ValueError, KeyError):  # A column of whole numbers with holes has 1.0 for 1.
            value = float({"true": "1", "false": "0"}.get(text.lower(), text))
            return value if options is None else wholes[value]
        return math.nan if text.lower() in _NO_VALUE else cell

    values = {cell: parse(cell) for cell in {cell for cell in cells if isinstance(cell, str)}}
    return [values[cell] if isinstance(cell, str) else cell for cell in cells]


def _spelling(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()
