"""`Agent`: the one layer that knows actions and features by name."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from graphopt import InputError
from graphopt.core.files import PathLike, checked_path
from graphopt.core.names import nodes_of_actions
from graphopt.core.scalars import integer, listed, real, text

from ..log.reader import is_log
from ..log.records import Change, Declared, Feedback, Name, Round
from ..log.rotation import first_start, piece_id, pieces
from ..log.writer import LogWriter
from .actions import Actions, checked_names, named_graph, to_edges
from .features import Features, as_list
from .late_feedback import find_decision
from .learner import Learner
from .locks import ForkSafeLock
from .policy_setup import built_policy, columns_for
from .replay import LogReplay, Replayed
from .tables import replay_table


@dataclass(frozen=True, slots=True)
class Choice:
    """What `Agent.decide` chose.

    Attributes
    ----------
    action
        The action's name.
    probability
        Its propensity, the chance that it had of being played. ``None`` if the policy gives none.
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
        What playing each action reveals. Its nodes are the actions' names, or their positions. It
        may have spare nodes, or lack actions, but not both. An action that it lacks reveals only
        itself, as all do without a graph.
    policy
        A name, such as ``"ids"``, ``"squarecb-g"`` or ``"linucb"``, or a function from an oracle
        to a policy. Both learn by ridge regression. Or a policy with an oracle of your own, which
        the agent takes over.
    min_probability
        A floor on every available action's chance of being seen, in every round.
    seed
        Fixes the agent's draws, and those of a policy given by name. Without it, an agent draws
        afresh after each load or fork, unless its policy has a seed of its own.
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

    _learner: Learner
    _writer: LogWriter
    _lock: ForkSafeLock
    _process: int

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
        learner = Learner(built, declared, columns, named, rng, seeded=seed is not None)
        self._begin(learner, None)
        self.log = log

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            self._writer.flush()
            learner, log = self._learner.copy(), self._writer.path
            if log is not None:
                learner.awaited = piece_id(first_start(log)) or learner.awaited
            return {"learner": learner, "log": log}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._begin(state["learner"], state["log"])
        self._learner.draw_afresh()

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
        return self._writer.given

    @log.setter
    def log(self, path: PathLike | None) -> None:
        checked = None if path is None else checked_path(path, "log")
        with self._lock:
            before, self._writer = self._writer.path, self._writer.moved(checked)
            if before not in (None, self._writer.path):
                self._learner.awaited = None  # It was a piece of the other log.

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
            learner, writer = self._learner, self._writer
            if self._process != os.getpid():
                self._process = os.getpid()
                learner.draw_afresh()
            actions = learner.actions
            values, vector = learner.encode(context)
            offer, graph = actions.offer(available), actions.round_graph(graph)
            with writer:
                at, distribution, chances = learner.play(vector, graph, offer)
                decided = Round(
                    *writer.stamp(),
                    id=writer.identifier(),
                    context=values,
                    available=None if offer is None else [actions.names[i] for i in offer.tolist()],
                    action=actions.names[at],
                    probability=None if distribution is None else min(distribution.item(at), 1.0),
                    chances=None if chances is None else actions.by_key(chances),
                )
                kept = learner.await_feedback(decided, at)
                self._record(decided)
        return Choice(decided.action, decided.probability, decided.id, kept)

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
        key, kept = (choice.id, choice._round) if isinstance(choice, Choice) else (choice, None)
        if not isinstance(key, str):
            raise InputError(f"choice must be what decide returned, or its id, not {choice!r:.60}")
        with self._lock:
            learner, writer = self._learner, self._writer
            decided, earlier = learner.recent.get(key) or find_decision(
                learner, writer.path, key, kept, rewards
            )
            new = learner.new_rewards(decided, earlier, rewards)
            with writer:
                self._lock.changing = True
                restart = learner.learn(decided, earlier, new)
                self._record(Feedback(*writer.stamp(), decided.id, new, restart, decided))

    def estimates(self, context: Any = None) -> dict[Name, float]:
        """Return each action's expected reward in a context. Nothing is logged or changed.

        Examples
        --------
        >>> agent = Agent(["quay", "hill"], graph=[[1, 1], [1, 1]])
        >>> for _ in range(200):
        ...     agent.learn(agent.decide(), {"quay": 2.0, "hill": 5.0})
        >>> {action: round(reward) for action, reward in agent.estimates().items()}
        {'quay': 2, 'hill': 5}
        """
        with self._lock:
            policy = self._learner.policy
            if not hasattr(policy, "estimates"):
                raise InputError(f"{type(policy).__name__} has no method estimates(context)")
            rewards = policy.estimates(self._learner.encode(context)[1])
            return dict(zip(self.actions, map(float, rewards), strict=True))

    def add_actions(self, actions: Iterable[Name], *, graph: Any = None) -> None:
        """Add actions, about which nothing is known yet. ``graph`` replaces the agent's graph."""
        added = checked_names(actions, "actions")
        with self._lock:
            learner, names = self._learner, [*self.actions, *added]
            for name in added:
                if str(name) in learner.actions.position:
                    raise InputError(f"{name!r} is already an action")
            if graph is None and (known := learner.actions.known) is not None:
                keys = list(map(str, names))
                nodes = [node for node in known.labels if node not in learner.retired - {*keys}]
                nodes_of_actions(nodes, keys, partial=True)  # It refuses a misspelt name.
            self._change(names, graph)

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
            By default the agent's whole log, with the pieces that were rotated out of it. Or one
            file of any agent's log. What the agent already includes is passed over. Or a table
            with a row for each round: a file, a frame or a list of mappings.
        action, reward
            The names of those columns in a table.

        Returns
        -------
        Replayed
            The numbers of ``decisions`` and ``rewards`` taken in, and of rewards ``skipped``.

        Raises
        ------
        InputError
            If a piece of the agent's whole log is missing.
        """
        columns = text(action, "action"), text(reward, "reward")
        with self._lock:
            before, self._lock.changing = self._learner.copy(), True
            try:
                return self._replay(source, *columns)
            except BaseException:
                self._learner = before
                raise
            finally:
                if self._learner.actions.keys != before.actions.keys:
                    self._writer.announce()

    def _begin(self, learner: Learner, log: Path | None) -> None:
        self._learner, self._writer = learner, LogWriter(log, self._described)
        self._lock, self._process = ForkSafeLock(), os.getpid()
        self._live = False  # Whether it has made an event since it was built or loaded.

    def _replay(self, source: Any, action: str, reward: str) -> Replayed:
        learner, log = self._learner, self._writer.path
        own_pieces = pieces(log, learner.included.runs)
        if source is None:
            if log is None:
                raise InputError("the agent has no log of its own; name a file to replay")
            return LogReplay(learner, own_pieces, True, self._live).run(log)
        if isinstance(source, str | os.PathLike):
            source = checked_path(source, "source")
            if log is not None and source.resolve() == log.resolve():
                learner.awaited = None  # The caller goes on without the other pieces.
                if not source.exists():
                    return Replayed(0, 0, 0)
            if is_log(source):
                own = source.resolve() in map(Path.resolve, own_pieces)
                return LogReplay(learner, [source], own, self._live).run()
        return replay_table(learner, source, action, reward)

    def _change(self, names: list[Name], graph: Any) -> None:
        before = list(self.actions)
        known = None if graph is None else named_graph(graph, tuple(map(str, names)))
        edges = None if known is None else to_edges(known)
        with self._writer:
            self._lock.changing = True
            self._learner.change(names, known)
            self._record(Change(*self._writer.stamp(), before, names, edges))

    def _record(self, event: Round | Feedback | Change) -> None:
        self._learner.include(event)
        self._live = True
        self._writer.write(event)

    def _described(self) -> tuple[list[Name], Declared]:
        return list(self.actions), self._learner.features.declared
