"""`evaluate`: what a target policy would have earned in the rounds of a log.

Each reward r that was seen has the weight ``w = pi / c``, where pi is the target's chance of
playing its action, and c the chance that the logged round had of showing it, played or not.
"""

import math
from array import array
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Any

import numpy as np

from graphopt.core.errors import warn

from ..arguments import located
from ..arrays import Floats
from ..log.records import Context, PathLike, as_path
from ..log.rounds import History
from .reward_models import LearntModel, RewardModel, own_model
from .targets import Target, as_target

_Z = 1.959963984540054  # The normal quantile of a 95% interval.
_BLOCK = 64  # The most rounds between the reward model's updates.


@dataclass(frozen=True)
class Evaluation:
    """A target policy's mean reward a round, estimated from a log.

    Attributes
    ----------
    value
        The self-normalised estimate, ``sum(w r) / sum(w)``. It is NaN if every weight is 0.
    low, high
        An approximate 95% interval. It is widened to allow any reward within the log's range for
        the choices that the log could never, or hardly ever, show.
    plain
        The inverse propensity estimate, ``sum(w r) / rounds``.
    doubly_robust
        A reward model's estimate, corrected by its weighted errors.
    effective_size
        The number of rounds of the target's own play that the weights are worth.
    unsupported
        The share of the target's choices that had no chance of being seen.
    rounds, unanswered
        The decisions that were used, and those left out because no feedback came.
    """

    value: float
    low: float
    high: float
    plain: float
    doubly_robust: float
    effective_size: float
    unsupported: float
    rounds: int
    unanswered: int


@dataclass(frozen=True)
class _Terms:
    """For each round, sums over its actions. Unseen ones count only where pi is named."""

    weight: Floats  # w
    weighted: Floats  # w r
    corrected: Floats  # pi f + w (r - f), for the model's rewards f
    unsupported: Floats  # pi, where c is 0
    rare: Floats  # pi, where c is too small to expect one sight in the whole log
    spread: Floats  # The sd of w, whose sum bounds that of the round's weight


def evaluate(
    log: PathLike, target: Any, *, model: Callable[[Context], Mapping[Any, float]] | None = None
) -> Evaluation:
    """Estimate a target policy's mean reward from an agent's log, with the side observations.

    Whether a reward is seen, and whether feedback comes at all, must not depend on the rewards.

    Parameters
    ----------
    log
        The file that an `Agent` wrote.
    target
        An `Agent`, which is left as it is. Or an action's name, or ``{name: probability}``, or a
        function from a context to either of those. A function with a parameter ``available`` is
        also given the round's actions.
    model
        A function from a context to ``{name: expected reward}``, for the doubly robust estimate.
        By default, ridge regression on the log's earlier rounds.

    Warns
    -----
    InputWarning
        If the log could never show some of the target's choices, lacks rewards that it should have
        shown, has no two rewards that differ, or has a line that was cut short.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from graphbandit import Agent
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     log = pathlib.Path(folder, "decisions.jsonl")
    ...     agent = Agent(["quay", "hill"], graph=[[1, 1], [1, 1]], log=log)
    ...     for sold in (0, 1, 1, 1):
    ...         agent.learn(agent.decide(), {"quay": 0, "hill": sold})
    ...     evaluate(log, "hill").value
    0.75
    """
    history = History(as_path(log, "log"))
    policy = as_target(target, history.actions, history.features)
    rewards = LearntModel(history) if model is None else own_model(model, history.actions)
    terms = _Terms(*np.array(array("d", _terms(history, policy, rewards))).reshape(-1, 6).T)
    for message in (*history.remarks, *_doubts(terms, history)):
        warn(message)
    return _estimates(terms, history)


def _estimates(terms: _Terms, history: History) -> Evaluation:
    value, low, high = _self_normalised(terms, *history.reward_range)
    total = float(terms.weight.sum())
    return Evaluation(
        value=value,
        low=low,
        high=high,
        plain=float(terms.weighted.mean()),
        doubly_robust=float(terms.corrected.mean()),
        effective_size=1 / float(np.square(terms.weight / total).sum()) if total else 0.0,
        unsupported=float(terms.unsupported.mean()),
        rounds=history.answered,
        unanswered=history.unanswered,
    )


def _terms(history: History, target: Target, model: RewardModel) -> Iterator[float]:
    rounds, least = history.rounds(), 1 / history.answered
    sizes = chain(range(1, _BLOCK), repeat(_BLOCK))  # A short log should have a model too.
    while block := list(islice(rounds, next(sizes))):
        for played, fit in zip(block, model(block), strict=True):
            with located(f"{history.path}, line {played.line}"):
                shares = target(played)
            chances, rewards = played.decided.chances or {}, played.rewards
            weight = weighted = corrected = rare = spread = 0.0
            unsupported = 0.0 if shares else 1.0
            for key, share in shares.items():
                chance, expected = chances.get(key, 0.0), fit.get(key, 0.0)
                corrected += share * expected
                if chance < 1e-100:  # As good as 0, and its weight could overflow.
                    unsupported += share
                    continue
                rare += share * (chance < least)
                spread += share * math.sqrt(1 / chance - 1)
                if key in rewards:
                    weight += share / chance
                    weighted += share / chance * rewards[key]
                    corrected += share / chance * (rewards[key] - expected)
            yield from (weight, weighted, corrected, unsupported, rare, spread)


def _self_normalised(terms: _Terms, least: float, most: float) -> tuple[float, float, float]:
    """Return the estimate and its interval.

    The normal interval is too narrow when a few rounds have most of the weight and happen to agree.
    So each end supposes one more round, as heavy as the heaviest, with the log's extreme reward.
    """
    if not terms.weight.any():
        return math.nan, least, most
    blind = float((terms.unsupported + terms.rare).mean())

    def end(extreme: float, z: float) -> float:
        weights = np.append(terms.weight, terms.weight.max())
        sums = np.append(terms.weighted, terms.weight.max() * extreme) / weights.sum()
        errors = sums - sums.sum() * weights / weights.sum()
        bound = np.clip(sums.sum() + z * np.linalg.norm(errors), least, most)
        return float((1 - blind) * bound + blind * extreme)

    value = float(terms.weighted.sum() / terms.weight.sum())
    return value, min(value, end(least, -_Z)), max(value, end(most, _Z))


def _doubts(terms: _Terms, history: History) -> Iterator[str]:
    path, (least, most) = history.path, history.reward_range
    if least == most:
        yield f"every reward in {path} is {least:g}, so the interval shows no uncertainty at all"
    if unsupported := terms.unsupported.mean():
        yield (
            f"{100 * unsupported:.3g}% of the target's choices could never be seen in {path}, so "
            "the estimates say nothing of those; log with min_probability above 0, and keep the "
            "target to the actions that were available"
        )
    expected, found = (1 - terms.unsupported).sum(), terms.weight.sum()
    if expected - found > 4 * np.linalg.norm(terms.spread) + 1e-6 * terms.weight.size:
        yield (
            f"{path} has only {found / expected:.0%} of the target's rewards that its chances "
            "promise, so the estimates are biased; give learn every reward that the graph reveals"
        )
