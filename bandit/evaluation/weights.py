"""Importance weights, and the checks that they allow of an evaluation's assumptions.

Each reward r that was seen has the weight ``w = pi / c``, where pi is the target's chance of
playing its action, and c the chance that the logged round had of showing it, played or not.
"""

import math
from array import array
from itertools import chain, islice, repeat
from typing import NamedTuple

import numpy as np

from graphopt import InputError

from ..arguments import located
from ..arrays import Floats
from .reward_models import RewardModel
from .sources import History, LoggedRound
from .targets import Shares, Target

MAX_UNKNOWN = 0.05  # The share of rounds that may be unknown, at the price of a wider interval.
_BLOCK = 64  # The most rounds between the reward model's updates.
_SILENCE = (
    "Give the reward that silence means, as in unanswered=0 (--unanswered 0), if only sales or "
    "clicks were reported"
)


class Terms(NamedTuple):
    """For each round, sums over its actions. Unseen ones count only where pi is named."""

    weight: Floats  # w
    weighted: Floats  # w r
    corrected: Floats  # pi f + w (r - f), for the model's rewards f
    unsupported: Floats  # pi, where c is 0
    rare: Floats  # pi, where c is too small to expect one sight in the whole log
    spread: Floats  # The sd of w, whose sum bounds that of the round's weight
    silent: Floats  # 1 if no feedback came
    own: Floats  # w of the action that was played, had its reward come

    def answered(self, history: History) -> "Terms":
        if self.silent.all():
            raise InputError(f"{history.name} has no reward for the rounds that can be used")
        return Terms(*(column[self.silent == 0] for column in self))

    def unexplained(self) -> float:
        """Return the weight that is lacking beyond chance, as when no heavy round has come yet."""
        shortfalls = 1 - self.unsupported - self.rare - self.weight
        return float(shortfalls.sum() - 2 * np.linalg.norm(shortfalls))

    def centred(self, fill: float) -> "Terms":
        """Let every reward that is lacking be ``fill``, without knowing which were seen.

        Measured from ``fill`` those are 0, so they add nothing to ``sum(w r)`` either way. The
        weights, which are not known, give way to their mean.
        """
        supported = 1 - self.unsupported
        weighted = self.weighted + fill * (supported - self.weight)
        return self._replace(weight=supported, weighted=weighted, corrected=weighted)


def weigh(history: History, target: Target, model: RewardModel, fill: float | None) -> Terms:
    """Return the terms of every round. If only the played action was seen, ``fill`` stands in."""
    rounds, values = iter(history.rounds), array("d")
    sizes = chain(range(1, _BLOCK), repeat(_BLOCK))  # A short log should have a model too.
    while block := list(islice(rounds, next(sizes))):
        silent = [played.rewards is None for played in block]
        if fill is not None and history.played_only:
            block = [each._replace(rewards=each.rewards or {each.action: fill}) for each in block]
        for played, fit, is_silent in zip(block, model(block), silent, strict=True):
            with located(played.place):
                shares = target(played)
            own = shares.get(played.action, 0.0) / (played.chances.get(played.action) or math.inf)
            values.extend((*_sums(played, shares, fit, history), is_silent, own))
    return Terms(*np.array(values).reshape(-1, len(Terms._fields)).T)


def silent_share(terms: Terms, history: History) -> float:
    """Return the share of the target's rounds with no feedback, and refuse more than a few."""
    weights, rounds = terms.own[terms.silent > 0], terms.silent.size
    if max(weights.size - 1, weights.sum() - weights.max(initial=0)) > MAX_UNKNOWN * rounds:
        raise InputError(
            f"{history.name} has no feedback for {weights.size:,} of {rounds:,} decisions. "
            f'{_SILENCE}. Or pass unanswered="skip", if the rewards have no bearing on that'
        )
    return min(1.0, max(weights.size, float(weights.sum())) / rounds)


def check_weights(terms: Terms, history: History) -> None:
    """Refuse weights whose sum is too far from its expectation, which is known."""
    expected, found = (1 - terms.unsupported).sum(), terms.weight.sum()
    if history.least_propensity is None:
        deviation = float(np.linalg.norm(terms.spread))
        few, many = _SILENCE, "Give the agent the graph of what each action reveals"
    else:  # The heaviest rounds may be missing by chance, so one is supposed.
        deviation = math.hypot(np.linalg.norm(terms.weight - 1), 1 / history.least_propensity)
        many = "Each propensity must be the chance that its row's action had of being played"
        few = f"{many}, no row may be left out, and the target must keep to actions that had one"
    slack = 4 * deviation + 1e-6 * terms.weight.size
    if found < expected - slack or found - terms.weight.max() > expected + 2 * slack:
        raise InputError(
            f"{history.name} has {found / expected:.0%} of the target's rewards that its chances "
            f"promise. {few if found < expected else many}"
        )


def _sums(
    played: LoggedRound, shares: Shares, fit: dict[str, float], history: History
) -> tuple[float, ...]:
    rewards, is_log = played.rewards or {}, history.least_propensity is None
    weight = weighted = corrected = rare = spread = 0.0
    unsupported = 0.0 if shares else 1.0
    for key, share in shares.items():
        chance, expected = played.chances.get(key, 0.0), fit.get(key, 0.0)
        corrected += share * expected
        if chance < 1e-100:  # As good as 0, and its weight could overflow.
            if is_log:
                unsupported += share
            continue
        if is_log and chance * history.count < 1:
            rare += share
        spread += share * math.sqrt(1 / chance - 1)
        if key in rewards:
            weight += share / chance
            weighted += share / chance * rewards[key]
            corrected += share / chance * (rewards[key] - expected)
    return weight, weighted, corrected, unsupported, rare, spread
