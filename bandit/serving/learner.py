"""All that an agent has learnt, and the steps that change it. Nothing here touches a file."""

import copy
import inspect
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from graphopt import FeedbackGraph, InputError

from ..arrays import Floats, Integers
from ..policies.decisions import Choices, Decision
from ..policies.exponential import FTRL, Exp3G
from ..policies.policy import EVERY, batch_form
from .actions import Actions, key_of, least_share, seen_chances
from .features import Features, number
from .records import LARGEST, Context, Name, Rewards, Round

REMEMBERED = 1000  # The decisions that are kept in memory. Older ones are read from the log.


class Play(NamedTuple):
    """An action's position, and the distribution and chances of being seen if they are known."""

    action: int
    distribution: Floats | None
    chances: Floats | None


@dataclass
class Learner:
    """A policy, and what translates between its positions and the user's names.

    Attributes
    ----------
    columns
        The entries of a context's vector that the policy takes, or ``None`` for all.
    rng
        Draws the plays that keep the floor.
    retired
        Actions that were removed, whose late rewards are no mistake.
    recent
        The decisions last made or answered, by id, each with the rewards that have come for it.
    included
        For each session, the last of its events that this state includes.
    latest
        The context last encoded, and its vector, which feedback often asks for next.
    """

    policy: Any
    features: Features
    columns: Integers | None
    actions: Actions
    rng: np.random.Generator
    retired: set[str] = field(default_factory=set)
    recent: OrderedDict[str, tuple[Round, Rewards]] = field(default_factory=OrderedDict)
    included: dict[str, int] = field(default_factory=dict)
    latest: tuple[Context, Floats] | None = None

    def copy(self) -> "Learner":
        """Return a learner that later steps of this one leave alone."""
        return replace(
            self,
            policy=copy.deepcopy(self.policy),
            rng=copy.deepcopy(self.rng),
            retired=set(self.retired),
            recent=OrderedDict((key, (d, dict(given))) for key, (d, given) in self.recent.items()),
            included=dict(self.included),
        )

    def encode(self, given: object) -> tuple[Context, Floats]:
        """Check a context, and return it with the policy's vector."""
        if self.latest is not None and given is self.latest[0]:
            return given, self.latest[1].copy()
        context, vector = self.features.encode(given)
        if self.columns is None:
            self.latest = context, vector
            return context, vector.copy()
        for j in np.flatnonzero(vector[self.features.plain : -1]):
            column = self.features.numbers[j]
            if column in self.columns and self.features.plain + j not in self.columns:
                name = self.features.columns[column]
                raise InputError(
                    f"feature {name!r} is missing, and the policy's oracle has no column "
                    f"{name + '_missing'!r} to say so; fill it in"
                )
        return context, vector[self.columns]

    def play(self, vector: Floats, graph: FeedbackGraph, offer: Integers | None) -> Play:
        """Ask the policy, and mix in as little of the dominating set as keeps the floor."""
        floor = self.actions.floor
        # This may refuse, so it comes first.
        cover = self.actions.cover(graph, offer) if floor else None
        action, distribution = self._decide(vector, graph, offer)
        chances = None if distribution is None else seen_chances(graph, distribution, offer)
        if cover is not None:
            shares, covered = cover
            share = least_share(
                np.zeros(len(graph)) if chances is None else chances, covered, floor
            )
            if self.rng.random() < share:
                sums = shares.cumsum()  # Several times as fast as the generator's own choice.
                action = int(sums.searchsorted(self.rng.random() * sums[-1], side="right"))
            if share and distribution is not None:
                distribution = (1 - share) * distribution + share * shares
                chances = seen_chances(graph, distribution, offer)
        return Play(action, distribution, chances)

    def checked_rewards(self, decided: Round, given: Any) -> Rewards:
        """Return the rewards that are new for a decision. A retry may repeat them."""
        pairs = given.items() if hasattr(given, "items") else [(decided.action, given)]
        earlier = self.recent.get(decided.id, (None, {}))[1]
        rewards: Rewards = {}
        for name, value in pairs:
            key = key_of(name)
            if key not in self.actions.position and key not in self.retired:
                self.actions.find(key)
            plain = type(value) is float and -LARGEST <= value <= LARGEST
            reward = value if plain else number(value, f"the reward of {name!r}")
            if (first := earlier.get(key, rewards.get(key, reward))) != reward:
                raise InputError(
                    f"decision {decided.id} already has the reward {first:g} for {name!r}, "
                    f"which cannot be changed to {reward:g}"
                )
            if key not in earlier:
                rewards[key] = reward
        return rewards

    def learn(self, decided: Round, rewards: Rewards) -> None:
        """Teach the policy checked rewards, but for those of actions that have gone."""
        position = self.actions.position
        usable = {position[key]: reward for key, reward in rewards.items() if key in position}
        if usable:
            action = position.get(str(decided.action), next(iter(usable)))
            self._teach(decided, action, usable)
        self.remember(decided).update(rewards)

    def recall(self, vector: Floats, action: str) -> Decision:
        """Move the policy's schedule on by a round that was decided elsewhere."""
        at = self.actions.position.get(action, 0)
        if hasattr(self.policy, "recall"):
            self.policy.recall(vector, at)
        return Decision(at, context=vector)

    def remember(self, decided: Round) -> Rewards:
        """Keep a decision at hand, and return the rewards that it has so far."""
        rewards = self.recent.setdefault(decided.id, (decided, {}))[1]
        self.recent.move_to_end(decided.id)
        if len(self.recent) > REMEMBERED:
            self.recent.popitem(last=False)
        return rewards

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

    def _teach(self, decided: Round, action: int, rewards: dict[int, float]) -> None:
        vector, keys, logged = self.encode(decided.context)[1], self.actions.keys, decided.chances
        if (form := batch_form(self.policy)) is None:
            known = None if logged is None else np.array([logged.get(key, 0.0) for key in keys])
            self.policy.learn(Decision(action, decided.probability, None, vector, known), rewards)
            return
        shape = 1, len(keys)  # All is checked already, so the policy need not check it again.
        values, chances, seen = np.zeros(shape), np.zeros(shape), np.zeros(shape, dtype=np.bool_)
        for at, reward in rewards.items():
            values[0, at], seen[0, at] = reward, True
            chances[0, at] = logged.get(keys[at], 0.0) if logged else 0.0
        if isinstance(self.policy, Exp3G | FTRL):  # They divide by the chance.
            seen &= chances > 0.0
        form.observe(vector[None], Choices(np.array([action]), None, chances=chances), values, seen)

    def _decide(
        self, vector: Floats, graph: FeedbackGraph, offer: Integers | None
    ) -> tuple[int, Floats | None]:
        options = {} if offer is None else {"available": offer}
        if (form := batch_form(self.policy)) is not None:
            if offer is None:  # All is checked already.
                actions, distributions = form.choose(vector[None], graph, EVERY)[:2]
                return actions.item(), None if distributions is None else distributions[0]
            decision = self.policy.decide(vector, graph, **options)
            return decision.action, decision.distribution
        kind = type(self.policy).__name__
        if options:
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
