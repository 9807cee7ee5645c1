"""All that an agent has learnt, and the steps that change it. Nothing here touches a file."""

import copy
import inspect
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from graphopt import FeedbackGraph, InputError
from graphopt.core.scalars import LARGEST_DATUM, datum

from ..arrays import EVERY, Floats, Integers
from ..log.event_sets import EventSet
from ..log.records import Context, Event, Feedback, Name, Rewards, Round
from ..log.rotation import Bookmark
from ..policies.decisions import Choices, Decision
from ..policies.policy import BatchForm, BatchPolicy, batch_form
from .actions import Actions, key_of, offered_chances
from .features import Features

REMEMBERED = 1000  # The decisions that are kept in memory. Older ones are read from the log.
GAPS = 2**15  # The stretches of unanswered decisions that are known for such, in each session.


@dataclass
class Learner:
    """A policy, and what translates between its positions and the user's names.

    Attributes
    ----------
    columns
        The entries of a context's vector that the policy takes, or ``None`` for all.
    rng
        Draws the plays that keep the floor.
    seeded
        Whether the draws were fixed by a seed.
    retired
        Actions that were removed, whose late rewards are no mistake.
    recent
        The decisions last made or answered, by id, each with the rewards that have come for it.
    included
        The events, logged or not, that this state includes.
    answered
        The decisions that have, or may have, feedback. Other events fill the numbers in between.
    bookmarks
        How far each piece of a log has been replayed.
    awaited
        The piece of the log that was being written at the save, until a replay has read it.
    tables
        The digests of the tables that were replayed.
    latest
        The context last encoded, and its vector, which feedback often asks for next.
    """

    policy: Any
    features: Features
    columns: Integers | None
    actions: Actions
    rng: np.random.Generator
    seeded: bool
    retired: set[str] = field(default_factory=set)
    recent: OrderedDict[str, tuple[Round, Rewards]] = field(default_factory=OrderedDict)
    included: EventSet = field(default_factory=lambda: EventSet({}))
    answered: EventSet = field(default_factory=lambda: EventSet({}))
    bookmarks: dict[str, Bookmark] = field(default_factory=dict)
    awaited: str | None = None
    tables: frozenset[str] = frozenset()
    latest: tuple[Context, Floats] | None = None

    @cached_property
    def form(self) -> BatchForm | None:
        """A built-in policy's steps, which do not check their input again."""
        return batch_form(self.policy)

    @cached_property
    def needs_chances(self) -> bool:
        """Whether the policy may weight a reward by its chance of being seen."""
        return self.form is None or self.policy.weights_rewards

    @cached_property
    def tracks_decisions(self) -> bool:
        """Whether the policy keeps its open decisions, under tickets."""
        return hasattr(self.policy, "identify")

    def copy(self) -> "Learner":
        """Return a learner that later steps of this one leave alone."""
        try:
            policy = copy.deepcopy(self.policy)
        except TypeError as error:
            raise InputError(f"cannot copy {type(self.policy).__name__}: {error}") from None
        return replace(
            self,
            policy=policy,
            rng=copy.deepcopy(self.rng),
            retired=set(self.retired),
            recent=self.recent.copy(),
            included=EventSet(self.included.runs),
            answered=EventSet(self.answered.runs),
        )

    def encode(self, given: object) -> tuple[Context, Floats]:
        """Check a context, and return it with the policy's vector."""
        if self.latest is not None and given is self.latest[0]:
            return given, self.latest[1].copy()
        context, vector = self.features.encode(given)
        if self.columns is None:
            self.latest = context, vector
            return context, vector.copy()
        for j in np.flatnonzero(vector[self.features.unflagged : -1]):
            column = self.features.numbers[j]
            if column in self.columns and self.features.unflagged + j not in self.columns:
                name = self.features.columns[column]
                raise InputError(
                    f"feature {name!r} is missing, and the policy's oracle has no column "
                    f"{name + '_missing'!r} to say so; fill it in"
                )
        return context, vector[self.columns]

    def play(
        self, vector: Floats, graph: FeedbackGraph, offer: Integers | None
    ) -> tuple[int, Floats | None, Floats | None]:
        """Return an action, and the distribution and the chances of being seen if they are known.

        They are the policy's, with as little of the dominating set as keeps the floor.
        """
        cover = self.actions.cover(graph, offer) if self.actions.floor else None  # It may refuse.
        action, distribution = self._decide(vector, graph, offer)
        chances = None if distribution is None else offered_chances(graph, distribution, offer)
        if cover is not None:
            share = cover.least_share(0.0 if chances is None else chances)
            if (draw := self.rng.random()) < share:  # One draw a round, as `skip_draws` takes.
                action = int(cover.sums.searchsorted(draw / share * cover.sums[-1], "right"))
            if share and distribution is not None:
                distribution = (1 - share) * distribution + share * cover.shares
                chances = offered_chances(graph, distribution, offer)
        return action, distribution, chances

    def new_rewards(self, decided: Round, earlier: Rewards, given: Any) -> Rewards:
        """Return the rewards that are new for a decision. A retry may repeat them."""
        pairs = given.items() if hasattr(given, "items") else [(decided.action, given)]
        position, known = self.actions.position, earlier.copy()
        for name, reward in pairs:
            key = name if type(name) is str else key_of(name)
            if key not in position and key not in self.retired:
                self.actions.find(key)
            # The usual case is spared the making of a message.
            if not (type(reward) is float and abs(reward) <= LARGEST_DATUM):
                reward = datum(reward, f"the reward of {name!r}")
            if (first := known.setdefault(key, reward)) != reward:
                raise InputError(
                    f"decision {decided.id} already has the reward {first:g} for {name!r}, "
                    f"which cannot be changed to {reward:g}"
                )
        for key in earlier:
            del known[key]
        return known

    def learn(self, decided: Round, earlier: Rewards, rewards: Rewards) -> bool:
        """Teach the rewards of the actions that remain. Return whether the policy restarted."""
        position, restarts = self.actions.position, getattr(self.policy, "restarts", 0)
        usable = {position[key]: reward for key, reward in rewards.items() if key in position}
        if usable or self.tracks_decisions:  # Even no reward ends its wait.
            action = position.get(str(decided.action), next(iter(usable), 0))
            self._teach(decided, action, usable)
        self.answered.add(decided)
        self.answered.coarsen(decided.session, GAPS)
        self._keep(self._trimmed(decided), earlier | rewards)
        return restarts != getattr(self.policy, "restarts", 0)

    def recall(self, decided: Round) -> None:
        """Count a round that was decided elsewhere, and wait for its feedback."""
        vector, position = self.encode(decided.context)[1], self.actions.position
        action = position.get(str(decided.action), 0)
        if self.tracks_decisions:
            offered = [name for name in decided.available or () if str(name) in position]
            offer = self.actions.offer(offered or None)
            self.policy.recall(vector, action, graph=self.actions.graph, available=offer)
        elif hasattr(self.policy, "recall"):
            self.policy.recall(vector, action)
        if not self.is_answered(decided):
            self.await_feedback(decided, action)
        elif self.form is not None and self.tracks_decisions:  # Its feedback came before it.
            self.policy.identify(decided.id, action)
            self._teach(decided, action, {})

    def await_feedback(self, decided: Round, action: int) -> Round:
        """Keep at hand the policy's latest decision, and return as much of it as learning needs."""
        kept = self._trimmed(decided)
        if self.tracks_decisions:
            self.policy.identify(decided.id, action)
        self._keep(kept, {})
        return kept

    def include(self, event: Event) -> None:
        self.included.add(event)
        if type(event) is not Round:
            self.answered.add(event)

    def is_answered(self, decided: Round) -> bool:
        return self.answered.has(decided.session, decided.n)

    def earlier(self, records: Iterable[Round | Feedback]) -> Rewards:
        """Return the rewards that this state has from a decision's records. The first stands."""
        rewards: Rewards = {}
        for record in records:
            if isinstance(record, Feedback) and self.included.has(record.session, record.n):
                rewards = record.rewards | rewards
        return rewards

    def skip_draws(self, rounds: int) -> None:
        """Pass over a draw for each round. Otherwise every restart would make the same draws."""
        self.rng.bit_generator.advance(rounds)  # type: ignore[attr-defined]
        if isinstance(self.policy, BatchPolicy):
            self.policy.skip_draws(rounds)

    def draw_afresh(self) -> None:
        """Part from other copies of this state, in all draws that no seed has fixed."""
        if not self.seeded:
            self.rng = np.random.default_rng()
            if isinstance(self.policy, BatchPolicy) and not self.policy.seeded:
                self.policy.reseed()

    def change(self, names: Sequence[Name], known: FeedbackGraph | None) -> None:
        """Go over to these actions, and to another graph if one is given."""
        old = self.actions
        new = Actions(names, old.known if known is None else known, old.floor)
        if new.keys != old.keys:
            if not hasattr(self.policy, "reindex"):
                kind = type(self.policy).__name__
                raise InputError(f"the actions of {kind} are fixed, as it lacks reindex")
            self.policy.reindex([old.position.get(key) for key in new.keys])
        self.actions, self.retired = new, {*self.retired, *old.keys} - {*new.keys}

    def _trimmed(self, decided: Round) -> Round:
        """Drop the parts that grow with the number of actions, unless the policy needs them."""
        chances = decided.chances if self.needs_chances else None
        if decided.available is None and decided.chances is chances:
            return decided
        return msgspec.structs.replace(decided, available=None, chances=chances)

    def _keep(self, decided: Round, rewards: Rewards) -> None:
        self.recent[decided.id] = decided, rewards
        self.recent.move_to_end(decided.id)
        if len(self.recent) > REMEMBERED:
            self.recent.popitem(last=False)

    def _teach(self, decided: Round, action: int, rewards: dict[int, float]) -> None:
        vector, keys, logged = self.encode(decided.context)[1], self.actions.keys, decided.chances
        if self.form is None or self.needs_chances:
            known = None if logged is None else np.array([logged.get(key, 0.0) for key in keys])
            if known is not None and self.form is not None:
                rewards = {at: reward for at, reward in rewards.items() if known[at]}
            decision = Decision(action, decided.probability, None, vector, known, decided.id)
            self.policy.learn(decision, rewards)
            return
        values, seen = np.zeros(len(keys)), np.zeros(len(keys), np.bool_)
        for at, reward in rewards.items():
            values[at], seen[at] = reward, True
        choices = Choices(np.array([action]), None, ticket=decided.id)
        self.form.observe(vector[None], choices, values[None], seen[None])

    def _decide(
        self, vector: Floats, graph: FeedbackGraph, offer: Integers | None
    ) -> tuple[int, Floats | None]:
        if self.form is not None and offer is None:
            actions, distributions = self.form.choose(vector[None], graph, EVERY)[:2]
            return actions.item(), None if distributions is None else distributions[0]
        if self.form is not None:
            decision = self.policy.decide(vector, graph, available=offer)
            return decision.action, decision.distribution
        kind, options = type(self.policy).__name__, {}
        if offer is not None:
            options = {"available": offer}
            try:
                inspect.signature(self.policy.decide).bind(vector, graph, **options)
            except TypeError:
                raise InputError(f"{kind}.decide does not take available") from None
        return _checked(self.policy.decide(vector, graph, **options), kind, len(graph), offer)


def _checked(
    decision: Any, kind: str, size: int, offer: Integers | None
) -> tuple[int, Floats | None]:
    """Check what a policy of the user's own decided."""
    action, given = getattr(decision, "action", None), getattr(decision, "distribution", None)
    if action not in (range(size) if offer is None else offer.tolist()):
        raise InputError(f"{kind}.decide returned {decision!r:.60}, not an action on offer")
    if given is None:
        return int(decision.action), None
    shares = np.asarray(given, dtype=np.float64)
    if shares.shape != (size,) or not (shares.min() >= 0 and abs(shares.sum() - 1) < 1e-6):
        raise InputError(f"{kind}.decide returned {given!r:.60}, not a distribution over {size}")
    return int(decision.action), shares
