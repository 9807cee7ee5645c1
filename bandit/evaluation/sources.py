"""Logged rounds, from an agent's log or from a table with a column of propensities."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from graphopt import InputError, Table
from graphopt.core.scalars import listed

from ..arguments import located
from ..log.reader import read, warn_of_cuts
from ..log.records import Change, Context, Cut, Declared, Feedback, Name, Rewards, Round, Start
from ..serving.learner import Learner
from ..serving.tables import Kinds, extend_digest, given_rows, outcome, read_rounds, rows

_PROPENSITIES = {"propensity", "propensityscore", "pscore", "probability", "actionprobability"}


class LoggedRound(NamedTuple):
    """A round. ``available`` is ``None`` if all were offered, and ``rewards`` if none came."""

    place: str
    context: Context
    offered: list[Name]
    available: list[Name] | None
    action: str
    chances: dict[str, float]
    rewards: Rewards | None


@dataclass
class History:
    """Logged rounds, less those that a target agent has learnt from, which would flatter it.

    Attributes
    ----------
    rounds, count, learnt
        The rounds, to be read once, their number, and the number that were left out.
    actions, features
        All that the source ever had. Each action has a position.
    rewards
        Every reward that it holds, for their range.
    played_only
        Whether each round showed the action that was played, and no other.
    least_propensity
        The least chance that a table shows, or leaves to the other actions. ``None`` for a log.
    """

    name: str
    rounds: Iterable[LoggedRound] = ()
    count: int = 0
    learnt: int = 0
    actions: dict[str, int] = field(default_factory=dict)
    features: Declared = field(default_factory=dict)
    rewards: list[float] = field(default_factory=list)
    played_only: bool = True
    least_propensity: float | None = None


def log_history(path: Path, learner: Learner | None) -> History:
    """Keep the rewards in one pass over a log. Its rounds make a second, for the decisions."""
    history, cuts = History(str(path)), []
    given: dict[str, Rewards] = {}  # By id, as feedback may come anywhere.
    wanted: dict[str, str] = {}  # The action of each decision that counts.
    for place, record in read(path):
        if isinstance(record, Feedback):  # Of two rewards for one action, the first stands.
            given[record.id] = record.rewards | given.get(record.id, {})
        elif isinstance(record, Cut):
            cuts.append(place.line)
        elif not isinstance(record, Round):
            _declare(history, record)
        elif record.chances is None:
            raise InputError(
                f"{path}, line {place.line}: the policy that made this decision gives no "
                "propensities, as Thompson sampling does not, so nothing can be weighted"
            )
        elif learner is not None and _has_taken_in(learner, record):
            history.learnt += 1
        else:
            wanted[record.id] = str(record.action)
            history.played_only = history.played_only and _shows_only_its_action(record)
    if wanted and not history.actions:
        raise InputError(f"{path} has no start record; put the log's first line before it")
    warn_of_cuts(path, cuts)
    history.played_only &= all(given.get(key, {}).keys() <= {wanted[key]} for key in wanted)
    if history.played_only:  # Each round revealed its reward, so feedback without it is silence.
        given = {key: rewards for key, rewards in given.items() if rewards}
    history.rewards = [reward for rewards in given.values() for reward in rewards.values()]
    history.count = len(wanted)
    history.rounds = islice(_log_rounds(path, history, wanted, given), len(wanted))  # It may grow.
    return history


def table_history(
    source: Any, learner: Learner | None, action: str, reward: str, propensity: str | None
) -> History:
    """Read a row for each round. The other columns are its context."""
    history = History(str(source) if isinstance(source, Path) else "the table")
    table = read_rounds(source) if isinstance(source, Path) else source
    table = table if isinstance(table, Table) else given_rows(table)
    propensity = propensity or _propensity_column(table, history.name)
    history.features = {} if learner is None else learner.features.declared
    names = [] if learner is None else list(learner.actions.names)
    kinds: Kinds = {**history.features, action: names, reward: None, propensity: None}
    played, digest = [], ""
    for line, row in rows(table, kinds, others=True):
        with located(place := f"{history.name}, {line}"):
            key, value = outcome(row, action, reward)
            chance = _propensity(row[propensity])
        history.actions.setdefault(key, len(history.actions))
        history.least_propensity = min(chance, 1 - chance or 1.0, history.least_propensity or 1.0)
        context = {k: cell for k, cell in row.items() if k not in (action, reward, propensity)}
        rewards = None if value is None else {key: value}
        history.rewards.extend((rewards or {}).values())
        played.append(LoggedRound(place, context, names, None, key, {key: chance}, rewards))
        if learner is not None and (digest := extend_digest(digest, key, value)) in learner.tables:
            history.learnt = len(played)
    names[:] = history.actions  # Every round offered them all.
    history.rounds, history.count = played[history.learnt :], len(played) - history.learnt
    return history


def _declare(history: History, record: Start | Change) -> None:
    for name in record.actions:
        history.actions.setdefault(str(name), len(history.actions))
    if isinstance(record, Start):
        for name, kind in record.features.items():
            earlier = history.features.get(name) or []
            history.features[name] = kind and list(dict.fromkeys([*earlier, *kind]))


def _has_taken_in(learner: Learner, decided: Round) -> bool:
    return learner.included.has(decided.session, decided.n) or learner.is_answered(decided)


def _shows_only_its_action(decided: Round) -> bool:
    chances = decided.chances or {}
    alone = chances.get(str(decided.action)) == decided.probability
    return alone and abs(sum(chances.values()) - 1) < 1e-9


def _log_rounds(
    path: Path, history: History, wanted: dict[str, str], given: dict[str, Rewards]
) -> Iterator[LoggedRound]:
    current: dict[str, list[Name]] = {}  # Each session's actions at this point.
    for (line, _, _), record in read(path):
        if isinstance(record, Start | Change):
            current[record.session] = record.actions
        elif isinstance(record, Round) and record.id in wanted:
            offered = record.available or current.get(record.session) or [*history.actions]
            place, action = f"{path}, line {line}", wanted.pop(record.id)
            shown = record.chances or {}, given.pop(record.id, None)
            yield LoggedRound(place, record.context, offered, record.available, action, *shown)


def _propensity_column(table: Table | list[dict[Any, Any]], name: str) -> str:
    columns = table.columns if isinstance(table, Table) else {c: 0 for row in table for c in row}
    found = [c for c in columns if re.sub("[ _-]", "", str(c).lower()) in _PROPENSITIES]
    if len(found) != 1:
        raise InputError(
            f"{name} has the columns {listed(list(map(repr, columns)))}. Name the one with the "
            'chance that each action had of being played: propensity="p", or --propensity p'
        )
    return str(found[0])


def _propensity(cell: object) -> float:
    if isinstance(cell, bool) or not isinstance(cell, Real | Decimal) or not 0 < float(cell) <= 1:
        raise InputError(f"the propensity must be above 0 and at most 1, not {cell!r:.60}")
    return float(cell)
