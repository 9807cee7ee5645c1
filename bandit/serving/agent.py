"""`Agent`: the one layer that knows actions and features by name."""

import os
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from graphopt import InputError
from graphopt.core.errors import warn

from ..arguments import integer, listed, real, text
from ..log.records import Change, Declared, Feedback, Name, PathLike, Rewards, Round, as_path
from ..log.writer import Journal
from .actions import Actions, checked_names, named_graph, to_edges
from .choosing import built_policy, columns_for
from .features import Features, as_list
from .learner import REMEMBERED, Learner
from .replay import LogReplay, Replayed, is_log
from .tables import replay_table


@dataclass(frozen=True, slots=True)
class Choice:
    """What `Agent.decide` chose.

    Attributes
    ----------
    action
        The action's name.
    probability
        The chance that it had of being played, or ``None`` if the policy gives none.
    id
        Text that stands for this choice in `Agent.learn`, after a restart too.
    """

    action: Name
    probability: float | None
    id: str
    _round: Round = field(repr=False, compare=False)


class Agent:
    """A policy that takes actions and features by name, and keeps a log. Threads may share it.

    A call that raises `InputError` changes nothing.

    Parameters
    ----------
    actions
        Their names: text or whole numbers.
    features
        For each name, ``float`` or a list of categories. Numbers may be in any units, and any
        feature may be missing from a context.
    graph
        What playing each action reveals. Its nodes are the actions' names, or their positions. An
        action that it lacks reveals only itself, as all do without a graph.
    policy
        A name, such as ``"ids"``, ``"squarecb-g"`` or ``"linucb"``, or a function from an oracle
        to a policy. Both learn by ridge regression. Or a policy with an oracle of your own, which
        the agent takes over.
    min_probability
        A floor on every available action's chance of being seen, in every round.
    seed
        Fixes the agent's draws, and those of a policy given by name.
    log
        A file to which every decision and reward is appended before the call returns.

    Examples
    --------
    >>> agent = Agent(["quay", "hill"], {"age": float, "device": ["phone", "desk"]}, seed=0)
    >>> choice = agent.decide({"age": 31, "device": "phone"}, available=["hill"])
    >>> choice.action, choice.probability
    ('hill', 1.0)
    >>> agent.learn(choice, {"hill": 1.0})
    """

    def __init__(
        self,
        actions: Iterable[Name],
        features: Mapping[str, Any] | None = None,
        *,
        graph: Any = None,
        policy: Any = "ids",
        min_probability: float = 0.0,
        seed: int | None = None,
        log: PathLike | None = None,
    ) -> None:
        names = checked_names(actions, "actions")
        known = None if graph is None else named_graph(graph, tuple(map(str, names)))
        named = Actions(names, known, real(min_probability, "min_probability", 0, 1))
        declared = Features({} if features is None else features)
        seed = None if seed is None else integer(seed, "seed", 0)
        built = built_policy(policy, len(names), declared, seed)
        columns = columns_for(built, named.keys, declared)
        rng = np.random.default_rng(None if seed is None else [seed, 1])
        self.__setstate__({"learner": Learner(built, declared, columns, named, rng), "log": None})
        self.log = log

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {"learner": self._learner.copy(), "log": self._journal.given}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._learner: Learner = state["learner"]
        self._journal = Journal(state["log"], self._described)
        self._lock = threading.RLock()

    def __repr__(self) -> str:
        learner = self._learner
        return f"<Agent: {type(learner.policy).__name__} on {listed(learner.actions.keys)}>"

    @property
    def actions(self) -> tuple[Name, ...]:
        """The actions' names."""
        return self._learner.actions.names

    @property
    def log(self) -> PathLike | None:
        """The log's path. Set it to write to another file, or to none."""
        return self._journal.given

    @log.setter
    def log(self, path: PathLike | None) -> None:
        journal = Journal(None if path is None else as_path(path, "log"), self._described)
        with self._lock:
            if journal.ends_in_cut():
                warn(f"{path}: the last line was cut short in writing; the rest is whole")
            self._journal = journal

    def decide(
        self, context: Any = None, *, available: Iterable[Name] | None = None, graph: Any = None
    ) -> Choice:
        """Choose an action.

        Parameters
        ----------
        context
            A mapping from features to values, or a row of a frame. ``None`` and NaN are missing.
        available
            The actions on offer. The round is played on the graph among them.
        graph
            The graph for this round alone.
        """
        with self._lock:
            learner, journal = self._learner, self._journal
            actions = learner.actions
            values, vector = learner.encode(context)
            offer, graph = actions.offer(available), actions.round_graph(graph)
            with journal:
                at, distribution, chances = learner.play(vector, graph, offer)
                decided = Round(
                    *journal.stamp(),
                    id=journal.identifier(),
                    context=values,
                    available=None if offer is None else [actions.names[i] for i in offer.tolist()],
                    action=actions.names[at],
                    probability=None if distribution is None else min(distribution.item(at), 1.0),
                    chances=None if chances is None else actions.by_key(chances),
                )
                learner.remember(decided, {})
                self._record(decided)
        return Choice(decided.action, decided.probability, decided.id, decided)

    def learn(self, choice: Choice | str, rewards: Mapping[Any, float] | float) -> None:
        """Take in the rewards that a choice revealed. They may come late, in parts or never.

        Parameters
        ----------
        choice
            What `decide` returned, or its ``id``.
        rewards
            ``{action: reward}``, or a number for the action that was played. A reward that the
            choice already has is ignored, so a call can be retried.
        """
        with self._lock:
            decided, earlier = self._decided(choice)
            new = self._learner.checked_rewards(decided, earlier, rewards)
            with self._journal:
                self._learner.learn(decided, earlier, new)
                self._record(Feedback(*self._journal.stamp(), decided.id, new))

    def add_actions(self, actions: Iterable[Name], *, graph: Any = None) -> None:
        """Add actions, about which nothing is known yet. ``graph`` replaces the agent's graph."""
        added = checked_names(actions, "actions")
        with self._lock:
            for name in added:
                if str(name) in self._learner.actions.position:
                    raise InputError(f"{name!r} is already an action")
            self._change([*self.actions, *added], graph)

    def remove_actions(self, actions: Iterable[Name]) -> None:
        """Drop actions for good. To keep what was learnt of one, leave it out of ``available``."""
        with self._lock:
            gone = set(map(self._learner.actions.find, as_list(actions, "actions")))
            self._change([name for i, name in enumerate(self.actions) if i not in gone], None)

    def replay(
        self, source: Any = None, *, action: str = "action", reward: str = "reward"
    ) -> Replayed:
        """Learn from earlier rounds, which count in the policy's schedule but are not logged again.

        Parameters
        ----------
        source
            A log, by default the agent's own. What the agent already includes is passed over. Or a
            table with a row for each round: a file, a frame or a list of mappings.
        action, reward
            The names of those columns in a table.

        Returns
        -------
        Replayed
            The numbers of ``decisions`` and ``rewards`` taken in, and of rewards ``skipped``.
        """
        columns = text(action, "action"), text(reward, "reward")
        with self._lock:
            log, own = self._journal.path, False
            if source is None and (source := log) is None:
                raise InputError("the agent has no log of its own; name a file to replay")
            if isinstance(source, str | os.PathLike):
                source = as_path(source, "source")
                own = log is not None and source.resolve() == log.resolve()
                if own and not source.exists():  # As just after a rotation.
                    warn(f"the agent's log {log} is not there, so there is nothing to replay")
                    return Replayed(0, 0, 0)
            before = self._learner.copy()
            try:
                if isinstance(source, Path) and (own or is_log(source)):
                    return LogReplay(self._learner, source, own).run()
                return replay_table(self._learner, source, *columns)
            except BaseException:
                self._learner = before
                raise
            finally:
                if self._learner.actions.keys != before.actions.keys:
                    self._journal.announce()

    def _decided(self, choice: object) -> tuple[Round, Rewards]:
        """Return a decision, and the rewards that it already has."""
        decided = choice._round if isinstance(choice, Choice) else None
        key = choice if decided is None else decided.id
        if not isinstance(key, str):
            raise InputError(f"choice must be what decide returned, or its id, not {choice!r:.60}")
        if key in self._learner.recent:
            return self._learner.recent[key]
        lookup = self._journal.lookup
        found, feedback = lookup.find(key, search=decided is None) if lookup else (None, [])
        if (decided := decided or found) is not None:
            return decided, self._learner.earlier(feedback)
        where = f", nor in {self.log}" if self.log else "; with a log, older ones are found too"
        raise InputError(
            f"unknown id {choice!r:.60}: it is not among the last {REMEMBERED:,} decisions{where}"
        )

    def _change(self, names: list[Name], graph: Any) -> None:
        before = list(self.actions)
        known = None if graph is None else named_graph(graph, tuple(map(str, names)))
        edges = None if known is None else to_edges(known)
        with self._journal:
            self._learner.change(names, known)
            self._record(Change(*self._journal.stamp(), before, names, edges))

    def _record(self, event: Round | Feedback | Change) -> None:
        self._learner.included.add(event)
        self._journal.write(event)

    def _described(self) -> tuple[list[Name], Declared]:
        return list(self.actions), self._learner.features.declared
