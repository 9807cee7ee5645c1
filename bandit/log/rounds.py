"""A log as rounds: each decision joined with the feedback that came for it."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from graphopt import InputError

from .reader import cut_message, read
from .records import Change, Cut, Declared, Feedback, Name, Record, Rewards, Round, Start


class Answered(NamedTuple):
    """A decision, the line that it is on, the actions that it had on offer, and its rewards."""

    line: int
    decided: Round
    offered: list[Name]
    rewards: Rewards


class History:
    """One pass over a log keeps the rewards, and `rounds` makes a second for the decisions.

    Attributes
    ----------
    actions, features
        All that the log ever had. Each action has a position.
    remarks
        What was found amiss, for warnings.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.actions: dict[str, int] = {}
        self.features: Declared = {}
        self._rewards: dict[str, Rewards | None] = {}  # By id. None until feedback comes.
        self._cuts: list[int] = []
        self._orphans: dict[str, Rewards] = {}  # By id, until the decision comes.
        for place, record in read(path):
            self._take(place.line, record)
        given = [rewards for rewards in self._rewards.values() if rewards is not None]
        self.answered, self.unanswered = len(given), len(self._rewards) - len(given)
        values = [reward for rewards in given for reward in rewards.values()]
        if not values:
            raise InputError(f"{path} has {len(self._rewards):,} decisions, and no reward for any")
        if not self.actions:
            raise InputError(f"{path} has no start record; put the log's first line before it")
        self.reward_range = min(values), max(values)
        self.remarks = [cut_message(path, self._cuts)] if self._cuts else []
        if self._orphans:
            self.remarks.append(
                f"{path}: the feedback for {len(self._orphans):,} decisions that are not in the "
                "file is skipped; join rotated logs, oldest first"
            )

    def rounds(self) -> Iterator[Answered]:
        """Yield the decisions that have feedback, in order. It can be called once."""
        return islice(self._rounds(), self.answered)  # The log may have grown.

    def _rounds(self) -> Iterator[Answered]:
        listed: dict[str, list[Name]] = {}  # Each session's actions at this point.
        for (line, _, _), record in read(self.path):
            if isinstance(record, Start | Change):
                listed[record.session] = record.actions
            elif isinstance(record, Round):
                rewards = self._rewards.pop(record.id, None)
                if rewards is None:
                    continue
                if record.chances is None:
                    raise InputError(
                        f"{self.path}, line {line}: the policy that made this decision gives no "
                        "probabilities, as Thompson sampling does not, so nothing can be weighted"
                    )
                offered = record.available or listed.get(record.session) or [*self.actions]
                yield Answered(line, record, offered, rewards)

    def _take(self, line: int, record: Record) -> None:
        if isinstance(record, Round):
            self._rewards.setdefault(record.id, self._orphans.pop(record.id, None))
        elif isinstance(record, Feedback):  # Of two rewards for one action, the first stands.
            kept = self._rewards if record.id in self._rewards else self._orphans
            kept[record.id] = record.rewards | (kept.get(record.id) or {})
        elif isinstance(record, Cut):
            self._cuts.append(line)
        else:
            for name in record.actions:
                self.actions.setdefault(str(name), len(self.actions))
            for name, kind in record.features.items() if isinstance(record, Start) else ():
                earlier = self.features.get(name) or []
                self.features[name] = kind and list(dict.fromkeys([*earlier, *kind]))
