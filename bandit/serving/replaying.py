"""Learning from rounds that were decided earlier: a log, or an ordinary table."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

import graphopt
from graphopt import InputError, Table
from graphopt.core.errors import warn
from graphopt.core.frames import is_frame

from ..arguments import listed, located
from .actions import checked_names, from_edges, key_of
from .features import as_row, frame_rows, is_missing, number
from .learner import Learner
from .records import Change, Cut, Feedback, Round, Start, cut_message, decode, read, reading

_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none"}


class Replayed(NamedTuple):
    """The decisions and the rewards that a replay took in, and the rewards that it could not.

    Those are of actions that have gone, or answer decisions that are not in the file.
    """

    decisions: int
    rewards: int
    skipped: int


def is_log(path: Path) -> bool:
    """Tell a log from a table."""
    with reading(path) as file:
        return path.suffix == ".jsonl" or file.read(4).lstrip(b"\xef\xbb\xbf").startswith(b"{")


class LogReplay:
    """One pass over a log, which gives a learner the events that it does not yet include.

    The changes of actions in an agent's ``own`` log are all made. Those in another are followed
    only from the same actions, so that an old log cannot undo what the agent has done since.
    """

    def __init__(self, learner: Learner, path: Path, own: bool) -> None:
        self._learner, self._path, self._own = learner, path, own
        self._offsets: dict[str, int] = {}
        self._listed: set[str] = set()  # The log's actions, as last stated.
        self._strangers: dict[str, int] = {}  # Actions that the agent lacks, and where they came.
        self._decisions = self._rewards = self._skipped = 0

    def run(self) -> Replayed:
        included, cuts = self._learner.included, []
        with reading(self._path) as file:
            for line, offset, record in read(self._path):
                if isinstance(record, Cut):
                    cuts.append(line)
                    continue
                if isinstance(record, Round):
                    self._offsets[record.id] = offset
                if not isinstance(record, Start) and record.n <= included.get(record.session, 0):
                    cuts = cuts if self._decisions or self._rewards else []  # They are old news.
                    continue
                with located(f"{self._path}, line {line}"):
                    self._take(record, line, file)
        if self._own:  # The program was started again without them.
            self._learner.retired |= self._strangers.keys() - self._learner.actions.keys
            self._strangers.clear()
        for key, line in self._strangers.items():
            raise InputError(
                f"{self._path}, line {line}: unknown action {key!r}. If it has gone, "
                "give the agent that action for the replay, and remove it afterwards"
            )
        if cuts:
            warn(cut_message(self._path, cuts))
        return Replayed(self._decisions, self._rewards, self._skipped)

    def _take(self, record: Start | Round | Feedback | Change, line: int, file: BinaryIO) -> None:
        learner, names = self._learner, []
        if isinstance(record, Start):
            self._start(record)
            return
        if isinstance(record, Change):
            self._change(record)
        elif isinstance(record, Round):
            names = [str(record.action)]
            learner.recall(learner.encode(record.context)[1], names[0])
            learner.remember(record)
            self._decisions += 1
        else:
            names = list(record.rewards)
            self._feedback(record, file)
        for key in names:
            if key not in learner.actions.position and key not in learner.retired:
                self._strangers.setdefault(key, line)
        learner.included[record.session] = record.n

    def _start(self, record: Start) -> None:
        """Another program that was started again with more actions has added them."""
        learner, actions = self._learner, self._learner.actions
        if not self._own and self._listed == {*actions.keys}:
            known = {*actions.keys, *learner.retired}
            names = checked_names(record.actions, "actions")
            if added := [name for name in names if str(name) not in known]:
                learner.change([*actions.names, *added], None)
        self._listed = set(map(str, record.actions))

    def _change(self, record: Change) -> None:
        learner, names = self._learner, checked_names(record.actions, "actions")
        before, self._listed = set(map(str, record.before)), set(map(str, names))
        gone, had = before - self._listed, {*learner.actions.keys}
        if self._own or before == had:
            kept = [name for name in learner.actions.names if str(name) not in gone]
            added = [name for name in names if str(name) not in before | had]
            learner.change(kept + added, None if record.graph is None else from_edges(record.graph))
        for key in gone - {*learner.actions.keys}:
            learner.retired.add(key)
            self._strangers.pop(key, None)

    def _feedback(self, record: Feedback, file: BinaryIO) -> None:
        learner = self._learner
        decided, earlier = learner.recent.get(record.id, (None, {}))
        if decided is None and record.id in self._offsets:
            file.seek(self._offsets[record.id])
            decided = cast(Round, decode(file.readline()))
        new = {key: reward for key, reward in record.rewards.items() if key not in earlier}
        used = 0
        if decided is not None:
            learner.learn(decided, new)
            used = sum(key in learner.actions.position for key in new)
        self._rewards += used
        self._skipped += len(new) - used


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
