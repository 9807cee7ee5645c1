"""Learning from a log the events that a learner does not yet include."""

import math
import struct
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from graphopt import InputError

from ..arguments import located
from ..log.event_sets import EventSet
from ..log.lookup import history
from ..log.reader import read_on, warn_of_cuts
from ..log.records import Change, Cut, Event, Feedback, Rewards, Round, Start, decode, opened
from ..log.rotation import Bookmark, checksum, first_start, gzipped_starts, piece_id, piece_time
from .actions import checked_names, from_edges
from .learner import Learner

# A record's file, line, offset and size. A long log has millions of places, so they are packed.
_PLACE = struct.Struct("4q")
_BOOKMARKS = 1000  # The pieces for which a learner remembers how far it has read.


class Replayed(NamedTuple):
    """The decisions and the rewards that a replay took in, and the rewards that it could not.

    Those are of actions that have gone, or answer decisions that are not in the file.
    """

    decisions: int
    rewards: int
    skipped: int


class LogReplay:
    """One pass over a log's pieces finds the events that are new, and a second teaches them.

    In an agent's ``own`` log, the last change of each action stands. An agent that has only fallen
    behind makes every change again, and so ends exactly as the writer did. One that is ``live``,
    or has events from further on, goes straight to the last change: another worker's removing an
    action and bringing it back must not wipe what this one has learnt.

    Changes in another log are followed only from the same actions, so that an old log cannot undo
    what the agent has done since.
    """

    def __init__(self, learner: Learner, pieces: list[Path], own: bool, live: bool) -> None:
        self._learner, self._pieces, self._own, self._live = learner, pieces, own, live
        self._files: dict[int, BinaryIO] = {}  # They stay open, in case of a rotation meanwhile.
        self._new = bytearray()  # The places of the start records and the new events.
        self._places: dict[str, bytes] = {}  # By id, of each decision and its feedback.
        self._known = EventSet(learner.included.runs)
        self._latest: dict[str, int] = {}  # Each session's last new event.
        self._exact_from = math.inf if live else 0  # The last known event's place in `_new`.
        self._stays: dict[str, bool] = {}  # Whether an action is there after its last change.
        self._last_graph: Change | None = None
        self._listed: set[str] | None = None  # The log's actions, as last stated.
        self._unknown: dict[str, str] = {}  # Actions that the agent lacks, and where they came.
        self._pieces_read: set[str | None] = {None, *learner.bookmarks}
        self._bookmarks: dict[str, Bookmark] = {}
        self._resumed = self._orphans = False
        self._decisions = self._rewards = self._skipped = 0

    def run(self, log: Path | None = None) -> Replayed:
        """Teach the learner. If the pieces are to be the whole of a ``log``, refuse a gap."""
        whole, awaited = log is not None, self._learner.awaited
        with ExitStack() as stack:
            for i, path in enumerate(self._pieces):
                self._files[i] = stack.enter_context(opened(path))
                self._scan(i, whole)
            if whole and self._learner.awaited is not None:
                raise _lacking("the piece that was being written at the save")
            if log is not None and (awaited or not self._learner.included.runs):
                self._refuse_gzipped(log, piece_time(awaited) if awaited else -math.inf)
            for at, (i, line, offset, size) in enumerate(_PLACE.iter_unpack(self._new)):
                with located(where := f"{self._pieces[i]}, line {line}"):
                    self._apply(self._record_at(i, offset, size), where, at >= self._exact_from)
        self._finish()
        return Replayed(self._decisions, self._rewards, self._skipped)

    def _scan(self, i: int, whole: bool) -> None:
        file, path, cuts = self._files[i], self._pieces[i], []
        # Other sessions' events that were gone by the time of the save are no loss of a restart.
        name, after_save = piece_id(first_start(path)), self._learner.awaited is None
        self._note_piece(name)
        mark = self._learner.bookmarks.get(name or "")
        if mark is None or checksum(file, mark.offset) != mark.checksum:
            mark, self._listed = Bookmark(1, 0, 0), set()
        self._resumed |= mark.offset > 0
        line, end = mark.line, file.seek(mark.offset)
        for place, record in read_on(file, path, line):
            if isinstance(record, Cut):
                cuts.append(place.line)
                continue
            line, end, packed = place.line + 1, place.offset + place.size, _PLACE.pack(i, *place)
            if isinstance(record, Start):
                self._note_piece(piece_id(record))  # Pieces may have been joined.
                # A live agent may itself have written the pieces before the oldest that is left.
                chained = record.previous in self._pieces_read or (self._live and i == 0)
                if whole and after_save and not chained:
                    raise _lacking(f"events from before line {place.line} of {path}")
                self._new += packed
            elif self._is_new(record, packed):
                session, n = record.session, record.n
                if n < self._latest.get(session, 0):
                    fault = "this record is older than one above it; join rotated logs oldest first"
                    raise InputError(f"{path}, line {place.line}: {fault}")
                gap = n > 1 and not self._known.has(session, n - 1)
                if gap and whole and (after_save or session in self._known.runs):
                    raise _lacking(f"events from before line {place.line} of {path}")
                self._known.add(record)
                self._latest[session] = n
                self._new += packed
        warn_of_cuts(path, cuts)
        if name is not None and (check := checksum(file, end)) is not None:
            self._bookmarks[name] = Bookmark(line, end, check)

    def _refuse_gzipped(self, log: Path, since: float) -> None:
        """The newest piece leaves no gap when it goes, since no later record names it."""
        for path, start in gzipped_starts(log).items():
            if start.time > since and piece_id(start) not in self._pieces_read:
                raise _lacking(f"the events in {path}")

    def _note_piece(self, piece: str | None) -> None:
        self._pieces_read.add(piece)
        if piece == self._learner.awaited:
            self._learner.awaited = None

    def _is_new(self, event: Event, place: bytes) -> bool:
        """Note what other events need to know of this one, and say whether it is to be taught."""
        if isinstance(event, Round | Feedback):
            self._places[event.id] = self._places.get(event.id, b"") + place
        elif isinstance(event, Change):
            before, after = set(map(str, event.before)), set(map(str, event.actions))
            self._stays |= {key: key in after for key in before ^ after}
            if event.graph is not None:
                self._last_graph = event
        if self._learner.included.has(event.session, event.n):
            self._exact_from = max(self._exact_from, len(self._new) // _PLACE.size)
        return not self._known.has(event.session, event.n)

    def _apply(self, record: Start | Round | Feedback | Change, where: str, exact: bool) -> None:
        learner, keys = self._learner, []
        if isinstance(record, Start):
            self._start(record)
            return
        if isinstance(record, Change):
            self._change(record, exact)
        elif isinstance(record, Round):
            keys = [str(record.action)]
            learner.recall(record)
            self._decisions += 1
        elif self._feedback(record):
            keys = list(record.rewards)
        else:
            self._orphans = True  # It stays new, for a replay of a file that has its decision too.
            return
        for key in keys:
            if key not in learner.actions.position and key not in learner.retired:
                self._unknown.setdefault(key, where)
        learner.include(record)

    def _start(self, record: Start) -> None:
        """Another program that was started again with more actions has added them."""
        learner, actions = self._learner, self._learner.actions
        if not self._own and self._listed in (None, {*actions.keys}):
            known = {*actions.keys, *learner.retired}
            names = checked_names(record.actions, "actions")
            if added := [name for name in names if str(name) not in known]:
                learner.change([*actions.names, *added], None)
        self._listed = set(map(str, record.actions))

    def _change(self, record: Change, exact: bool) -> None:
        learner, names = self._learner, checked_names(record.actions, "actions")
        before, self._listed = set(map(str, record.before)), set(map(str, names))
        gone, new, had = before - self._listed, self._listed - before, {*learner.actions.keys}
        graph = record.graph
        if self._own and not exact:
            gone = {key for key in gone if not self._stays[key]}
            new = {key for key in new if self._stays[key]}
            graph = graph if record == self._last_graph else None
        if self._own or before == had:
            kept = [name for name in learner.actions.names if str(name) not in gone]
            added = [name for name in names if str(name) in new - had]
            learner.change(kept + added, None if graph is None else from_edges(graph))
        for key in gone - {*learner.actions.keys}:
            learner.retired.add(key)
            self._unknown.pop(key, None)

    def _feedback(self, record: Feedback) -> bool:
        """Learn the rewards that are no repeats. Return whether their decision is known."""
        learner = self._learner
        decided, earlier = learner.recent.get(record.id) or self._find_decision(record)
        new = {key: reward for key, reward in record.rewards.items() if key not in earlier}
        used = 0
        if decided is not None:
            learner.learn(decided, earlier, new)
            used = sum(key in learner.actions.position for key in new)
        self._rewards += used
        self._skipped += len(new) - used
        return decided is not None

    def _find_decision(self, record: Feedback) -> tuple[Round | None, Rewards]:
        """Return a decision that has left the memory, and the rewards that the learner has."""
        learner, places = self._learner, _PLACE.iter_unpack(self._places[record.id])
        records = [self._record_at(i, offset, size) for i, _, offset, size in places]
        decided = next((each for each in records if isinstance(each, Round)), None)
        if decided is None:  # It is before a bookmark, or in a piece that has gone.
            decided = record.decision
            if decided is None and self._resumed:
                found = next(history(self._pieces, record.id), None)
                decided = found if isinstance(found, Round) else None
            if decided is not None and learner.is_answered(decided):
                records = list(history(self._pieces, record.id))
        return decided, learner.earlier(records)

    def _finish(self) -> None:
        learner = self._learner
        if self._own:  # The program was started again without them.
            learner.retired |= self._unknown.keys() - learner.actions.keys
        elif self._unknown:
            key, where = next(iter(self._unknown.items()))
            raise InputError(
                f"{where}: unknown action {key!r}. If it has gone, "
                "give the agent that action for the replay, and remove it afterwards"
            )
        learner.skip_draws(self._decisions)
        if not self._orphans:
            learner.bookmarks = dict([*(learner.bookmarks | self._bookmarks).items()][-_BOOKMARKS:])

    def _record_at(self, i: int, offset: int, size: int) -> Any:
        self._files[i].seek(offset)
        return decode(self._files[i].read(size))


def _lacking(what: str) -> InputError:
    return InputError(
        f"the log lacks {what}. If it was rotated, put its pieces beside it, uncompressed, or "
        "replay(piece) for each, oldest first. To go on without them, call replay(agent.log)"
    )
