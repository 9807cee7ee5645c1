"""Learning from an ordinary table of action, reward and features."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import graphopt
from graphopt import InputError, Table
from graphopt.core.names import is_frame

from ..arguments import listed, located
from .actions import key_of
from .features import as_row, frame_rows, is_missing, number
from .learner import Learner
from .replay import Replayed

_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none"}


def replay_table(learner: Learner, table: Any, action: str, reward: str) -> Replayed:
    """Learn from one row for each round. Columns that are not features are ignored."""
    features = list(learner.features.declared)
    if action == reward or {action, reward} & {*features}:
        raise InputError(f"action={action!r}, reward={reward!r} and the features must all differ")
    decisions = rewards = skipped = 0
    for place, row in _rows(learner, table, action, reward):
        with located(place):
            if is_missing(row.get(action)):
                raise InputError("the action is missing")
            key = key_of(row[action])
            if key not in learner.retired:
                learner.actions.find(key)
            vector = learner.encode({name: row.get(name) for name in features})[1]
            decision, decisions = learner.recall(vector, key), decisions + 1
            if is_missing(row.get(reward)):
                continue
            value = number(row[reward], "the reward")
            if key in learner.retired:
                skipped += 1
            else:
                learner.policy.learn(decision, {decision.action: value})
                rewards += 1
    return Replayed(decisions, rewards, skipped)


def _rows(
    learner: Learner, table: Any, action: str, reward: str
) -> Iterator[tuple[str, dict[Any, Any]]]:
    if isinstance(table, Path | Table):
        yield from _text_rows(learner, table, action, reward)
        return
    if is_frame(table):
        rows = frame_rows(table)
    elif isinstance(table, Iterable) and not isinstance(table, Mapping | bytes):
        with located("a row of source"):
            rows = list(map(as_row, table))
    else:
        raise InputError(f"source must be a file, a frame or a list of rows, not {table!r:.60}")
    columns = {name: None for row in rows for name in row}
    for name in (action, reward, *learner.features.declared) if rows else ():
        if name not in columns:
            found = listed(list(map(repr, columns)))
            raise InputError(f"the table has no column {name!r}. Its columns are: {found}")
    yield from ((f"row {i} (counted from 0)", row) for i, row in enumerate(rows))


def _text_rows(
    learner: Learner, source: Path | Table, action: str, reward: str
) -> Iterator[tuple[str, dict[Any, Any]]]:
    table = source if isinstance(source, Table) else graphopt.read_table(source)
    kinds: dict[str, Any] = {action: [*learner.actions.names, *learner.retired], reward: None}
    columns = {
        name: table.numbers([name], missing=True)[:, 0].tolist()
        if options is None
        else _meant(table.text(name, missing=True), options)
        for name, options in (kinds | learner.features.declared).items()
    }
    file = "" if isinstance(source, Table) else f"{source}, "
    for i, line in enumerate(table.lines):
        yield f"{file}line {line}", {name: cells[i] for name, cells in columns.items()}


def _meant(cells: list[str], options: list[Any]) -> list[Any]:
    """Return the option that each cell spells, ``None`` for a hole, or else the cell itself."""
    texts = {_spelling(str(option)): option for option in options}
    wholes = {option: option for option in options if not isinstance(option, str)}

    def meant(cell: str) -> Any:
        if (text := _spelling(cell)) in texts:
            return texts[text]
        with suppress(ValueError, KeyError):  # A column of whole numbers with holes has 1.0 for 1.
            return wholes[float({"true": "1", "false": "0"}.get(text.lower(), text))]
        return None if text.lower() in _NO_VALUE else cell

    meanings = {cell: meant(cell) for cell in set(cells)}
    return [meanings[cell] for cell in cells]


def _spelling(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()
