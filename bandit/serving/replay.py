"""Learning from a log the events that a learner does not yet include."""

import struct
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from graphopt import InputError
from graphopt.core.errors import warn

from ..arguments import located
from ..log.coverage import Included
from ..log.reader import cut_message, read
from ..log.records import Change, Cut, Feedback, Rewards, Round, Start, decode, opened
from .actions import checked_names, from_edges
from .learner import Learner

_PLACE = struct.Struct("3q")  # A long log has millions of places, so they are kept packed.


class Replayed(NamedTuple):
    """The decisions and the rewards that a replay took in, and the rewards that it could not.

    Those are of actions that have gone, or answer decisions that are not in the file.
    """

    decisions: int
    rewards: int
    skipped: int


def is_log(path: Path) -> bool:
    """Tell a log from a table. A rotated log has another ending."""
    with opened(path) as file:
        begins = file.read(4).lstrip(b"\xef\xbb\xbf")[:1]
    return ".jsonl" in path.suffixes or begins == b"{"


class LogReplay:
    """One pass over a log finds the events that are new to a learner, and a second gives them.

    The changes of actions in an agent's ``own`` log are all made. Those in another are followed
    only from the same actions, so that an old log cannot undo what the agent has done since.
    """

    def __init__(self, learner: Learner, path: Path, own: bool) -> None:
        self._learner, self._path, self._own = learner, path, own
        self._places: dict[str, bytes] = {}  # By id, of each decision and its feedback.
        self._remarks: list[str] = []
        self._listed: set[str] = set()  # The log's actions, as last stated.
        self._strangers: dict[str, int] = {}  # Actions that the agent lacks, and where they came.
        self._decisions = self._rewards = self._skipped = 0

    def run(self) -> Replayed:
        with opened(self._path) as file:
            for line, offset, size in _PLACE.iter_unpack(self._survey()):
                with located(f"{self._path}, line {line}"):
                    self._take(_record_at(file, offset, size), line, file)
        if self._own:  # The program was started again without them.
            self._learner.retired |= self._strangers.keys() - self._learner.actions.keys
            self._strangers.clear()
        for key, line in self._strangers.items():
            raise InputError(
                f"{self._path}, line {line}: unknown action {key!r}. If it has gone, "
                "give the agent that action for the replay, and remove it afterwards"
            )
        self._learner.skip_draws(self._decisions)
        for remark in self._remarks:
            warn(remark)
        return Replayed(self._decisions, self._rewards, self._skipped)

    def _survey(self) -> bytearray:
        """Return the places of the start records and the new events."""
        path, known = self._path, Included(self._learner.included.runs)
        places, cuts, gaps = bytearray(), [], []
        latest: dict[str, int] = {}  # Each session's last new event.
        for place, record in read(path):
            packed = _PLACE.pack(*place)
            if isinstance(record, Round | Feedback):
                self._places[record.id] = self._places.get(record.id, b"") + packed
            if isinstance(record, Cut):
                cuts.append(place.line)
            elif isinstance(record, Start):
                places += packed
            elif known.has(record.session, record.n):
                cuts = cuts if latest else []  # They are old news.
            elif record.n < latest.get(record.session, 0):
                raise InputError(
                    f"{path}, line {place.line}: this record is older than one above it; "
                    "join rotated logs oldest first"
                )
            else:
                if record.n > 1 and not known.has(record.session, record.n - 1):
                    gaps.append(place.line)
                known.add(record)
                latest[record.session] = record.n
                places += packed
        self._remarks += [cut_message(path, cuts)] if cuts else []
        if gaps and self._own:
            self._remarks.append(
                f"{path} lacks events from before line {gaps[0]}, and so does the agent; "
                "if the log was rotated, replay its pieces, joined oldest first"
            )
        return places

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
            learner.remember(record, self._known(record.id, file)[1])
            self._decisions += 1
        elif self._feedback(record, file):
            names = list(record.rewards)
        else:
            return  # It stays new, for a replay of a file that has its decision too.
        for key in names:
            if key not in learner.actions.position and key not in learner.retired:
                self._strangers.setdefault(key, line)
        learner.included.add(record)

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

    def _feedback(self, record: Feedback, file: BinaryIO) -> bool:
        """Learn the rewards that are no repeats. Return whether their decision is known."""
        learner, (decided, earlier) = self._learner, self._known(record.id, file)
        new = {key: reward for key, reward in record.rewards.items() if key not in earlier}
        used = 0
        if decided is not None:
            learner.learn(decided, earlier, new)
            used = sum(key in learner.actions.position for key in new)
        self._rewards += used
        self._skipped += len(new) - used
        return decided is not None

    def _known(self, identifier: str, file: BinaryIO) -> tuple[Round | None, Rewards]:
        """Return a decision, and the rewards that the learner has for it."""
        if identifier in self._learner.recent:
            return self._learner.recent[identifier]
        places = _PLACE.iter_unpack(self._places[identifier])
        records = [_record_at(file, offset, size) for _, offset, size in places]
        decided = next((each for each in records if isinstance(each, Round)), None)
        return decided, self._learner.earlier(r for r in records if isinstance(r, Feedback))


def _record_at(file: BinaryIO, offset: int, size: int) -> Any:
    file.seek(offset)
    return decode(file.read(size))
