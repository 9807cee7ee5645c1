"""`evaluate`: off-policy evaluation of a target policy on logged rounds."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from graphopt import InputError
from graphopt.core.files import checked_path
from graphopt.core.scalars import datum, text

from ..log.reader import is_log
from ..log.records import Context
from ..serving.agent import Agent
from .reward_models import LearntModel, own_model
from .sources import History, log_history, table_history
from .targets import as_target
from .weights import MAX_UNKNOWN, Terms, check_weights, silent_share, weigh

_Z = 1.959963984540054  # The normal quantile of a 95% interval.


@dataclass(frozen=True)
class Evaluation:
    """A target policy's mean reward a round, estimated from logged rounds.

    Each reward r that was seen, played or not, has the importance weight ``w = pi / c``. Here pi is
    the target's chance of playing its action, and c the chance that the round had of showing it.

    Attributes
    ----------
    value
        The self-normalised estimate, ``sum(w r) / sum(w)``.
    low, high
        An approximate 95% interval. Each end is the normal one after one more round, as heavy as
        the heaviest, with the least or the greatest reward logged. It is widened to allow any
        reward in that range for the choices with c below ``1 / rounds``, and for rounds that still
        wait for feedback. If all rewards are equal there is no range, and it is infinite.
    plain
        The inverse propensity estimate, ``sum(w r) / rounds``.
    doubly_robust
        ``(sum(pi f) + sum(w (r - f))) / rounds``, for a model f of the rewards. Where
        ``unanswered`` fills in side rewards, f is that reward, and the three estimates are equal.
    effective_size
        ``sum(W)**2 / sum(W**2)``, where W is a round's total weight.
    unsupported
        The share of the target's choices that had no chance of being seen, which is at most 5%. A
        table cannot tell.
    rounds, unanswered
        The decisions that were used, and those for which no feedback came.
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


def evaluate(
    log: Any,
    target: Any,
    *,
    unanswered: float | Literal["skip"] | None = None,
    model: Callable[[Context], Mapping[Any, float]] | None = None,
    action: str = "action",
    reward: str = "reward",
    propensity: str | None = None,
) -> Evaluation:
    """Estimate a target policy's mean reward from logged rounds, with the side observations.

    Parameters
    ----------
    log
        The file that an `Agent` wrote. Or a table with a row for each round: a file, a frame or a
        list of mappings. Its other columns are the context. In a file, one that holds only numbers
        is read as numbers, so ``007`` is 7.
    target
        An action's name, or ``{name: probability}``, or a function from a context to either. One
        with a parameter ``available`` is also given the round's actions. Or an `Agent`, which is
        left as it is, and is judged only on the rounds that it has not learnt from.
    unanswered
        The reward that silence means, such as 0 where only sales are reported. Or ``"skip"``, if
        whether feedback comes does not depend on the rewards. By default, only 5% may be silent.
    model
        A function from a context to ``{name: expected reward}``, for the doubly robust estimate.
        By default, ridge regression on the earlier rounds.
    action, reward, propensity
        The names of those columns in a table. The last holds the chance that the action had of
        being played, and is found if it has a usual name, such as ``propensity`` or ``pscore``.

    Raises
    ------
    InputError
        If rewards are missing and ``unanswered`` does not say why, if the rewards that came do not
        fit the logged chances, if the log could not show the target's choices, or if the target has
        learnt from every round.

    Examples
    --------
    >>> shown = [("quay", 1, 0.4), ("hill", 0, 0.6), ("quay", 0, 0.8), ("hill", 1, 0.2)]
    >>> table = [{"action": a, "reward": r, "propensity": p} for a, r, p in shown]
    >>> result = evaluate(table, "quay")
    >>> result.plain, round(result.value, 3)
    (0.625, 0.667)
    """
    skip = isinstance(unanswered, str) and unanswered == "skip"
    if isinstance(unanswered, str | bool) and not skip:  # False is no way to say 0.
        raise InputError(f'unanswered must be "skip" or a reward, not {unanswered!r:.60}')
    fill = None if unanswered is None or skip else datum(unanswered, "unanswered")
    learner = target.__getstate__()["learner"] if isinstance(target, Agent) else None
    learnt = learner if learner is not None and getattr(learner.policy, "learns", True) else None
    source = checked_path(log, "log") if isinstance(log, str | os.PathLike) else log
    if isinstance(source, Path) and is_log(source):
        history = log_history(source, learnt)
    else:
        columns = text(action, "action"), text(reward, "reward")
        named = None if propensity is None else text(propensity, "propensity")
        history = table_history(source, learner, *columns, named)
    _check_rounds(history, fill)
    if model is not None and fill is not None and not history.played_only:
        raise InputError(
            f"a model needs to know which rewards were seen, and {history.name} does not say that "
            "of the side rewards that unanswered fills in; leave out model"
        )
    policy = as_target(learner or target, history.actions, history.features)
    fit = LearntModel(history) if model is None else own_model(model, history.actions)
    return _estimates(weigh(history, policy, fit, fill), history, fill, skip)


def _check_rounds(history: History, fill: float | None) -> None:
    if history.learnt and not history.count:
        raise InputError(
            f"the target has learnt from all {history.learnt:,} rounds of {history.name}, which "
            "would flatter it; evaluate a save from before them, or log later rounds"
        )
    if not history.count or (not history.rewards and fill is None):
        raise InputError(f"{history.name} has {history.count:,} decisions, and no reward for any")


def _estimates(terms: Terms, history: History, fill: float | None, skip: bool) -> Evaluation:
    unanswered = int(terms.silent.sum())
    waiting = 0.0 if skip or fill is not None else silent_share(terms, history)
    if fill is None:
        terms = terms.answered(history)
    heaviest, squares = terms.weight.max(), np.square(terms.weight).sum()
    if fill is None or history.played_only:
        check_weights(terms, history)
        heaviest = max(heaviest, terms.unexplained())
    else:
        terms = terms.centred(fill)
        squares = (np.square(terms.weight) + np.square(terms.spread)).sum()
    rewards = history.rewards if fill is None else [*history.rewards, fill]
    least, most = min(rewards), max(rewards)
    low, high = _interval(terms, heaviest, least, most)
    low, high = low + waiting * (min(least, 0) - low), high + waiting * (max(most, 0) - high)
    if least == most:  # Nothing tells how large another reward might be.
        low, high = -math.inf, math.inf
    total, unsupported = float(terms.weight.sum()), float(terms.unsupported.mean())
    if unsupported > MAX_UNKNOWN or not total:
        raise InputError(
            f"{history.name} has too few rewards for the target's choices, of which "
            f"{unsupported:.0%} had no chance of being seen (unsupported), so it tells only that "
            f"the value is between {low:.4g} and {high:.4g}. Keep the target to the actions that "
            "were available, and log more rounds with min_probability above 0"
        )
    value, size = float(terms.weighted.sum()) / total, total**2 / float(squares)
    plain, doubly_robust = float(terms.weighted.mean()), float(terms.corrected.mean())
    rounds = terms.weight.size
    return Evaluation(value, low, high, plain, doubly_robust, size, unsupported, rounds, unanswered)


def _interval(terms: Terms, heaviest: float, least: float, most: float) -> tuple[float, float]:
    """Return the interval around the self-normalised estimate.

    The normal interval is too narrow when a few rounds have most of the weight and happen to agree.
    So each end supposes one more round, as heavy as the heaviest, with the log's extreme reward.
    """
    if not terms.weight.any():
        return least, most
    blind = float((terms.unsupported + terms.rare).mean())

    def end(extreme: float, z: float) -> float:
        weights = np.append(terms.weight, heaviest)
        sums = np.append(terms.weighted, heaviest * extreme) / weights.sum()
        errors = sums - sums.sum() * weights / weights.sum()
        bound = np.clip(sums.sum() + z * np.linalg.norm(errors), least, most)
        return float((1 - blind) * bound + blind * extreme)

    value = float(terms.weighted.sum() / terms.weight.sum())
    return min(value, end(least, -_Z)), max(value, end(most, _Z))
