"""What an oracle believes of the actions in one context, as information-directed sampling asks.

The leader b is the action of the largest mean. A rival's excess is ``E max(f(a) - f(b), 0)``.
The constants here were chosen by trial, and none has a proof.
"""

import sys
from typing import NamedTuple

import numpy as np

from graphopt.least_squares import normal_excesses

from ..arrays import Floats, Integers

_CUTOFF = 30.0  # A function whose likelihood is this many e-folds below the best is left out.
_WIDENING = 1.2  # A gap's sd is taken to be this much larger, so that a wrong leader is retried.


class Belief(NamedTuple):
    """The actions' mean rewards, and what could be gained by knowing them better.

    Attributes
    ----------
    means, uncertainties
        The mean of each action's expected reward, and its variance, in any unit common to all.
    excesses
        The expected amount by which each action beats the leader, counting 0 where it does not.
    shortfall
        The leader's own expected regret.
    """

    means: Floats
    uncertainties: Floats
    excesses: Floats
    shortfall: float


def normal_belief(means: Floats, uncertainties: Floats, leader: int, spreads: Floats) -> Belief:
    """Believe the means to be normal and independent, with about these sds."""
    # Many rivals may beat the leader at once, but only the best of them sets its regret. The sum
    # of the excesses would overstate that and their maximum understate it, so take their norm.
    return Belief(means, uncertainties, *normal_excesses(means, leader, spreads, _WIDENING))


def plausible(losses: Floats, count: int, squares: float) -> tuple[Integers, Floats]:
    """Return the functions that a normal likelihood leaves in play, and their weights.

    The noise is that of the least loss over ``count`` rewards, whose squares sum to
    ``squares``, with one more error as large as a typical reward.
    """
    least = float(losses.min())
    variance = (max(least, 0.0) + (squares / count if squares > 0.0 else 1.0)) / (count + 1)
    above = losses - least
    which = (above <= 2.0 * _CUTOFF * variance).nonzero()[0]
    weights = np.exp(above[which] / (-2.0 * max(variance, sys.float_info.min)))
    return which, weights / weights.sum()


def finite_belief(values: Floats, weights: Floats) -> Belief:
    """Believe in functions x actions rewards, each row with its weight."""
    if len(values) == 1:
        return Belief(values[0], np.zeros(values.size), np.zeros(values.size), 0.0)
    # Measuring from one function leaves no uncertainty at all where the functions agree.
    apart = values - values[0]
    shift = weights @ apart
    means = values[0] + shift
    excesses = weights @ np.maximum(values - values[:, means.argmax(), None], 0.0)
    return Belief(means, weights @ np.square(apart - shift), excesses, float(excesses.sum()))
