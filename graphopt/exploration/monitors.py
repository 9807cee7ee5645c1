"""The inner loops that watch a stream of rewards: its summary, and bets that it has changed.

They check nothing. `graphbandit.policies.ids` owns their state, and says why each is there.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import kernel, step
from ..core.arrays import Matrix, Vector

STAKES = 3  # A bet stakes 1, 1/3 or 1/9.
COUNT, MEAN, VARIANCE, LEAST, HIGHEST, AT_HIGHEST, REPEATS = range(7)  # The entries of a summary.

_MOST_WON = 10.0  # No single reward multiplies a bet by more.
_CHANCE = 2.0  # So many sds of a sum of surprises are no habit.


@kernel
def summarise(
    summary: Vector, extremes: Matrix, actions: NDArray[np.intp], rewards: Vector, reach: float
) -> None:
    """Take rewards into a summary, and into each action's least and highest, which start as NaN.

    First, in place, they are clipped to within ``reach`` times the range so far, unless they may
    be a lottery's first prize.
    """
    margin = reach * (summary[HIGHEST] - summary[LEAST])
    for i in range(actions.size):
        a, reward = actions[i], rewards[i]
        low, high = summary[LEAST] - margin, summary[HIGHEST] + margin
        if (reward < low or reward > high) and not _may_be_lottery(extremes, a, summary[HIGHEST]):
            reward = min(max(reward, low), high)
        if reward == extremes[0, a] or reward == extremes[1, a] or reward == 0.0:
            summary[REPEATS] = 1.0
        if not extremes[0, a] <= reward:
            extremes[0, a] = reward
        if not extremes[1, a] >= reward:
            extremes[1, a] = reward
        count = summary[COUNT]
        shift = (reward - summary[MEAN]) / (count + 1.0)
        summary[VARIANCE] = count * (summary[VARIANCE] / (count + 1.0) + shift * shift)
        summary[COUNT], summary[MEAN], rewards[i] = count + 1.0, summary[MEAN] + shift, reward
    least, highest, at_highest = math.inf, -math.inf, 0
    for a in range(extremes.shape[1]):
        if extremes[0, a] <= extremes[1, a]:
            least = min(least, extremes[0, a])
            if extremes[1, a] > highest:
                highest, at_highest = extremes[1, a], 0
            at_highest += extremes[1, a] == highest
    if at_highest:
        summary[LEAST], summary[HIGHEST], summary[AT_HIGHEST] = least, highest, at_highest


@kernel
def settle_bets(
    wealth: Matrix, habits: Matrix, actions: NDArray[np.intp], surprises: Vector, leader: int
) -> float:
    """Settle the leader's bets on a fall and the others' on a rise, and return the most wealth.

    ``wealth`` is 2 x `STAKES` x actions, rises first. If a surprise has mean 0 and variance at
    most 1, whatever its distribution, no bet gains on average. ``habits`` has the count and sum
    of each side's earlier surprises, whose mean is taken off as far as chance cannot explain it.
    """
    most = 1.0
    for i in range(actions.size):
        a, stake = actions[i], 1.0
        side = 1 if a == leader else 0
        count, total = habits[side, 0, a], habits[side, 1, a]
        beyond_chance = max(abs(total) - _CHANCE * math.sqrt(count), 0.0)
        news = surprises[i] - math.copysign(beyond_chance, total) / max(count, 1.0)
        habits[side, 0, a] += 1.0
        habits[side, 1, a] += surprises[i]
        for k in range(STAKES):
            w = stake * (-news if side else news)
            factor = 1.0 + abs(w) + w * w / 2
            factor = min(factor, _MOST_WON) if w >= 0.0 else 1.0 / factor
            after = wealth[side, k, a] * factor * math.exp(-stake * stake / 2)
            wealth[side, k, a] = after if after > 1.0 else 1.0
            most, stake = max(most, wealth[side, k, a]), stake / 3
    return most


@step
def _may_be_lottery(extremes: Matrix, action: int, highest: float) -> bool:
    """Whether an action's rewards were all equal, and no two others vary up to one ceiling."""
    at_ceiling = 0
    for a in range(extremes.shape[1]):
        at_ceiling += extremes[0, a] < extremes[1, a] == highest
    return at_ceiling < 2 and not extremes[0, action] < extremes[1, action]


def warm_up() -> None:
    """Compile every kernel."""
    one, first = np.ones(1), np.zeros(1, np.intp)
    summarise(np.zeros(7), np.zeros((2, 1)), first, one, 1.0)
    settle_bets(np.ones((2, STAKES, 1)), np.zeros((2, 2, 1)), first, one, 0)
